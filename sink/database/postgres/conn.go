package postgres

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/errgroup"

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

// Load copies into a new table and indexes it afterwards. Rows for an old one go by way of a temporary table.
func (c *conn) Load(ctx context.Context, t *table.Table, how database.LoadMode, rows database.Rows) (note string, err error) {
	target := c.Table(t.Name)
	create := fmt.Sprintf(`CREATE TABLE %s (%s)`, target, database.Definitions(c, t))
	finish := []string{fmt.Sprintf(`ALTER TABLE %s ADD PRIMARY KEY (%s)`, target, database.PrimaryKey(t))}
	if how != database.Create {
		target = "pg_temp." + database.Quote(t.Name)
		create = fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (%s) ON COMMIT DROP`, target, database.Definitions(c, t))
		finish = []string{database.Insert(c, t, how, `SELECT * FROM `+target), `TRUNCATE ` + target}
	}
	if err := c.Run(ctx, create); err != nil {
		return "", err
	}
	encoder := &copyEncoder{table: t}
	if err := c.copyFrom(ctx, target, func(w io.Writer) error { return encoder.encode(w, rows) }); err != nil {
		return "", err
	}
	if encoder.trimmed > 0 {
		note = fmt.Sprintf("%s: rows too wide for PostgreSQL, whose last fields are only in _raw: %d", t.Name, encoder.trimmed)
	}
	return note, c.Run(ctx, finish...)
}

func (c *conn) copyFrom(ctx context.Context, target string, fill func(io.Writer) error) error {
	reader, writer := io.Pipe()
	var filling errgroup.Group
	filling.Go(func() error {
		err := fill(writer)
		writer.CloseWithError(err)
		return err
	})
	err := c.Raw(func(raw any) error {
		_, err := raw.(*stdlib.Conn).Conn().PgConn().CopyFrom(ctx, reader, `COPY `+target+` FROM STDIN (FORMAT binary)`)
		return err
	})
	reader.CloseWithError(err)
	return cmp.Or(filling.Wait(), err)
}

// Settle leaves old row versions and statistics to autovacuum.
func (*conn) Settle(context.Context, bool) error { return nil }
