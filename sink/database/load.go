package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"odysync/checkpoint"
	"odysync/sink"
	"odysync/sink/redact"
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
	if plan.Inherited && plan.Stale {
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
	var last *storedRow
	for {
		page, err := readRows(ctx, conn, t, last)
		if err != nil || len(page) == 0 {
			return err
		}
		_, err = conn.Load(ctx, t, Rewrite, func(visit func(table.Row) error) error {
			for _, row := range page {
				key := []string{row.ID, row.Conversation}[:keys]
				if err := visit(table.Row{Key: key, JSON: redactor.Apply(row.Raw), DeletedAt: row.DeletedAt.Time}); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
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
