package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"odysync/checkpoint"
	"odysync/sink"
	"odysync/sink/table"
)

// tableUpdate is what one publish does to one table.
type tableUpdate struct {
	tableState             // as it will be
	before      tableState // as it is, if the table exists
	exists      bool
	lacksSynced bool // it exists, but without _synced_at
	inRun       bool // the run has rows for it
}

// planUpdates covers the run's tables, and those that the database has from earlier runs.
func planUpdates(ctx context.Context, conn Conn, p *sink.Publication) (updates []*tableUpdate, err error) {
	tables, err := p.Tables()
	if err != nil {
		return nil, err
	}
	states, err := readTableStates(ctx, conn)
	if err != nil {
		return nil, err
	}
	for _, state := range states {
		u, err := planExisting(ctx, conn, p, state)
		if err != nil {
			return nil, err
		}
		if u != nil {
			updates = append(updates, u)
		}
	}
	for _, t := range tables {
		if at := slices.IndexFunc(updates, func(u *tableUpdate) bool { return u.Table.Name == t.Name }); at >= 0 {
			updates[at].inRun = true
			updates[at].Table.Adopt(t)
			continue
		}
		if err := requireFreeName(ctx, conn, t.Name); err != nil {
			return nil, err
		}
		updates = append(updates, &tableUpdate{tableState: tableState{Table: t, Format: tableFormat}, inRun: true})
	}
	for _, u := range updates {
		since := deletedSince(p, u.Table.Stream, states)
		u.Stale = u.Stale || since < u.DeletedSince // the records that were held back are wanted now
		u.DeletedSince = since
		if mendedAt := p.Stream(u.Table.Stream).MendedAt; mendedAt != u.MendedAt {
			u.MendedAt = mendedAt
			if u.exists && p.Continues() {
				u.Inherited, u.Unreconciled, u.Stale = true, true, true
			}
		}
	}
	return updates, nil
}

func requireFreeName(ctx context.Context, conn Conn, name string) error {
	found, err := inspect(ctx, conn, name)
	if err == nil && found.Exists {
		return sink.Refuse("%s has no entry in %s, so its columns are unknown: rename it, or publish to another file or --schema",
			conn.Table(name), conn.Table(tablesTable))
	}
	return err
}

// deletedSince is the DeletedSince of a stream's tables. It outlives a table that a user drops.
func deletedSince(p *sink.Publication, stream string, states []tableState) checkpoint.Version {
	if p.Options.IncludeDeleted {
		return 0
	}
	since := p.Version()
	for _, state := range states {
		if state.Table.Stream == stream && p.Continues() {
			since = min(since, state.DeletedSince)
		}
	}
	return since
}

// planExisting returns nil if the table is gone, or is no longer ours.
func planExisting(ctx context.Context, conn Conn, p *sink.Publication, state tableState) (*tableUpdate, error) {
	t := state.Table
	found, err := conn.Inspect(ctx, t.Name)
	if err != nil || !found.Ours {
		return nil, err
	}
	hasSynced := slices.Contains(found.Columns, table.SyncedColumn)
	if state.Format == 0 && hasSynced {
		return nil, sink.Refuse("%s has a column %s, and odysync now needs that name: rename the column", conn.Table(t.Name), table.SyncedColumn)
	}
	// A column that a user dropped comes back, filled, if the state still has its field.
	known := len(t.Columns)
	t.Columns = slices.DeleteFunc(t.Columns, func(c table.Column) bool { return !slices.Contains(found.Columns, c.Name) })
	state.Stale = state.Stale || len(t.Columns) < known

	u := &tableUpdate{tableState: state, before: state, exists: true, lacksSynced: !hasSynced}
	u.before.Table = t.Clone()
	if !p.Continues() {
		u.Inherited, u.Unreconciled, u.Stale = true, p.TakesOver, true
	}
	t.Reserve(found.Columns) // users may have added columns of their own
	// An inherited row may have a hashed field that none of the state's has.
	scope := sink.Scope(p.Manifest.Redaction, t)
	for i, c := range t.Columns {
		if c.HoldsField() && scope.Field(c.Field).Hashed() {
			t.Columns[i].Type = table.Text
		}
	}
	return u, nil
}

// alterTables commits any changes of columns at once, since they lock readers out.
func alterTables(ctx context.Context, conn Conn, p *sink.Publication, updates []*tableUpdate) error {
	altered := false
	for _, u := range updates {
		if !u.exists || !u.lacksSynced && slices.Equal(u.before.Table.Columns, u.Table.Columns) {
			continue
		}
		if err := u.alter(ctx, conn, p); err != nil {
			return fmt.Errorf("change the columns of %s: %w", u.Table.Name, err)
		}
		altered = true
	}
	if !altered {
		return nil
	}
	if err := conn.Run(ctx, "COMMIT"); err != nil {
		return err
	}
	return begin(ctx, conn, p)
}

func (u *tableUpdate) alter(ctx context.Context, conn Conn, p *sink.Publication) error {
	if u.lacksSynced {
		if err := u.addSynced(ctx, conn, p); err != nil {
			return err
		}
	}
	before := u.before.Table.Columns
	for i, column := range slices.Clone(u.Table.Columns) {
		var err error
		switch {
		case i >= len(before) && column.Listed: // true of most rows, which then need no rewriting
			err = conn.Run(ctx, addColumn(conn, u.Table, column)+" DEFAULT TRUE")
		case i >= len(before):
			err = conn.Run(ctx, addColumn(conn, u.Table, column))
		case before[i].Type.Written() != column.Type.Written():
			err = u.retype(ctx, conn, p, before[i], column)
		}
		if err != nil {
			return err
		}
	}
	// Should the load fail, the old state may carry on here: nothing is taken over yet.
	interim := u.tableState
	interim.Unreconciled, interim.DeletedSince, interim.MendedAt = u.before.Unreconciled, u.before.DeletedSince, u.before.MendedAt
	interim.Table = u.before.Table.Clone() // nor has any item a new key
	interim.Table.Columns = u.Table.Columns
	return interim.save(ctx, conn)
}

// addSynced dates the rows that are there by the last publish. A default does
// that without rewriting the table or firing a user's triggers.
func (u *tableUpdate) addSynced(ctx context.Context, conn Conn, p *sink.Publication) error {
	last := cmp.Or(p.Last, p.Manifest)
	u.Format = max(u.Format, 1)
	return conn.Run(ctx, addColumn(conn, u.Table, syncedColumn)+" DEFAULT '"+Timestamp(last.PublishedAt)+"'")
}

func (u *tableUpdate) retype(ctx context.Context, conn Conn, p *sink.Publication, from, to table.Column) error {
	retired, err := conn.Retype(ctx, u.Table, from, to)
	u.Stale = u.Stale || to.Type == table.Text // a cast does not spell a value as Ody did
	if retired != "" {
		p.Notes = append(p.Notes, fmt.Sprintf("%s: something built on column %q needs its old type, and now reads %q, which has the values that fit it",
			u.Table.Name, to.Name, retired))
	}
	return err
}
