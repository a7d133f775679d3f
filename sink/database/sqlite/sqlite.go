// Package sqlite is the database engine for a SQLite file.
//
// Its rule: the file may hold the user's own tables and may be open elsewhere,
// so it is changed in place, under a write-ahead log, and never replaced.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/mattn/go-sqlite3"

	"odysync/checkpoint"
	"odysync/sink"
	"odysync/sink/database"
	"odysync/sink/table"
)

// lockWait is how long another writer may hold the file.
const lockWait = 30 * time.Second

// File is a database.Engine: the path of a file that need not exist yet.
type File string

// Connect implements database.Engine.
func (f File) Connect(ctx context.Context, write bool) (database.Conn, error) {
	path, err := filepath.Abs(string(f))
	c := &conn{}
	if err == nil && write {
		err = c.create(path)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, sink.Refuse("%s is a folder: name a file, as in sqlite:ody.sqlite", path)
	}
	// Even a reader must be able to undo what a killed writer left. SQLite's own
	// waiting cannot be cancelled, so it is kept short and done again.
	source := url.URL{Scheme: "file", Path: path, RawQuery: "mode=rw&_mutex=no&_busy_timeout=250&_synchronous=FULL&_secure_delete=on"}
	err = patiently(ctx, func() (err error) {
		if c.Session, err = database.NewSession(ctx, sqlx.MustOpen("sqlite3", source.String())); err != nil {
			return err
		}
		if err = c.prepare(ctx, write); err != nil {
			return errors.Join(err, c.Session.Close())
		}
		return nil
	})
	if codeOf(err) == sqlite3.ErrNotADB {
		return nil, sink.Refuse("%s is not a SQLite database: choose another file", path)
	}
	return c, err
}

// create comes before SQLite, which would make the file readable by all.
func (c *conn) create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	c.created = path
	return file.Close()
}

// Close leaves no empty file behind a first publish that failed.
func (c *conn) Close() error {
	err := c.Session.Close()
	if info, statErr := os.Stat(c.created); statErr == nil && info.Size() == 0 {
		return errors.Join(err, os.Remove(c.created))
	}
	return err
}

// Explain implements database.Engine.
func (File) Explain(err error) error {
	switch code := codeOf(err); {
	case code == sqlite3.ErrBusy:
		return fmt.Errorf("%w: close the program that is writing to it", err)
	case code == sqlite3.ErrFull, code == sqlite3.ErrIoErr:
		return fmt.Errorf("%w: check that its disk is sound and has free space", err)
	case code == sqlite3.ErrCorrupt:
		return fmt.Errorf("%w: restore the file, or move it away to have it written anew", err)
	case code == sqlite3.ErrReadonly, code == sqlite3.ErrCantOpen, errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: this user must be able to write to the file and to its folder", err)
	}
	return err
}

func codeOf(err error) sqlite3.ErrNo {
	failure, _ := errors.AsType[sqlite3.Error](err)
	return failure.Code
}

func patiently(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(lockWait); ; time.Sleep(20 * time.Millisecond) {
		if err := try(); codeOf(err) != sqlite3.ErrBusy || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

type conn struct {
	database.Session
	created string // the file, if this connection made it
}

func (c *conn) prepare(ctx context.Context, write bool) error {
	var file struct{ Application, Objects int }
	err := c.GetContext(ctx, &file, `SELECT application_id AS application, (SELECT count(*) FROM sqlite_schema) AS objects FROM pragma_application_id`)
	switch {
	case err != nil:
		return err
	case file.Application == checkpoint.FileSignature:
		return sink.Refuse("that file is an odysync state: choose another, as in sqlite:ody.sqlite")
	case !write:
		return c.Run(ctx, `PRAGMA query_only = ON`)
	case file.Objects == 0: // it has no readers to spare yet, and without the log its rows are written once
		err = c.Run(ctx, `PRAGMA page_size = 8192`)
	default:
		err = c.Run(ctx, `PRAGMA journal_mode = WAL`)
	}
	// A second thread sorts keys for a large index, in a buffer of its own as big as the cache.
	return errors.Join(err, c.Run(ctx, `PRAGMA cache_size = -24576`, `PRAGMA threads = 1`))
}

func (*conn) Table(name string) string { return database.Quote(name) }

func (*conn) Type(t table.Type) string {
	if t == table.Number {
		return "REAL"
	}
	return strings.ToUpper(string(t))
}

func (c *conn) Begin(ctx context.Context) error {
	return patiently(ctx, func() error { return c.Run(ctx, `BEGIN IMMEDIATE`) })
}

func (c *conn) Inspect(ctx context.Context, name string) (found database.Found, err error) {
	err = c.GetContext(ctx, &found, `
		SELECT count(*) > 0 AS "exists", count(*) FILTER (WHERE type = 'table' AND instr(sql, ?)) > 0 AS ours
		FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type <> 'trigger'`, "CONSTRAINT "+database.Stamp, name)
	if err == nil && found.Ours {
		err = c.SelectContext(ctx, &found.Columns, `SELECT name FROM pragma_table_xinfo(?)`, name)
	}
	return found, err
}

func (c *conn) Settle(ctx context.Context, scrub bool) error {
	if err := patiently(ctx, func() error { return c.Run(ctx, `PRAGMA journal_mode = WAL`) }); err != nil || !scrub {
		return err
	}
	return c.Run(ctx, `VACUUM`, `PRAGMA wal_checkpoint(TRUNCATE)`)
}
