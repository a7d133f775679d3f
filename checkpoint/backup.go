package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odysync/checkpoint/internal/statedb"
	"odysync/record"

	"github.com/google/renameio/v2"
	"github.com/jmoiron/sqlx"
	"github.com/mattn/go-sqlite3"
)

// ErrPrecious means that a backup or restore would have replaced a file that may hold more than its replacement.
var ErrPrecious = errors.New("nothing was replaced")

// Backup writes a checked copy of the state as of one moment, whatever runs
// meanwhile. The only file it replaces is an earlier backup of this same state:
// after a lost volume, a scheduled backup must not bury the one that matters.
func (s *State) Backup(ctx context.Context, path string) error {
	if err := s.mayReplace(ctx, path); err != nil {
		return err
	}
	drafts, err := newDrafts(path)
	if err != nil {
		return fmt.Errorf("create the backup: %w: check that its folder exists and is writable", err)
	}
	defer os.RemoveAll(drafts)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(drafts), renameio.WithPermissions(0o600))
	if err != nil {
		return fmt.Errorf("create the backup: %w", err)
	}
	defer func() { _ = file.Cleanup() }()

	source := statedb.Connect(s.db.Path, "")
	defer source.Close()
	if err := s.copyTo(ctx, source, file.Name()); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	return syncFile(filepath.Dir(path))
}

// newDrafts makes an empty folder beside path, in place of any that a killed backup or restore has left.
func newDrafts(path string) (string, error) {
	folder, prefix := filepath.Dir(path), "."+filepath.Base(path)+".partial-"
	entries, _ := os.ReadDir(folder) // the last line reports any trouble that matters
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
	return os.MkdirTemp(folder, prefix)
}

func (s *State) mayReplace(ctx context.Context, path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var ours Version
	if err := s.db.Get(ctx, &ours, `SELECT version FROM state`); err != nil {
		return err
	}
	var runs []string
	if err := s.db.List(ctx, &runs, `SELECT id FROM runs`); err != nil {
		return err
	}
	old, err := identifyBackup(path)
	switch {
	case err != nil:
	case old.ID != s.id:
		err = fmt.Errorf("%s is a backup of another state", path)
	case old.Version > ours:
		err = fmt.Errorf("%s is newer than the state", path)
	case slices.ContainsFunc(old.lastRuns, func(run string) bool { return !slices.Contains(runs, run) }):
		err = fmt.Errorf("%s holds runs that the state knows nothing of, as after restoring an older backup", path)
	default:
		return nil
	}
	return fmt.Errorf("%w: %w: choose another name, or move that file away", ErrPrecious, err)
}

// lineage tells which state a backup is of, and how far that had come.
type lineage struct {
	ID      string
	Version Version
	// lastRuns has each command's newest run. Fetches are left out, since a day can have more of them than a state keeps.
	lastRuns []string
}

// identifyBackup reads a file without locking it or leaving anything beside it.
func identifyBackup(path string) (l lineage, err error) {
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return l, err
	}
	if _, err := os.Stat(resolved + "-wal"); err == nil {
		return l, fmt.Errorf("%s has a -wal file beside it, so it is a state in use and not a backup", path)
	}
	db := statedb.ConnectWith(resolved, "mode=ro&immutable=1")
	defer db.Close()
	err = db.Get(&l, `SELECT id, version FROM state, pragma_application_id WHERE application_id = ?`, applicationID)
	if err == nil {
		err = db.Select(&l.lastRuns, `SELECT max(id) FROM runs WHERE command != 'fetch' GROUP BY command`)
	}
	if err != nil {
		return l, fmt.Errorf("%s is damaged or is not an odysync backup (%w)", path, err)
	}
	return l, nil
}

// copyTo fills an empty file from source, a connection to s, and checks the result.
func (s *State) copyTo(ctx context.Context, source *sqlx.DB, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if _, err := source.ExecContext(ctx, `VACUUM INTO ?`, path); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return fmt.Errorf("copy to %s: %w", filepath.Dir(path), s.db.Explain(err))
	}
	// In WAL mode, the copy also serves as a state just as it is. Damage in it came from s, so errors name s.
	copied := &State{db: &statedb.DB{Path: s.db.Path, Reader: statedb.Connect(path, "_journal_mode=WAL")}}
	return errors.Join(copied.Verify(ctx), copied.db.Reader.Close())
}

// Verify reads the whole state, and checks SQLite's structures and every block's checksum.
func (s *State) Verify(ctx context.Context) error {
	tx, err := s.db.Reader.BeginTxx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return s.db.Explain(err)
	}
	defer tx.Rollback()
	var finding string
	switch err := tx.GetContext(ctx, &finding, `PRAGMA integrity_check(1)`); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return s.db.Explain(err)
	case finding != "ok":
		return s.db.Explain(sqlite3.Error{Code: sqlite3.ErrCorrupt})
	}
	snap := Snapshot{state: s, tx: tx}
	for _, stream := range record.StreamNames() {
		err := snap.eachBlock(ctx, stream, 0, func(r *blockReader, block int64) error {
			return r.records(block, func(int, *entry) bool { return false }, nil)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
