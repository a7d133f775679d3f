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
// PostgreSQL changes no column that a view reads. If something cannot live with
// the new type, as sum(x) cannot with text, the old column stays for it under
// another name.
func (c *conn) Retype(ctx context.Context, t *table.Table, from, to table.Column) (retired string, err error) {
	var views []struct{ Drop, Restore string }
	if err := c.SelectContext(ctx, &views, viewsQuery, c.Table(t.Name), from.Name); err != nil {
		return "", err
	}
	name, alter := database.Quote(to.Name), `ALTER TABLE `+c.Table(t.Name)
	// By way of text, since an empty column may become anything.
	cast := func(column string) string { return fmt.Sprintf(`%s::text::%s`, column, c.Type(to.Type)) }

	steps := []string{`SAVEPOINT retype`}
	for _, view := range slices.Backward(views) {
		steps = append(steps, view.Drop)
	}
	steps = append(steps, fmt.Sprintf(`%s ALTER %s TYPE %s USING %s`, alter, name, c.Type(to.Type), cast(name)))
	for _, view := range views {
		steps = append(steps, view.Restore)
	}
	err = c.Run(ctx, append(steps, `RELEASE retype`)...)
	if !isIncompatible(err) {
		return "", err
	}

	retired = t.Retire(from)
	old := database.Quote(retired)
	return retired, c.Run(ctx, `ROLLBACK TO retype`,
		fmt.Sprintf(`%s RENAME %s TO %s`, alter, name, old),
		alter+` ADD COLUMN`+database.Define(c, to),
		fmt.Sprintf(`UPDATE %s SET %s = %s WHERE %s IS NOT NULL`, c.Table(t.Name), name, cast(old), old))
}

// isIncompatible tells an error that will come every time from a passing one, by its SQLSTATE class.
func isIncompatible(err error) bool {
	state := sqlState(err)
	return state != "" && slices.Contains([]string{"0A", "22", "23", "2B", "42"}, state[:2])
}
