package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"odysync/api/ody"
	"odysync/record"
	"odysync/sink"
	"odysync/sink/redact"
	"odysync/sink/table"
)

type storedRow struct {
	ID           string       `db:"id"`
	Conversation string       `db:"conversation_id"`
	Raw          []byte       `db:"raw"`
	DeletedAt    sql.NullTime `db:"_deleted_at"`
}

// rewriteFromRaw brings new rules and new columns to rows that the state does not hold.
func rewriteFromRaw(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	var earlier redact.Rules
	if p.Last != nil {
		earlier = p.Last.Redaction
	}
	redactor, keys := sink.Scope(p.Manifest.Redaction.After(earlier), t).Redactor(), len(t.Keys())
	return eachPage(ctx, conn, t, func(page []storedRow) error {
		return loadRows(ctx, conn, p, t, Rewrite, func(visit func(table.Row) error) error {
			for _, row := range page {
				key := []string{row.ID, row.Conversation}[:keys]
				if err := visit(table.Row{Key: key, JSON: redactor.Apply(row.Raw), DeletedAt: row.DeletedAt.Time}); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// matchInherited looks in a table's rows for the paths that match nothing in the state.
func matchInherited(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	for path := range p.Unmatched {
		if slices.Contains(p.Matched, path) || !strings.HasPrefix(path, t.Stream+".") {
			continue
		}
		probe := sink.Scope(redact.New([]string{path}, nil, nil), t).Redactor()
		err := eachPage(ctx, conn, t, func(page []storedRow) error {
			for _, row := range page {
				probe.Apply(row.Raw)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if probe.Matches > 0 {
			p.Matched = append(p.Matched, path)
		}
	}
	return nil
}

// dropDigested removes the items whose key is a digest under the last run's
// rules. The load that follows gives them again, under their new keys.
func (u *tableUpdate) dropDigested(ctx context.Context, conn Conn, p *sink.Publication) error {
	remove := "DELETE FROM " + conn.Table(u.Table.Name) + " WHERE "
	if !u.Inherited {
		_, err := conn.ExecContext(ctx, remove+"id LIKE $1", table.DigestPrefix+"%")
		return err
	}
	return p.RowsAsLastKeyed(ctx, u.Table, func(row table.Row) (err error) {
		if strings.HasPrefix(row.Key[0], table.DigestPrefix) {
			_, err = conn.ExecContext(ctx, remove+"id = $1 AND conversation_id = $2", row.Key[0], row.Key[1])
		}
		return err
	})
}

func eachPage(ctx context.Context, conn Conn, t *table.Table, visit func([]storedRow) error) error {
	var last *storedRow
	for {
		page, err := readRows(ctx, conn, t, last)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		last = &page[len(page)-1]
	}
}

// readRows reads the next few rows in the order of the primary key.
func readRows(ctx context.Context, conn Conn, t *table.Table, after *storedRow) (page []storedRow, err error) {
	key, where := PrimaryKey(t), ""
	var args []any
	if after != nil {
		args = []any{after.ID, after.Conversation}[:len(t.Keys())]
		slices.Reverse(args)
		where = fmt.Sprintf("WHERE (%s) > (%s)", key, strings.Join([]string{"$1", "$2"}[:len(args)], ", "))
	}
	err = conn.SelectContext(ctx, &page, fmt.Sprintf("SELECT %s, CAST(_raw AS TEXT) AS raw, _deleted_at FROM %s %s ORDER BY %s LIMIT 500",
		key, conn.Table(t.Name), where, key), args...)
	return page, err
}

// keepInheritedThreads copies each row that is about to be replaced by a thread
// which lacks some of its items: the row may be all that is left of them.
func keepInheritedThreads(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	kept, suffix := 0, "#"+p.Manifest.Run
	err := p.Arrivals(ctx, t.Stream, func(r record.Record) error {
		var stored [][]byte
		err := conn.SelectContext(ctx, &stored, "SELECT CAST(_raw AS TEXT) FROM "+conn.Table(t.Name)+" WHERE id = $1", r.ID)
		if err != nil || len(stored) == 0 || !losesItems(stored[0], r.JSON) {
			return err
		}
		kept++
		return loadRows(ctx, conn, p, t, Rewrite, func(visit func(table.Row) error) error {
			return visit(table.Row{Key: []string{r.ID + suffix}, JSON: stored[0], DeletedAt: p.Manifest.PublishedAt})
		})
	})
	if kept > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s: inherited rows with items that this state lacks, kept as <id>%s: %d", t.Name, suffix, kept))
	}
	return err
}

func losesItems(stored, replacement []byte) bool {
	lost := replies(stored)
	for _, reply := range replies(replacement) {
		lost = []gjson.Result{gjson.ParseBytes(ody.Thread{JSON: []byte(reply.Raw)}.Lost(lost...))}
	}
	return lost[0].Exists()
}

// replies gives the two parts of a threads record in one spelling, since
// PostgreSQL has its own, and an item without an id is known by its JSON.
func replies(record []byte) []gjson.Result {
	value := jsontext.Value(record).Clone()
	_ = value.Format(jsontext.ReorderRawObjects(true)) // left as it is, it can only keep a row too many
	return gjson.GetManyBytes(value, "thread", "earlier")
}
