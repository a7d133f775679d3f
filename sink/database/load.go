package database

import (
	"context"
	"fmt"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink"
	"odysync/sink/table"
)

func (u *tableUpdate) load(ctx context.Context, conn Conn, p *sink.Publication) error {
	t := u.Table
	if u.exists && p.RulesChanged(t.Stream) {
		u.Stale, u.Unpurged = true, true
	}
	if scope := sink.Scope(p.Manifest.Redaction, t); scope.Dropped() || scope.Hashed() {
		return conn.Run(ctx, "DELETE FROM "+conn.Table(t.Name))
	}
	if u.itemRulesChanged() {
		if err := u.followItemRules(ctx, conn, p); err != nil {
			return err
		}
	}
	if err := u.refreshStored(ctx, conn, p); err != nil {
		return err
	}
	if !u.inRun {
		u.Stale = false
		return nil
	}
	if u.Inherited && t.Name == record.Threads {
		if err := keepInheritedThreads(ctx, conn, p, t); err != nil {
			return err
		}
	}
	if err := u.reconcile(ctx, conn, p, func() error { return u.loadFromState(ctx, conn, p) }); err != nil {
		return err
	}
	u.Stale = false
	if entry := p.Manifest.Describe(t); t.OfItems() || u.Inherited { // the state cannot count these
		return conn.GetContext(ctx, &entry.Records, "SELECT count(*) FROM "+conn.Table(t.Name)+" WHERE _deleted_at IS NULL")
	}
	return nil
}

// refreshStored brings new rules and new columns to the rows that this run may not give:
// inherited ones, those of a stream that it leaves out, and items whose key a thread no longer yields.
func (u *tableUpdate) refreshStored(ctx context.Context, conn Conn, p *sink.Publication) error {
	t := u.Table
	if !u.exists || !u.Stale || u.inRun && !u.Inherited && !t.OfItems() {
		return nil
	}
	keysChange := t.OfItems() && p.RulesChanged(t.Stream)
	if keysChange && u.inRun {
		if err := u.dropDigested(ctx, conn, p); err != nil {
			return err
		}
	}
	if err := rewriteFromRaw(ctx, conn, p, t); err != nil {
		return err
	}
	if keysChange {
		return rekeyRedacted(ctx, conn, p, t)
	}
	return nil
}

func (u *tableUpdate) loadFromState(ctx context.Context, conn Conn, p *sink.Publication) error {
	mode, err := u.mode(ctx, conn)
	if err != nil {
		return err
	}
	var since checkpoint.Version
	if mode == Update && !u.itemRulesChanged() {
		since = p.Since(u.Table.Stream)
	}
	err = loadRows(ctx, conn, p, u.Table, mode, func(visit func(table.Row) error) error {
		return p.RowsSince(ctx, u.Table, since, u.DeletedSince, visit)
	})
	if err == nil && u.Table.OfItems() && (u.Inherited || u.itemRulesChanged()) {
		return u.unlistOthers(ctx, conn, p, since)
	}
	return err
}

func (u *tableUpdate) mode(ctx context.Context, conn Conn) (LoadMode, error) {
	if !u.exists {
		return Create, nil
	}
	var filled bool // a user may have emptied it
	err := conn.GetContext(ctx, &filled, "SELECT EXISTS (SELECT 1 FROM "+conn.Table(u.Table.Name)+")")
	if u.Stale || !filled {
		return Rewrite, err
	}
	return Update, err
}

func loadRows(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table, mode LoadMode, rows Rows) error {
	written, note, err := conn.Load(ctx, Load{Table: t, Mode: mode, Rows: rows, SyncedAt: p.Manifest.PublishedAt})
	p.Written.Rows += int(written)
	if note != "" {
		p.Notes = append(p.Notes, note)
	}
	return err
}

// unconfirmed is the _deleted_at of an inherited row while a load may yet bring it back.
const unconfirmed = "1970-01-01T00:00:00Z"

// reconcile surrounds a load, and marks the inherited rows that a complete list
// lacks. An empty list proves nothing, since it may be Ody's mistake.
func (u *tableUpdate) reconcile(ctx context.Context, conn Conn, p *sink.Publication, load func() error) error {
	name := u.Table.Name
	stream, _ := record.StreamNamed(name)
	entry := p.Manifest.Streams[name]
	if !u.Unreconciled || !stream.AbsenceDeletes || entry.Coverage != checkpoint.Complete {
		return load()
	}
	if entry.Records == 0 {
		p.Notes = append(p.Notes, name+": Ody lists none, so no row from before --take-over is marked as deleted until it lists some")
		return load()
	}
	u.Unreconciled, u.Stale = false, true
	update := "UPDATE " + conn.Table(name)
	if _, err := conn.ExecContext(ctx, update+" SET _deleted_at = $1 WHERE _deleted_at IS NULL", unconfirmed); err != nil {
		return err
	}
	if err := load(); err != nil {
		return err
	}
	result, err := conn.ExecContext(ctx, update+" SET _deleted_at = $1, _synced_at = $1 WHERE _deleted_at = $2", Timestamp(p.Manifest.PublishedAt), unconfirmed)
	if err != nil {
		return err
	}
	gone, err := result.RowsAffected()
	if gone > 0 {
		entry.Deleted += int(gone)
		p.Notes = append(p.Notes, fmt.Sprintf("%s: rows from before --take-over that Ody does not list, marked as deleted: %d", name, gone))
	}
	return err
}
