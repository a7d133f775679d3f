package database

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/record/erasure"
	"odysync/record/history"
	"odysync/sink"
	"odysync/sink/redact"
	"odysync/sink/table"
)

// eraser brings a database up to date with the erasures that it has not had. It comes before
// the load and covers every table, also those of streams that the run leaves out.
type eraser struct {
	conn    Conn
	p       *sink.Publication
	tables  []*tableUpdate // those that exist
	pending erasure.List
}

func applyErasures(ctx context.Context, conn Conn, p *sink.Publication, updates []*tableUpdate) error {
	e := eraser{conn: conn, p: p, tables: slices.DeleteFunc(slices.Clone(updates), func(u *tableUpdate) bool { return !u.exists })}
	e.pending = p.Erasures.Only(func(made *erasure.Erasure) bool {
		return slices.ContainsFunc(e.tables, func(u *tableUpdate) bool { return !slices.Contains(u.Erasures, made.Receipt) })
	})
	for _, u := range updates {
		u.Erasures, u.Unpurged = nil, u.Unpurged || len(e.pending.All) > 0
		for _, made := range p.Erasures.All {
			u.Erasures = append(u.Erasures, made.Receipt)
		}
	}
	if len(e.pending.All) == 0 {
		return nil
	}
	if slices.ContainsFunc(e.tables, func(u *tableUpdate) bool { return u.Inherited }) {
		if err := e.eraseInherited(ctx); err != nil {
			return err
		}
	}
	for _, u := range e.tables {
		if err := e.removeRecords(ctx, u.Table); err != nil {
			return fmt.Errorf("erase from %s: %w", u.Table.Name, err)
		}
	}
	for _, stream := range record.StreamNames() {
		if err := e.editShared(ctx, stream); err != nil {
			return fmt.Errorf("erase from %s: %w", stream, err)
		}
	}
	return e.editRuns(ctx)
}

// editRuns covers the manifests of earlier runs, whose reasons may quote an id or a search term.
func (e eraser) editRuns(ctx context.Context) error {
	var runs []struct {
		Sequence int
		Manifest string
	}
	if e.p.Last == nil {
		return nil
	}
	name := e.conn.Table(runsTable)
	if err := e.conn.SelectContext(ctx, &runs, "SELECT sequence, CAST(manifest AS TEXT) AS manifest FROM "+name); err != nil {
		return err
	}
	for _, run := range runs {
		left := run.Manifest
		for _, made := range e.pending.All {
			left = record.WithoutAddresses(made, left)
		}
		if left == run.Manifest || !jsontext.Value(left).IsValid() { // a count may have the digits of a number
			continue
		}
		if _, err := e.conn.ExecContext(ctx, "UPDATE "+name+" SET manifest = $1 WHERE sequence = $2", left, run.Sequence); err != nil {
			return err
		}
	}
	return nil
}

