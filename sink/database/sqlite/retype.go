package sqlite

import (
	"context"
	"fmt"
	"strings"

	"odysync/sink/database"
	"odysync/sink/table"
)

// Retype builds the table anew, since SQLite cannot change a column's type:
// https://www.sqlite.org/lang_altertable.html#otheralter. It starts from the
// table's present declaration, which has any columns that a user added, and
// then puts back its indexes and triggers. The new column's affinity converts the values.
func (c *conn) Retype(ctx context.Context, t *table.Table, from, to table.Column) (retired string, err error) {
	old, err := c.readDefinition(ctx, t.Name)
	if err != nil {
		return "", err
	}
	before, after, found := strings.Cut(old.declaration, database.Define(c, from))
	if !found {
		return "", fmt.Errorf("column %q is no longer declared as odysync left it: drop the column, and the next publish fills it anew", from.Name)
	}
	name, aside := c.Table(t.Name), c.Table("_odysync_retyping")
	columns := "_rowid_," + database.QuoteAll(old.columns) // a user's full-text index may refer to rows by number
	steps := []string{
		// Under the legacy rule, views, triggers and foreign keys go on naming the table that takes this one's place.
		`PRAGMA legacy_alter_table = ON`,
		fmt.Sprintf(`ALTER TABLE %s RENAME TO %s`, name, aside),
		`PRAGMA legacy_alter_table = OFF`,
		before + database.Define(c, to) + after,
		fmt.Sprintf(`INSERT INTO %s (%s) SELECT %[2]s FROM %s`, name, columns, aside),
		`DROP TABLE ` + aside,
	}
	return "", c.Run(ctx, append(steps, old.attached...)...)
}

// definition is what it takes to build a table again.
type definition struct {
	declaration string
	columns     []string // but for generated ones
	attached    []string // the statements that create its indexes and triggers
}

func (c *conn) readDefinition(ctx context.Context, name string) (d definition, err error) {
	if err := c.GetContext(ctx, &d.declaration, `SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE`, name); err != nil {
		return d, err
	}
	if err := c.SelectContext(ctx, &d.columns, `SELECT name FROM pragma_table_xinfo(?) WHERE NOT hidden`, name); err != nil {
		return d, err
	}
	err = c.SelectContext(ctx, &d.attached, `
		SELECT sql FROM sqlite_schema
		WHERE type IN ('index', 'trigger') AND tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL
		ORDER BY rowid`, name)
	return d, err
}
