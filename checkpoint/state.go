// Package checkpoint owns the state file: the mirror of the workspace, each
// stream's cursor, the runs, and the ledger of submissions. All SQL on that
// file is here.
//
// Its rule: records and the progress they stand for commit in one transaction,
// so a crash can lose work but never leaves a cursor ahead of its data.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/jmoiron/sqlx"
	"github.com/mattn/go-sqlite3"
)

var (
	// ErrUnusable means that the path holds no state that this release can use.
	ErrUnusable = errors.New("unusable state file")
	// ErrInUse means that another process is doing the same kind of work.
	ErrInUse = errors.New("the state is in use")

	errDamaged = errors.New("a block of records fails its checksum")
)

// State is an open state file. It is safe for concurrent use.
type State struct {
	id, path string

	// Blocks are read once and in order, so a larger cache would only cost memory.
	reader *sqlx.DB
	// A power cut may undo the writer's last commits, which only costs a refetch.
	writer *sqlx.DB
	// Commits on synced are on disk when they return, and what they delete is zeroed.
	synced *sqlx.DB
}

// Open opens the state at path, creating it if there is none.
func Open(ctx context.Context, path string) (*State, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("create the state's folder: %w", err)
	}
	// SQLite would create it readable by all; its side files copy this mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create the state: %w", err)
	}
	return open(ctx, path)
}

// OpenExisting is Open for commands that have nothing to do without a state.
// If there is none, the error matches both ErrUnusable and fs.ErrNotExist.
func OpenExisting(ctx context.Context, path string) (*State, error) {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return nil, fmt.Errorf("%w: %s is empty%.0w: check --state, or restore a backup", ErrUnusable, path, fs.ErrNotExist)
	}
	return open(ctx, path)
}

func open(ctx context.Context, given string) (*State, error) {
	// Every spelling of the path must lead to the same locks.
	path, err := filepath.Abs(given)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%.0w%.0wthere is no state at %s: check --state, or run `odysync fetch` first", ErrUnusable, err, given)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w: check --state", ErrUnusable, err)
	}
	s := &State{
		path:   path,
		reader: connect(path, "_query_only=on&_cache_size=-256"),
		writer: connect(path, "_txlock=immediate&_synchronous=NORMAL&_cache_size=-1024"),
		synced: connect(path, "_txlock=immediate&_synchronous=FULL&_secure_delete=on"),
	}
	s.writer.SetMaxOpenConns(1)
	s.synced.SetMaxOpenConns(1)
	if err = s.migrate(ctx); err == nil {
		err = s.get(ctx, &s.id, `SELECT id FROM state`)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(path, options string) *sqlx.DB {
	return connectWith(path, "mode=rw&_busy_timeout=30000&_foreign_keys=on&_stmt_cache_size=32&"+options)
}

func connectWith(path, options string) *sqlx.DB {
	source := url.URL{Scheme: "file", Path: path, RawQuery: options}
	return sqlx.MustOpen("sqlite3", source.String()) // fails only for an unregistered driver
}

// ID tells this state from every other. A backup shares it.
func (s *State) ID() string { return s.id }

// Path is the state file's full path.
func (s *State) Path() string { return s.path }

// Close flushes the state to disk and closes it.
func (s *State) Close() error {
	return errors.Join(s.reader.Close(), s.explain(s.synced.Close()), s.explain(s.writer.Close()))
}

// transact runs change in one transaction on db. It ignores cancellation:
// transactions are short, and what is in hand at a signal is worth keeping.
func (s *State) transact(ctx context.Context, db *sqlx.DB, change func(*sqlx.Tx) error) error {
	tx, err := db.BeginTxx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return s.explain(err)
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already; err is the cause either way
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

// exec runs one statement that must survive a power cut.
func (s *State) exec(ctx context.Context, query string, args ...any) error {
	_, err := s.synced.ExecContext(context.WithoutCancel(ctx), query, args...)
	return s.explain(err)
}

func (s *State) get(ctx context.Context, row any, query string, args ...any) error {
	return s.explain(s.reader.GetContext(context.WithoutCancel(ctx), row, query, args...))
}

func (s *State) list(ctx context.Context, rows any, query string, args ...any) error {
	return s.explain(s.reader.SelectContext(context.WithoutCancel(ctx), rows, query, args...))
}

// explain adds the file's name and the remedy to SQLite's errors.
func (s *State) explain(err error) error {
	failure, ours := err.(sqlite3.Error) //nolint:errorlint // a wrapped one is explained already, or is not about the state
	damaged := err == errDamaged         //nolint:errorlint // likewise
	switch {
	case !ours && !damaged:
		return err
	case failure.Code == sqlite3.ErrNotADB:
		return fmt.Errorf("%w: %s is damaged or is not an odysync state (%w): check --state, or restore a backup", ErrUnusable, s.path, err)
	case failure.Code == sqlite3.ErrCorrupt, damaged:
		return fmt.Errorf("the state %s is damaged (%w): restore a backup", s.path, err)
	case failure.Code == sqlite3.ErrFull, failure.Code == sqlite3.ErrIoErr:
		return fmt.Errorf("the state %s: %w: check that its disk is sound and has free space, then run again", s.path, err)
	case failure.Code == sqlite3.ErrBusy:
		return fmt.Errorf("%w: %s: %w: run again later", ErrInUse, s.path, err)
	}
	return fmt.Errorf("the state %s: %w", s.path, err)
}
