package database

import (
	"context"
	"fmt"
	"time"

	"odysync/checkpoint"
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
	// The state cannot give an inherited row, nor an item whose key a thread has ceased to yield.
	if plan.exists && plan.Stale && (plan.Inherited || t.OfItems()) {
		if err := rewriteFromRaw(ctx, conn, p, t); err != nil {
			return err
		}
	}
	if !plan.fed {
		plan.Stale = false
		return nil
	}
	if err := plan.reconcile(ctx, conn, p); err != nil {
		return err
	}
	if plan.Inherited && t.Name == checkpoint.Threads {
		if err := keepInheritedThreads(ctx, conn, p, t); err != nil {
			return err
		}
	}
	how, since, err := plan.mode(ctx, conn, p)
	if err != nil {
		return err
	}
	note, err := conn.Load(ctx, t, how, func(visit func(table.Row) error) error { return p.RowsSince(ctx, t, since, visit) })
	if err != nil {
		return err
	}
	if note != "" {
		p.Notes = append(p.Notes, note)
	}
	plan.Stale = false
	if entry := p.Manifest.Describe(t); t.OfItems() || plan.Inherited { // the state cannot count these
		return conn.GetContext(ctx, &entry.Records, "SELECT count(*) FROM "+conn.Table(t.Name)+" WHERE _deleted_at IS NULL")
	}
	return nil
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
	return Update, p.Since, err
}

// reconcile marks the inherited rows that a complete list lacks: it marks all,
// and the load brings back the others. Ody forgets old calls and messages, so
// their absence proves nothing.
func (plan *plan) reconcile(ctx context.Context, conn Conn, p *sink.Publication) error {
	name := plan.Table.Name
	listed := name == checkpoint.Contacts || name == checkpoint.Conversations
	if !plan.Unreconciled || !listed || p.Manifest.Streams[name].Coverage != checkpoint.Complete {
		return nil
	}
	plan.Unreconciled, plan.Stale = false, true
	_, err := conn.ExecContext(ctx, "UPDATE "+conn.Table(name)+" SET _deleted_at = $1 WHERE _deleted_at IS NULL", p.Manifest.PublishedAt.Format(time.RFC3339))
	return err
}
