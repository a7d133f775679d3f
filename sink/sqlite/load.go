package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"

	"odysync/sink/database"
	"odysync/sink/rawjson"
	"odysync/sink/table"
)

func (c *conn) Load(ctx context.Context, t *table.Table, how database.LoadMode, rows database.Rows) (string, error) {
	if how == database.Create {
		err := c.Run(ctx, fmt.Sprintf("CREATE TABLE %s (%s,\n PRIMARY KEY (%s))", c.Table(t.Name), database.Definitions(c, t), database.PrimaryKey(t)))
		if err != nil {
			return "", err
		}
	}
	// Straight to the driver: database/sql would copy and convert every value again.
	return "", c.Raw(func(raw any) error {
		insert, err := raw.(*sqlite3.SQLiteConn).Prepare(database.Insert(c, t, how, "VALUES (?"+strings.Repeat(",?", len(database.Columns(t))-1)+")"))
		if err != nil {
			return err
		}
		defer insert.Close()
		// With a context that can end, the driver starts a goroutine for each row. The rows end with it anyway.
		steady, cutter := context.WithoutCancel(ctx), t.Cutter()
		var args []driver.NamedValue
		return rows(func(row table.Row) error {
			args = appendArgs(args[:0], t, row, cutter.Cut(row.JSON))
			_, err := insert.(*sqlite3.SQLiteStmt).ExecContext(steady, args)
			return err
		})
	})
}

func appendArgs(args []driver.NamedValue, t *table.Table, row table.Row, cells [][]byte) []driver.NamedValue {
	ordinal := 0
	add := func(value driver.Value) {
		ordinal++
		args = append(args, driver.NamedValue{Ordinal: ordinal, Value: value})
	}
	for _, key := range row.Key {
		add(key)
	}
	for i, cell := range cells {
		add(value(t.Columns[i].Type, cell))
	}
	add(rawjson.View(row.JSON))
	if row.DeletedAt.IsZero() {
		add(nil)
	} else {
		add(row.DeletedAt.UTC().Format(time.RFC3339))
	}
	return args
}

func value(t table.Type, cell []byte) driver.Value {
	switch {
	case cell == nil:
		return nil
	case t == table.Integer:
		return table.Int(cell)
	case t == table.Number:
		return table.Float(cell)
	case t == table.Boolean:
		return table.Bool(cell)
	}
	return rawjson.View(rawjson.Text(cell))
}
