package postgres

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"odysync/sink/database"
	"odysync/sink/table"
)

func (c *conn) Load(ctx context.Context, load database.Load) (written int64, note string, err error) {
	source := &rowSource{Load: load}
	if load.Mode == database.Create {
		written, err = c.create(ctx, source)
	} else {
		written, err = c.merge(ctx, source)
	}
	if source.tooWide > 0 {
		note = fmt.Sprintf("%s: rows too wide for PostgreSQL, whose last fields are only in _raw: %d", load.Table.Name, source.tooWide)
	}
	return written, note, err
}

// create indexes a new table once it is filled, which is quicker than row by row.
func (c *conn) create(ctx context.Context, source *rowSource) (written int64, err error) {
	t := source.Table
	if err := c.Run(ctx, fmt.Sprintf(`CREATE TABLE %s (%s)`, c.Table(t.Name), database.Definitions(c, t))); err != nil {
		return 0, err
	}
	if written, err = c.copyInto(ctx, pgx.Identifier{c.schema, t.Name}, source); err != nil {
		return 0, err
	}
	return written, c.Run(ctx, fmt.Sprintf(`ALTER TABLE %s ADD PRIMARY KEY (%s)`, c.Table(t.Name), database.PrimaryKey(t)))
}

// merge goes by way of a temporary table. That would hide any table of the same
// name from a user's triggers, so its name is one that nobody would choose.
func (c *conn) merge(ctx context.Context, source *rowSource) (written int64, err error) {
	t := source.Table
	staging := pgx.Identifier{"pg_temp", fmt.Sprintf("odysync_staging_%.8x", sha256.Sum256([]byte(t.Name)))}
	name := staging.Sanitize()
	if err := c.Run(ctx, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (%s) ON COMMIT DROP`, name, database.Definitions(c, t))); err != nil {
		return 0, err
	}
	if _, err := c.copyInto(ctx, staging, source); err != nil {
		return 0, err
	}
	result, err := c.ExecContext(ctx, database.Insert(c, t, source.Mode, `SELECT * FROM `+name))
	if err != nil {
		return 0, err
	}
	if err := c.Run(ctx, `TRUNCATE `+name); err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (c *conn) copyInto(ctx context.Context, target pgx.Identifier, source *rowSource) (copied int64, err error) {
	next, stop := iter.Pull(source.values)
	defer stop()
	err = c.Raw(func(driver any) (err error) {
		copied, err = driver.(*stdlib.Conn).Conn().CopyFrom(ctx, target, database.Names(source.Table), pgx.CopyFromFunc(func() ([]any, error) {
			values, _ := next() // nil ends the copy
			return values, source.err
		}))
		return err
	})
	return copied, cmp.Or(source.err, err)
}

// rowSource turns a load's rows into the values of its columns.
type rowSource struct {
	database.Load
	tooWide int // rows that lost cells for want of room
	err     error
}

var errStopped = errors.New("no more rows are wanted")

func (s *rowSource) values(yield func([]any) bool) {
	cutter := s.Table.Cutter()
	var values []any
	s.err = s.Rows(func(row table.Row) error {
		values = s.appendRow(values[:0], row, cutter.Cut(row))
		if !yield(values) {
			return errStopped
		}
		return nil
	})
}

func (s *rowSource) appendRow(values []any, row table.Row, cells [][]byte) []any {
	for _, key := range row.Key {
		values = append(values, string(withoutNUL([]byte(key))))
	}
	values, fit := appendCells(values, s.Table.Columns, cells)
	if !fit {
		s.tooWide++
	}
	var deletedAt any
	if !row.DeletedAt.IsZero() {
		deletedAt = row.DeletedAt
	}
	return append(values, value(table.JSON, row.JSON), deletedAt, s.SyncedAt)
}
