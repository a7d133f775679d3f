package sqlite

import (
	"context"
	"fmt"
	"strings"

	"odysync/record/rawjson"
	"odysync/sink/database"
	"odysync/sink/table"
)

func (c *conn) Load(ctx context.Context, load database.Load) (written int64, note string, err error) {
	t := load.Table
	if load.Mode == database.Create {
		create := fmt.Sprintf("CREATE TABLE %s (%s,\n PRIMARY KEY (%s))", c.Table(t.Name), database.Definitions(c, t), database.PrimaryKey(t))
		if err := c.Run(ctx, create); err != nil {
			return 0, "", err
		}
	}
	values := "VALUES (?" + strings.Repeat(",?", len(database.Columns(t))-1) + ")"
	insert, err := c.PrepareContext(ctx, database.Insert(c, t, load.Mode, values))
	if err != nil {
		return 0, "", err
	}
	defer insert.Close()

	// The rows stop when ctx ends. Given a context that can end, the driver would start a goroutine for each.
	ctx = context.WithoutCancel(ctx)
	cutter, syncedAt := t.Cutter(), database.Timestamp(load.SyncedAt)
	var args []any
	err = load.Rows(func(row table.Row) error {
		args = append(appendRow(args[:0], t, row, cutter.Cut(row)), syncedAt)
		result, err := insert.ExecContext(ctx, args...)
		if err != nil {
			return err
		}
		changed, err := result.RowsAffected()
		written += changed
		return err
	})
	return written, "", err
}

func appendRow(args []any, t *table.Table, row table.Row, cells [][]byte) []any {
	for _, key := range row.Key {
		args = append(args, key)
	}
	for i, cell := range cells {
		args = append(args, value(t.Columns[i].Type, cell))
	}
	var deletedAt any
	if !row.DeletedAt.IsZero() {
		deletedAt = database.Timestamp(row.DeletedAt)
	}
	return append(args, string(row.JSON), deletedAt)
}

func value(t table.Type, cell []byte) any {
	if cell == nil {
		return nil
	}
	switch t {
	case table.Integer:
		return table.Int(cell)
	case table.Number:
		return table.Float(cell)
	case table.Boolean:
		return table.Bool(cell)
	}
	return string(rawjson.Text(cell))
}
