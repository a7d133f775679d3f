package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"odysync/sink/table"
)

// storedRow is a row as it is read back from the database.
type storedRow struct {
	ID           string       `db:"id"`
	Conversation string       `db:"conversation_id"`
	Raw          []byte       `db:"raw"`
	Listed       bool         `db:"listed"`
	DeletedAt    sql.NullTime `db:"_deleted_at"`
}

func eachRow(ctx context.Context, conn Conn, t *table.Table, visit func(storedRow) error) error {
	return eachPage(ctx, conn, t, func(page []storedRow) error {
		for _, row := range page {
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	})
}

func eachPage(ctx context.Context, conn Conn, t *table.Table, visit func([]storedRow) error) error {
	var last *storedRow
	for {
		page, err := readRows(ctx, conn, t, last)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		last = &page[len(page)-1]
	}
}

// readRows reads the next few rows in the order of the primary key.
func readRows(ctx context.Context, conn Conn, t *table.Table, after *storedRow) (page []storedRow, err error) {
	key, where := PrimaryKey(t), ""
	var args []any
	if after != nil {
		args = []any{after.ID, after.Conversation}[:len(t.Keys())]
		slices.Reverse(args)
		where = fmt.Sprintf("WHERE (%s) > (%s)", key, strings.Join([]string{"$1", "$2"}[:len(args)], ", "))
	}
	columns := key + ", CAST(_raw AS TEXT) AS raw, _deleted_at"
	if listed := t.ListedColumn(); listed != "" {
		columns += ", " + Quote(listed) + " IS TRUE AS listed"
	}
	err = conn.SelectContext(ctx, &page, fmt.Sprintf("SELECT %s FROM %s %s ORDER BY %s LIMIT 500", columns, conn.Table(t.Name), where, key), args...)
	return page, err
}
