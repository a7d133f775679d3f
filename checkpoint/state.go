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
	"os"
	"path/filepath"

	"odysync/checkpoint/internal/statedb"
	"odysync/checkpoint/ledger"
	"odysync/checkpoint/records"
)

var (
	// ErrUnusable means that the path holds no state that this release can use.
	ErrUnusable = statedb.ErrUnusable
	// ErrInUse means that another process is doing the same kind of work.
	ErrInUse = statedb.ErrInUse
)

// State is an open state file. It is safe for concurrent use.
type State struct {
	id      string
	db      *statedb.DB
	records *records.Store
	// pending names the migrations that a read-only state lacks.
	pending []string
}

const pathRemedy = "give --state the name of a file, in a folder that this user can write to"

// Open opens the state at path, creating it if there is none.
func Open(ctx context.Context, path string) (*State, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("create the state's folder: %w: %s", err, pathRemedy)
	}
	// SQLite would create it readable by all; its side files copy this mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create the state: %w: %s", err, pathRemedy)
	}
	return open(ctx, path, readWrite)
}

// OpenExisting is Open for commands that have nothing to do without a state.
// If there is none, the error matches both ErrUnusable and fs.ErrNotExist.
func OpenExisting(ctx context.Context, path string) (*State, error) {
	return openExisting(ctx, path, readWrite)
}

// OpenReadOnly is OpenExisting for commands that only look. A state of an
// earlier release is not migrated, so that release can still open it.
func OpenReadOnly(ctx context.Context, path string) (*State, error) {
	return openExisting(ctx, path, readOnly)
}

type access int

const (
	readWrite access = iota
	readOnly
)

// noStateError says that there is no state at a path.
type noStateError string

func (e noStateError) Error() string { return string(e) }
func (noStateError) Unwrap() []error { return []error{ErrUnusable, fs.ErrNotExist} }

func emptyState(path string) error {
	return noStateError(fmt.Sprintf("%v: %s is empty: check --state, or restore a backup", ErrUnusable, path))
}

func openExisting(ctx context.Context, path string, mode access) (*State, error) {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return nil, emptyState(path)
	}
	return open(ctx, path, mode)
}

func open(ctx context.Context, given string, mode access) (*State, error) {
	// Every spelling of the path must lead to the same locks.
	path, err := filepath.Abs(given)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noStateError("there is no state at " + given + ": check --state, or run `odysync fetch` first")
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w: check --state", ErrUnusable, err)
	}
	db := statedb.Open(path)
	s := &State{db: db, records: records.In(db)}
	if mode == readOnly {
		err = s.keepFormat(ctx)
	} else {
		err = s.migrate(ctx)
	}
	if err == nil {
		err = s.db.Get(ctx, &s.id, `SELECT id FROM state`)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.resumeErasures(ctx, mode)
	return s, nil
}

// ID tells this state from every other. A backup shares it.
func (s *State) ID() string { return s.id }

// Path is the state file's full path.
func (s *State) Path() string { return s.db.Path }

// Close flushes the state to disk and closes it.
func (s *State) Close() error {
	return s.db.Close()
}

// Ledger is the record of what has been submitted.
func (s *State) Ledger() *ledger.Store { return ledger.In(s.db) }
