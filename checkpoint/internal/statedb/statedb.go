// Package statedb holds the connections to a state file, which the mirror, the
// ledger and the rest of the state share, and explains SQLite's errors.
package statedb

import (
	"context"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"
	_ "github.com/mattn/go-sqlite3" // registers the driver

	"odysync/internal/osfile"
	"odysync/internal/sqliteerr"
)

var (
	// ErrUnusable means that the path holds no state that this release can use.
	ErrUnusable = errors.New("the file cannot be used")
	// ErrInUse means that another process is doing the same kind of work.
	ErrInUse = errors.New("the state is in use")
	// ErrDamaged means that stored bytes are not what was written.
	ErrDamaged = errors.New("some stored records are damaged")
)

// DB is a state file's connections. It is safe for concurrent use.
type DB struct {
	Path string
	// Blocks are read once and in order, so a larger cache would only cost memory.
	Reader *sqlx.DB
	// A power cut may undo the writer's last commits, which only costs a refetch.
	Writer *sqlx.DB
	// Commits on Synced are on disk when they return, and what they delete is zeroed.
	Synced *sqlx.DB
}

// Open prepares the connections. Nothing is read before the first query.
func Open(path string) *DB {
	d := &DB{
		Path:   path,
		Reader: Connect(path, "_query_only=on&_cache_size=-256"),
		Writer: Connect(path, "_txlock=immediate&_synchronous=NORMAL&_cache_size=-1024"),
		Synced: Connect(path, "_txlock=immediate&_synchronous=FULL&_secure_delete=on"),
	}
	d.Writer.SetMaxOpenConns(1)
	d.Synced.SetMaxOpenConns(1)
	return d
}

// RefuseWrites leaves only the connections that cannot write.
func (d *DB) RefuseWrites() error {
	err := errors.Join(d.Writer.Close(), d.Synced.Close())
	d.Writer, d.Synced = d.Reader, d.Reader
	return err
}

// Close flushes the file to disk and closes every connection.
func (d *DB) Close() error {
	return errors.Join(d.Reader.Close(), d.Explain(d.Synced.Close()), d.Explain(d.Writer.Close()))
}

// Transact runs change in one transaction on db. It ignores cancellation:
// transactions are short, and what is in hand at a signal is worth keeping.
func (d *DB) Transact(ctx context.Context, db *sqlx.DB, change func(*sqlx.Tx) error) error {
	tx, err := db.BeginTxx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return d.Explain(err)
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already; err is the cause either way
		return d.Explain(err)
	}
	return d.Explain(tx.Commit())
}

// Exec runs one statement that must survive a power cut.
func (d *DB) Exec(ctx context.Context, query string, args ...any) error {
	_, err := d.Synced.ExecContext(context.WithoutCancel(ctx), query, args...)
	return d.Explain(err)
}

func (d *DB) Get(ctx context.Context, row any, query string, args ...any) error {
	return d.Explain(d.Reader.GetContext(context.WithoutCancel(ctx), row, query, args...))
}

func (d *DB) List(ctx context.Context, rows any, query string, args ...any) error {
	return d.Explain(d.Reader.SelectContext(context.WithoutCancel(ctx), rows, query, args...))
}

// Explain adds the file's name and the remedy to SQLite's errors.
func (d *DB) Explain(err error) error {
	damaged := err == ErrDamaged //nolint:errorlint // a wrapped error is explained already, or is not about the state
	switch code := sqliteerr.Code(err); {
	case !sqliteerr.IsBare(err) && !damaged:
		return err
	case code == sqliteerr.NotADB:
		return fmt.Errorf("%w: %s is damaged or is not an odysync state (%w): check --state, or restore a backup", ErrUnusable, d.Path, err)
	case code == sqliteerr.Corrupt, damaged:
		return fmt.Errorf("the state %s is damaged (%w): restore a backup", d.Path, err)
	case code == sqliteerr.Full, code == sqliteerr.IO:
		return fmt.Errorf("the state %s: %w: check that its disk is sound and has free space, then run again", d.Path, err)
	case code == sqliteerr.Busy:
		return fmt.Errorf("%w: %s: %w: run again later", ErrInUse, d.Path, err)
	}
	return fmt.Errorf("the state %s: %w", d.Path, err)
}

// Connect opens a state file that exists, with the usual driver options and then these.
func Connect(path, options string) *sqlx.DB {
	return ConnectWith(path, "mode=rw&_busy_timeout=30000&_foreign_keys=on&_stmt_cache_size=32&"+options)
}

// ConnectWith opens the file at an absolute path with exactly these driver options.
func ConnectWith(path, options string) *sqlx.DB {
	return sqlx.MustOpen("sqlite3", osfile.URL(path)+"?"+options) // fails only for an unregistered driver
}