// eraseInherited looks for the people in the rows themselves, since the state does not know them all.
func (e eraser) eraseInherited(ctx context.Context) error {
	doubtful, err := e.pending.Replan(ctx, e.eachStored, e.p.Options.Reader, func(plan *erasure.Plan) error {
		for stream, edits := range plan.Edits {
			// Backward, so that a thread has the last word over the copies that were kept of it.
			for _, id := range slices.Backward(slices.Sorted(maps.Keys(edits))) {
				if err := e.replace(ctx, stream, id, func([]byte) []byte { return edits[id] }); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if len(doubtful) > 0 {
		e.p.Attention = append(e.p.Attention, "rows from an earlier state may still hold the person of "+strings.Join(doubtful, ", ")+
			", whose number is also someone else's there: look for it, and delete those rows yourself")
	}
	return err
}

func (e eraser) tableOf(stream string) *tableUpdate {
	if at := slices.IndexFunc(e.tables, func(u *tableUpdate) bool { return u.Table.Name == stream }); at >= 0 {
		return e.tables[at]
	}
	return nil
}

func (e eraser) eachStored(ctx context.Context, stream string, visit func(history.Stored) error) error {
	u := e.tableOf(stream)
	if u == nil {
		return nil
	}
	return eachRow(ctx, e.conn, u.Table, func(row storedRow) error {
		return visit(history.Stored{Record: record.Record{ID: row.ID, JSON: row.Raw}, Deleted: row.DeletedAt.Valid})
	})
}

// recordColumn names the column that has the id of a row's record.
func recordColumn(t *table.Table) string { return t.Keys()[len(t.Keys())-1] }

// recordIDs lists the ids in a table that match. The state knows erased ids only by their digests, so each is tried.
func (e eraser) recordIDs(ctx context.Context, t *table.Table, matches func(stream, id string) bool) (ids []string, err error) {
	err = e.conn.SelectContext(ctx, &ids, "SELECT DISTINCT "+recordColumn(t)+" FROM "+e.conn.Table(t.Name))
	return slices.DeleteFunc(ids, func(id string) bool { return !matches(t.Stream, keptThreadID.ReplaceAllString(id, "")) }), err
}

func (e eraser) removeRecords(ctx context.Context, t *table.Table) error {
	ids, err := e.recordIDs(ctx, t, e.pending.Removes)
	for _, id := range ids {
		if err == nil {
			err = e.deleteRecord(ctx, t, id)
		}
	}
	return err
}

func (e eraser) deleteRecord(ctx context.Context, t *table.Table, id string) error {
	_, err := e.conn.ExecContext(ctx, "DELETE FROM "+e.conn.Table(t.Name)+" WHERE "+recordColumn(t)+" = $1", id)
	return err
}

// editShared takes the people out of the records that they shared with others. It writes the state's form
// where it can, since a hashed number cannot be recognised. An inherited row may hold more than that form does.
func (e eraser) editShared(ctx context.Context, stream string) error {
	shared, inherited := map[string]bool{}, false
	for _, u := range e.tables {
		if u.Table.Stream != stream {
			continue
		}
		ids, err := e.recordIDs(ctx, u.Table, e.pending.Edits)
		if err != nil {
			return err
		}
		for _, id := range ids {
			shared[id] = true
		}
		inherited = inherited || u.Inherited
	}
	forms := map[string][]byte{}
	if len(shared) > 0 && !inherited && !e.p.Stream(stream).Damaged {
		redactor := e.p.Last.Redaction.WithKey(e.p.Options.HashKey).Stream(stream).Redactor()
		err := e.p.Originals(ctx, stream, 0, func(c checkpoint.Change) error {
			if shared[c.ID] {
				forms[c.ID] = slices.Clone(redactor.Apply(c.JSON))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(shared))) {
		err := e.replace(ctx, stream, id, func(stored []byte) []byte {
			if form := forms[id]; form != nil {
				return form
			}
			return e.pending.Apply(e.p.Options.Reader, stream, record.Record{ID: keptThreadID.ReplaceAllString(id, ""), JSON: stored})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// replace gives a stored record, with its items, the form that edit returns, or deletes it for nil.
func (e eraser) replace(ctx context.Context, stream, id string, edit func(stored []byte) []byte) error {
	var stored []storedRow
	if u := e.tableOf(stream); u != nil {
		query := "SELECT CAST(_raw AS TEXT) AS raw, _deleted_at FROM " + e.conn.Table(u.Table.Name) + " WHERE id = $1"
		if err := e.conn.SelectContext(ctx, &stored, query, id); err != nil {
			return err
		}
	}
	before := checkpoint.Change{Record: record.Record{ID: id}}
	if len(stored) > 0 {
		before.JSON, before.DeletedAt = stored[0].Raw, stored[0].DeletedAt.Time
	}
	after := before
	after.JSON = edit(before.JSON)
	for _, u := range e.tables {
		var err error
		switch t := u.Table; {
		case t.Stream != stream:
		case t.OfItems() && (after.JSON != nil || keptThreadID.MatchString(id)):
			err = e.replaceItems(ctx, u, before, after)
		case after.JSON == nil:
			err = e.deleteRecord(ctx, t, id)
		default:
			err = e.write(ctx, t, after)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replaceItems deletes the items that a thread has lost, and writes the others.
func (e eraser) replaceItems(ctx context.Context, u *tableUpdate, before, after checkpoint.Change) error {
	t := u.Table
	if keptThreadID.MatchString(after.ID) { // the items are the conversation's, and are not deleted with the copy
		after = checkpoint.Change{Record: record.Record{ID: keptThreadID.ReplaceAllString(after.ID, ""), JSON: after.JSON}}
	}
	had, has := e.itemIDs(t, before), e.itemIDs(t, after)
	var rows []storedRow
	err := e.conn.SelectContext(ctx, &rows, "SELECT id, CAST(_raw AS TEXT) AS raw FROM "+e.conn.Table(t.Name)+" WHERE conversation_id = $1", after.ID)
	if err != nil {
		return err
	}
	for _, row := range rows {
		onlyHere := u.Inherited && !had[row.ID] && !had[e.p.Options.Reader.ItemID(row.Raw, t.HasMessages)]
		if has[row.ID] || onlyHere {
			continue
		}
		if err := deleteItem(ctx, e.conn, t, after.ID, row.ID); err != nil {
			return err
		}
	}
	return e.write(ctx, t, after)
}

func (e eraser) itemIDs(t *table.Table, thread checkpoint.Change) map[string]bool {
	ids := map[string]bool{}
	_ = e.p.Splitter(redact.Rules{}, t, func(row table.Row) error { // only this function could fail
		ids[row.Key[0]] = true
		return nil
	})(thread)
	return ids
}

// write takes a record that is redacted already.
func (e eraser) write(ctx context.Context, t *table.Table, c checkpoint.Change) error {
	return loadRows(ctx, e.conn, e.p, t, Update, func(visit func(table.Row) error) error {
		return e.p.Splitter(redact.Rules{}, t, visit)(c)
	})
}
