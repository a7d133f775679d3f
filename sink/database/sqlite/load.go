package sqlite

import (
	"context"
	"database/sql/driver"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"
	"golang.org/x/sync/errgroup"

	"odysync/record/rawjson"
	"odysync/sink/database"
	"odysync/sink/table"
)

const batchBytes = 128 << 10

func (c *conn) Load(ctx context.Context, t *table.Table, how database.LoadMode, rows database.Rows) (note string, err error) {
	if how != database.Create {
		return "", c.insert(ctx, t, how, rows)
	}
	if err := c.Run(ctx, c.declare(t, "")); err != nil {
		return "", err
	}
	if err := c.insert(ctx, t, how, rows); err != nil {
		return "", err
	}
	return "", c.addPrimaryKey(ctx, t)
}

// insert cuts rows in one goroutine while SQLite stores those before them in another.
func (c *conn) insert(ctx context.Context, t *table.Table, how database.LoadMode, rows database.Rows) error {
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan *batch)
	group.Go(func() error {
		defer close(batches)
		return cut(ctx, t, rows, batches)
	})
	group.Go(func() error {
		statement := database.Insert(c, t, how, "VALUES (?"+strings.Repeat(",?", len(database.Columns(t))-1)+")")
		// Straight to the driver: database/sql would copy and convert every value again.
		return c.Raw(func(raw any) error { return store(raw.(*sqlite3.SQLiteConn), statement, batches) })
	})
	return group.Wait()
}

func cut(ctx context.Context, t *table.Table, rows database.Rows, batches chan<- *batch) error {
	filling, sent, cutter := &batch{}, &batch{}, t.Cutter()
	send := func() error {
		select {
		case batches <- filling: // so the receiver has finished with the other
			filling, sent = sent, filling
			*filling = batch{filling.json[:0], filling.args[:0], filling.ends[:0]}
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := rows(func(row table.Row) error {
		if filling.add(t, cutter, row); len(filling.json) < batchBytes {
			return nil
		}
		return send()
	})
	if err != nil {
		return err
	}
	return send()
}

func store(conn *sqlite3.SQLiteConn, statement string, batches <-chan *batch) error {
	insert, err := conn.Prepare(statement)
	if err != nil {
		return err
	}
	defer insert.Close()
	for b := range batches {
		start := 0
		for _, end := range b.ends {
			// With a context that can end, the driver would start a goroutine for each row.
			if _, err := insert.(*sqlite3.SQLiteStmt).ExecContext(context.Background(), b.args[start:end]); err != nil {
				return err
			}
			start = end
		}
	}
	return nil
}

// batch is the arguments of some rows. Nulls are left out, since that is what an unbound parameter is.
type batch struct {
	json []byte // what the strings among args point into
	args []driver.NamedValue
	ends []int // where each row's args end
}

func (b *batch) add(t *table.Table, cutter *table.Cutter, row table.Row) {
	b.json = append(b.json, row.JSON...)
	json := b.json[len(b.json)-len(row.JSON):]
	for i, key := range row.Key {
		b.bind(i, key)
	}
	for i, cell := range cutter.Cut(json) {
		if cell != nil {
			b.bind(len(row.Key)+i, value(&t.Columns[i], cell))
		}
	}
	raw := len(row.Key) + len(t.Columns)
	b.bind(raw, rawjson.View(json))
	if !row.DeletedAt.IsZero() {
		b.bind(raw+1, row.DeletedAt.UTC().Format(time.RFC3339))
	}
	b.ends = append(b.ends, len(b.args))
}

func (b *batch) bind(column int, value driver.Value) {
	b.args = append(b.args, driver.NamedValue{Ordinal: column + 1, Value: value})
}

func value(c *table.Column, cell []byte) driver.Value {
	switch {
	case c.Type == table.Integer:
		return table.Int(cell)
	case c.Type == table.Number:
		return table.Float(cell)
	case c.Type == table.Boolean:
		return table.Bool(cell)
	case c.Rest: // the one cell that lives in the cutter, and not in the row's JSON
		return string(rawjson.Text(cell))
	}
	return rawjson.View(rawjson.Text(cell))
}
