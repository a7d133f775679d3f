// Package sqlite is the database engine for a SQLite file.
//
// Its rule: the file may hold the user's own tables and may be open elsewhere,
// so it is changed in place and never replaced.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	_ "github.com/mattn/go-sqlite3" // the driver

	"odysync/checkpoint"
	"odysync/internal/osfile"
	"odysync/internal/sqliteerr"
	"odysync/sink"
	"odysync/sink/database"
	"odysync/sink/table"
)

// lockWait is how long another program may hold the file.
const lockWait = 30 * time.Second

// File is a database.Engine: the path of a file that need not exist yet.
type File string

// Connect implements database.Engine.
func (f File) Connect(ctx context.Context, write bool) (database.Conn, error) {
	path, err := filepath.Abs(string(f))
	c := &conn{path: path, writing: write}
	if err == nil && write {
		err = c.create()
	}
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, sink.Refuse("%s is a folder: name a file, as in sqlite:ody.sqlite", path)
	}
	c.shared = info.Mode().Perm()&0o044 != 0
	// Even a reader must be able to undo what a killed writer left. SQLite's own
	// waiting cannot be cancelled, so it is kept short and done again.
	source := osfile.URL(path) + "?mode=rw&_mutex=no&_busy_timeout=250&_synchronous=FULL&_secure_delete=on&_foreign_keys=off"
	err = retryWhileBusy(ctx, func() (err error) {
		if c.Session, err = database.NewSession(ctx, sqlx.MustOpen("sqlite3", source)); err != nil {
			return err
		}
		if err = c.prepare(ctx); err != nil {
			return errors.Join(err, c.Session.Close())
		}
		return nil
	})
	if sqliteerr.Code(err) == sqliteerr.NotADB {
		return nil, sink.Refuse("%s is not a SQLite database: choose another file", path)
	}
	return c, err
}

// create comes before SQLite, which would make the file readable by all.
func (c *conn) create() error {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(c.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	c.created = true
	return file.Close()
}

// Close leaves no empty file behind a first publish that failed.
func (c *conn) Close() error {
	if c.writing {
		c.rest(context.Background())
	}
	err := c.Session.Close()
	if info, statErr := os.Stat(c.path); c.created && statErr == nil && info.Size() == 0 {
		return errors.Join(err, os.Remove(c.path))
	}
	return err
}

// Explain implements database.Engine.
func (File) Explain(err error) error {
	switch code := sqliteerr.Code(err); {
	case code == sqliteerr.Busy:
		return fmt.Errorf("%w: another program has a transaction open on it, so nothing was changed; end that, and publish again", err)
	case code == sqliteerr.Full, code == sqliteerr.IO:
		return fmt.Errorf("%w: check that its disk is sound and has free space", err)
	case code == sqliteerr.Corrupt:
		return fmt.Errorf("%w: restore the file, or move it away to have it written anew", err)
	case code == sqliteerr.ReadOnly, code == sqliteerr.CantOpen, errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: this user must be able to write to the file and to its folder", err)
	}
	return err
}

func retryWhileBusy(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(lockWait); ; time.Sleep(20 * time.Millisecond) {
		if err := try(); sqliteerr.Code(err) != sqliteerr.Busy || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

type conn struct {
	database.Session
	path    string
	writing bool
	shared  bool // other users may read the file
	created bool // this connection made the file
}

func (c *conn) prepare(ctx context.Context) error {
	var file struct{ Application, Objects int }
	err := c.GetContext(ctx, &file, `SELECT application_id AS application, (SELECT count(*) FROM sqlite_schema) AS objects FROM pragma_application_id`)
	switch {
	case err != nil:
		return err
	case file.Application == checkpoint.FileSignature:
		return sink.Refuse("that file is an odysync state: choose another, as in sqlite:ody.sqlite")
	}
	if err := c.keepLogFiles(ctx); err != nil {
		return err
	}
	switch {
	case !c.writing:
		return c.Run(ctx, `PRAGMA query_only = ON`)
	case file.Objects == 0: // it has no readers to spare yet, and without the log its rows are written once
		err = c.Run(ctx, `PRAGMA page_size = 8192`)
	default:
		err = c.Run(ctx, `PRAGMA journal_mode = WAL`)
	}
	// Ids arrive in no order, so a load is quick only while the key's index fits in the cache.
	return errors.Join(err, c.Run(ctx, `PRAGMA cache_size = -65536`))
}

func (*conn) Table(name string) string { return database.Quote(name) }

func (*conn) Type(t table.Type) string {
	if t == table.Number {
		return "REAL"
	}
	return strings.ToUpper(string(t))
}

func (c *conn) Begin(ctx context.Context) error {
	return retryWhileBusy(ctx, func() error { return c.Run(ctx, `BEGIN IMMEDIATE`) })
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

// Purge rebuilds the file, and then empties the log, which holds old pages too.
func (c *conn) Purge(ctx context.Context) error {
	if err := retryWhileBusy(ctx, func() error { return c.Run(ctx, `VACUUM`) }); err != nil {
		return err
	}
	var result struct{ Busy, Log, Checkpointed int }
	if err := c.GetContext(ctx, &result, `PRAGMA wal_checkpoint(TRUNCATE)`); err != nil {
		return err
	}
	if result.Busy != 0 {
		return errors.New("another program is reading it")
	}
	return nil
}
