package postgres

import (
	"context"

	"odysync/sink/database"
	"odysync/sink/table"
)

var typeNames = map[table.Type]string{
	table.Integer: "bigint", table.Number: "double precision", table.Boolean: "boolean",
	table.Timestamp: "timestamptz", table.JSON: "jsonb", table.Text: "text",
}

type conn struct {
	database.Session
	schema string
}

func (c *conn) Table(name string) string {
	return database.Quote(c.schema) + "." + database.Quote(name)
}

func (*conn) Type(t table.Type) string { return typeNames[t] }

func (c *conn) Begin(ctx context.Context) error {
	err := c.Run(ctx, `BEGIN ISOLATION LEVEL READ COMMITTED`,
		// While ALTER TABLE waits for a long query, every new reader waits behind it.
		`SET LOCAL lock_timeout = '20s'`,
		// A role's limits are meant for queries, and a first load is one long statement.
		`SELECT set_config(name, '0', true) FROM pg_settings
		 WHERE name IN ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout')`,
		// The default compression takes most of the time that long records cost.
		`SELECT set_config(name, 'lz4', true) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`)
	if err != nil {
		return err
	}
	if _, err := c.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('odysync'), hashtext($1))`, c.schema); err != nil {
		return err
	}
	// IF NOT EXISTS would demand the right to create schemas even when there is no need.
	var exists bool
	if err := c.GetContext(ctx, &exists, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)`, c.schema); err != nil || exists {
		return err
	}
	return c.Run(ctx, `CREATE SCHEMA `+database.Quote(c.schema))
}

func (c *conn) Inspect(ctx context.Context, name string) (found database.Found, err error) {
	err = c.GetContext(ctx, &found, `
		SELECT to_regclass($1) IS NOT NULL AS exists,
		       EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass($1) AND conname = $2) AS ours`, c.Table(name), database.Stamp)
	if err == nil && found.Ours {
		err = c.SelectContext(ctx, &found.Columns, `SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND NOT attisdropped`, c.Table(name))
	}
	return found, err
}

// Purge leaves old row versions and statistics to autovacuum.
func (*conn) Purge(context.Context) error { return nil }
