package database

import (
	"context"
	"fmt"
	"time"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink"
	"odysync/sink/table"
)

func (plan *plan) load(ctx context.Context, conn Conn, p *sink.Publication) error {
	t := plan.Table
	var err error
	if scope := sink.Scope(p.Manifest.Redaction, t); scope.Dropped() || scope.Hashed() {
		_, err = conn.ExecContext(ctx, "DELETE FROM "+conn.Table(t.Name))
	} else {
		err = plan.loadRows(ctx, conn, p)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", t.Name, err)
	}
	return nil
}

func (plan *plan) loadRows(ctx context.Context, conn Conn, p *sink.Publication) error {
	t := plan.Table
	plan.Stale = plan.Stale || p.RulesChanged(t.Stream)
	if plan.exists && plan.fed && t.OfItems() && p.RulesChanged(t.Stream) {
		if err := plan.dropDigested(ctx, conn, p); err != nil {
			return err
		}
	}
	// The state cannot give an inherited row, nor an item whose key a thread has ceased to yield.
	if plan.exists && plan.Stale && (plan.Inherited || !plan.fed || t.OfItems()) {
		if err := rewriteFromRaw(ctx, conn, p, t); err != nil {
			return err
		}
	}
	if !plan.fed {
		plan.Stale = false
		return nil
	}
	if plan.Inherited && t.Name == record.Threads {
		if err := keepInheritedThreads(ctx, conn, p, t); err != nil {
			return err
		}
	}
	if err := plan.reconcile(ctx, conn, p, func() error { return plan.loadFromState(ctx, conn, p) }); err != nil {
		return err
	}
	plan.Stale = false
	if entry := p.Manifest.Describe(t); t.OfItems() || plan.Inherited { // the state cannot count these
		return conn.GetContext(ctx, &entry.Records, "SELECT count(*) FROM "+conn.Table(t.Name)+" WHERE _deleted_at IS NULL")
	}
	return nil
}

func (plan *plan) loadFromState(ctx context.Context, conn Conn, p *sink.Publication) error {
	how, since, err := plan.mode(ctx, conn, p)
	if err != nil {
		return err
	}
	note, err := conn.Load(ctx, plan.Table, how, func(visit func(table.Row) error) error {
		return p.RowsSince(ctx, plan.Table, since, func(row table.Row) error {
			p.Written.Rows++
			return visit(row)
		})
	})
	if note != "" {
		p.Notes = append(p.Notes, note)
	}
	return err
}

func (plan *plan) mode(ctx context.Context, conn Conn, p *sink.Publication) (how LoadMode, since checkpoint.Version, err error) {
	if !plan.exists {
		return Create, 0, nil
	}
	var filled bool // a user may have emptied it
	err = conn.GetContext(ctx, &filled, "SELECT EXISTS (SELECT 1 FROM "+conn.Table(plan.Table.Name)+")")
	if plan.Stale || !filled {
		return Rewrite, 0, err
	}
	return Update, p.Since(plan.Table.Stream), err
}

// suspect is the _deleted_at of an inherited row while a load may yet bring it back.
const suspect = "1970-01-01T00:00:00Z"

// reconcile surrounds a load, and marks the inherited rows that a complete list
// lacks. Ody forgets old calls and messages, so their absence proves nothing;
// nor does an empty list, which may be Ody's mistake.
func (plan *plan) reconcile(ctx context.Context, conn Conn, p *sink.Publication, load func() error) error {
	name := plan.Table.Name
	entry, listed := p.Manifest.Streams[name], name == record.Contacts || name == record.Conversations
	if !plan.Unreconciled || !listed || entry.Coverage != checkpoint.Complete {
		return load()
	}
	if entry.Records == 0 {
		p.Notes = append(p.Notes, name+": Ody lists none, so any inherited rows stay live until it lists some")
		return load()
	}
	plan.Unreconciled, plan.Stale = false, true
	mark := "UPDATE " + conn.Table(name) + " SET _deleted_at = $1 WHERE _deleted_at "
	if _, err := conn.ExecContext(ctx, mark+"IS NULL", suspect); err != nil {
		return err
	}
	if err := load(); err != nil {
		return err
	}
	result, err := conn.ExecContext(ctx, mark+"= $2", p.Manifest.PublishedAt.Format(time.RFC3339), suspect)
	if err != nil {
		return err
	}
	gone, err := result.RowsAffected()
	if entry.Deleted += int(gone); gone > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s: inherited rows that Ody does not list, marked as deleted: %d", name, gone))
	}
	return err
}
