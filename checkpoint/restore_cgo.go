//go:build cgo

package checkpoint

import (
	"cmp"
	"context"

	"github.com/jmoiron/sqlx"
	"github.com/mattn/go-sqlite3"

	"odysync/internal/sqliteerr"
)

// copyPages replaces all of one database with another, in one transaction.
func copyPages(ctx context.Context, to, from *sqlx.DB) error {
	return withConn(ctx, to, func(to *sqlite3.SQLiteConn) error {
		return withConn(ctx, from, func(from *sqlite3.SQLiteConn) error {
			backup, err := to.Backup("main", from, "main")
			if err != nil {
				return err
			}
			done, err := backup.Step(-1)
			if err == nil && !done {
				err = sqliteerr.New(sqliteerr.Busy)
			}
			return cmp.Or(err, backup.Finish())
		})
	})
}

func withConn(ctx context.Context, db *sqlx.DB, use func(*sqlite3.SQLiteConn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error { return use(raw.(*sqlite3.SQLiteConn)) })
}
