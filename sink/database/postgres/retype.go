package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"odysync/sink/database"
	"odysync/sink/table"
)

//go:embed views.sql
var viewsQuery string

// Retype takes the views on a column down and puts them up again, since
// PostgreSQL changes no column that a view reads. The old column stays, under
// another name, for a materialized view, which would lose its rows that way, and
// for whatever cannot live with the new type, as sum(x) cannot with text.
func (c *conn) Retype(ctx context.Context, t *table.Table, from, to table.Column) (retired string, err error) {
	var views []view
	if err := c.SelectContext(ctx, &views, viewsQuery, c.Table(t.Name), from.Name); err != nil {
		return "", err
	}
	name, alter := database.Quote(to.Name), `ALTER TABLE `+c.Table(t.Name)
	// By way of text, since an empty column may become anything.
	cast := func(column string) string { return fmt.Sprintf(`%s::text::%s`, column, c.Type(to.Type)) }

	if !slices.ContainsFunc(views, func(v view) bool { return v.Materialized }) {
		done, err := c.tryBeneath(ctx, views, fmt.Sprintf(`%s ALTER %s TYPE %s USING %s`, alter, name, c.Type(to.Type), cast(name)))
		if done || err != nil {
			return "", err
		}
	}
	retired = t.Retire(from)
	old := database.Quote(retired)
	return retired, c.Run(ctx,
		fmt.Sprintf(`%s RENAME %s TO %s`, alter, name, old),
		alter+` ADD COLUMN`+database.Define(c, to),
		fmt.Sprintf(`UPDATE %s SET %s = %s WHERE %s IS NOT NULL`, c.Table(t.Name), name, cast(old), old))
}

type view struct {
	Materialized  bool
	Drop, Restore string
}

// tryBeneath makes a change while the views are down, and undoes it if something cannot live with it.
func (c *conn) tryBeneath(ctx context.Context, views []view, change string) (done bool, err error) {
	steps := []string{`SAVEPOINT retype`}
	for _, v := range slices.Backward(views) {
		steps = append(steps, v.Drop)
	}
	steps = append(steps, change)
	for _, v := range views {
		steps = append(steps, v.Restore)
	}
	if err = c.Run(ctx, append(steps, `RELEASE retype`)...); isIncompatible(err) {
		return false, c.Run(ctx, `ROLLBACK TO retype`)
	}
	return err == nil, err
}

// isIncompatible tells an error that will come every time from a passing one, by its SQLSTATE class.
func isIncompatible(err error) bool {
	state := sqlState(err)
	return state != "" && slices.Contains([]string{"0A", "22", "23", "2B", "42"}, state[:2])
}
