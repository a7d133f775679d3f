package database

import (
	"context"
	"fmt"
	"slices"

	"odysync/sink"
	"odysync/sink/table"
)

// plan is what one publish does to one table.
type plan struct {
	card                  // as it will be
	before []table.Column // as they are
	exists bool
	fed    bool // the state has rows for it
}

// makePlans covers the state's tables, and those that the database has from earlier runs.
func makePlans(ctx context.Context, conn Conn, p *sink.Publication) (plans []*plan, err error) {
	tables, err := p.Tables()
	if err != nil {
		return nil, err
	}
	cards, err := readCards(ctx, conn)
	if err != nil {
		return nil, err
	}
	for _, c := range cards {
		found, err := conn.Inspect(ctx, c.Table.Name)
		if err != nil {
			return nil, err
		}
		if found.Ours {
			plans = append(plans, planStored(p, c, found))
		}
	}
	for _, t := range tables {
		if at := slices.IndexFunc(plans, func(stored *plan) bool { return stored.Table.Name == t.Name }); at >= 0 {
			plans[at].fed, plans[at].Table.Array = true, t.Array
			plans[at].Table.Adopt(t)
			continue
		}
		if found, err := inspect(ctx, conn, t.Name); err != nil {
			return nil, err
		} else if found.Exists {
			return nil, sink.Refuse("%s has no entry in %s, so its columns are unknown: rename it, or publish to another file or --schema",
				conn.Table(t.Name), conn.Table(tablesTable))
		}
		plans = append(plans, &plan{card: card{Table: t}, fed: true})
	}
	return plans, nil
}

func planStored(p *sink.Publication, c card, found Found) *plan {
	// A column that a user dropped comes back, filled, if the state still has its field.
	known := len(c.Table.Columns)
	c.Table.Columns = slices.DeleteFunc(c.Table.Columns, func(column table.Column) bool { return !slices.Contains(found.Columns, column.Name) })
	c.Stale = c.Stale || len(c.Table.Columns) < known
	stored := &plan{card: c, before: slices.Clone(c.Table.Columns), exists: true}
	if p.TakesOver || p.Last == nil {
		stored.Inherited, stored.Unreconciled, stored.Stale = true, p.TakesOver, true
	}
	c.Table.Reserve(found.Columns) // users may have added columns of their own
	// An inherited row may have a hashed field that none of the state's has.
	scope := sink.Scope(p.Manifest.Redaction, c.Table)
	for i, column := range c.Table.Columns {
		if !column.Rest && !column.Retired && scope.Field(column.Field).Hashed() {
			c.Table.Columns[i].Type = table.Text
		}
	}
	return stored
}

// alterTables commits any changes of columns at once, since they lock readers out.
func alterTables(ctx context.Context, conn Conn, p *sink.Publication, plans []*plan) error {
	altered := false
	for _, plan := range plans {
		if !plan.exists || slices.Equal(plan.before, plan.Table.Columns) {
			continue
		}
		if err := plan.alter(ctx, conn, p); err != nil {
			return fmt.Errorf("change the columns of %s: %w", plan.Table.Name, err)
		}
		altered = true
	}
	if !altered {
		return nil
	}
	if _, err := conn.ExecContext(ctx, "COMMIT"); err != nil {
		return err
	}
	return begin(ctx, conn, p)
}

func (plan *plan) alter(ctx context.Context, conn Conn, p *sink.Publication) error {
	t := plan.Table
	for i, column := range slices.Clone(t.Columns) {
		switch {
		case i >= len(plan.before):
			if _, err := conn.ExecContext(ctx, "ALTER TABLE "+conn.Table(t.Name)+" ADD COLUMN"+Define(conn, column)); err != nil {
				return err
			}
		case plan.before[i].Type.Written() != column.Type.Written():
			retired, err := conn.Retype(ctx, t, plan.before[i], column)
			if err != nil {
				return err
			}
			// A cast does not spell a value as Ody did.
			plan.Stale = plan.Stale || column.Type == table.Text
			if retired != "" {
				p.Notes = append(p.Notes, fmt.Sprintf("%s: something built on column %q needs its old type, and now reads %q, which has the values that fit it",
					t.Name, column.Name, retired))
			}
		}
	}
	// Should the load fail, the old state may carry on here: nothing is taken over yet.
	interim := plan.card
	interim.Unreconciled = interim.Unreconciled && !p.TakesOver
	return interim.save(ctx, conn)
}
