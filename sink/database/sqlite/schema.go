package sqlite

import (
	"context"
	"fmt"
	"strings"

	"odysync/sink/database"
	"odysync/sink/table"
)

// SQLite has no statement that changes a column's type or adds a primary key.
// Both are done here by editing the declaration, within the transaction. Unlike
// a copy of the table, that leaves users' columns, indexes and triggers alone.

func (c *conn) Retype(ctx context.Context, t *table.Table, from, to table.Column) (retired string, err error) {
	var declaration string
	if err := c.GetContext(ctx, &declaration, `SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?`, t.Name); err != nil {
		return "", err
	}
	before, after, ok := strings.Cut(declaration, database.Define(c, from))
	if !ok {
		return "", fmt.Errorf("column %q is no longer declared as odysync left it: drop the column, and the next publish fills it anew", from.Name)
	}
	if err := c.editSchema(ctx, redeclare, before+database.Define(c, to)+after, t.Name); err != nil {
		return "", err
	}
	return "", c.Run(ctx,
		`REINDEX `+c.Table(t.Name), // an index on an expression may read the column differently now
		fmt.Sprintf(`UPDATE %s SET %[2]s = CAST(%[2]s AS %s) WHERE %[2]s IS NOT NULL`, c.Table(t.Name), database.Quote(to.Name), c.Type(to.Type)))
}

// addPrimaryKey follows a table's first load: an index is built from sorted
// keys in level time, while random ids put in one by one cost ever more. On
// disk, a primary key is just a unique index with a set name and no SQL.
func (c *conn) addPrimaryKey(ctx context.Context, t *table.Table) error {
	const index = database.Stamp
	key := database.PrimaryKey(t)
	if err := c.Run(ctx, fmt.Sprintf(`CREATE UNIQUE INDEX %s ON %s (%s)`, index, c.Table(t.Name), key)); err != nil {
		return err
	}
	return c.editSchema(ctx, redeclare+`; UPDATE sqlite_schema SET name = ?, sql = NULL WHERE type = 'index' AND name = ?`,
		c.declare(t, ",\n PRIMARY KEY ("+key+")"), t.Name, "sqlite_autoindex_"+t.Name+"_1", index)
}

func (c *conn) declare(t *table.Table, constraint string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s%s)", c.Table(t.Name), database.Definitions(c, t), constraint)
}

const redeclare = `UPDATE sqlite_schema SET sql = ? WHERE type = 'table' AND name = ?`

func (c *conn) editSchema(ctx context.Context, edit string, args ...any) error {
	var version int
	if err := c.GetContext(ctx, &version, `PRAGMA schema_version`); err != nil {
		return err
	}
	if err := c.Run(ctx, `PRAGMA writable_schema = ON`); err != nil {
		return err
	}
	if _, err := c.ExecContext(ctx, edit, args...); err != nil {
		return err
	}
	return c.Run(ctx, fmt.Sprintf(`PRAGMA schema_version = %d`, version+1), `PRAGMA writable_schema = RESET`)
}
