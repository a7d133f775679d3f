package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/files"
	"odysync/checkpoint/internal/statedb"
	"odysync/internal/osfile"
)

var (
	// ErrWouldOverwrite means that a backup or restore would have replaced a file that may hold more than its replacement.
	ErrWouldOverwrite = errors.New("nothing was replaced")
	// ErrIncompleteCopy means that a backup or restore is done, but for some records or files that were damaged or missing.
	ErrIncompleteCopy = errors.New("the copy is not complete")
)

// readUnlocked opens a database that nothing writes to, without locking it or leaving anything beside it.
const readUnlocked = "mode=ro&immutable=1"

// Backup writes a checked copy of the state as of one moment, whatever runs
// meanwhile, and its media files in a folder beside that.
//
// The only file it replaces is an earlier backup of this same state:
// after a lost volume, a scheduled backup must not overwrite the one that matters.
//
// A state with a damaged stream is still copied, for the sake of the rest, but
// beside an earlier backup: that may hold the only sound copy of those records.
func (s *State) Backup(ctx context.Context, path string) error {
	if err := s.mayReplace(ctx, path); err != nil {
		return err
	}
	dir, err := newTempDir(path)
	if err != nil {
		return fmt.Errorf("create the backup: %w: check that its folder exists and is writable", err)
	}
	defer func() { _ = osfile.RemoveAll(dir) }() // the next one removes what is left
	source := statedb.Connect(s.db.Path, "")
	defer source.Close()
	temp := filepath.Join(dir, "copy")
	err = s.copyTo(ctx, source, temp)
	damage, damaged := errors.AsType[*DamageError](err)
	if err != nil && !damaged {
		return err
	}
	var notice error
	if damaged {
		var earlier string
		if _, err := os.Stat(path); err == nil {
			earlier = fmt.Sprintf(", and left %s as it was: keep that file, which may hold the damaged records", path)
			path += ".damaged"
		}
		if err := s.mayReplace(ctx, path); err != nil {
			return err
		}
		notice = fmt.Errorf("%w: wrote %s%s; %w", ErrIncompleteCopy, path, earlier, damage)
	}

	// The files go first, so that a backup never names one that it lacks.
	media := &fileCopy{from: s.Files(), to: files.Beside(path), linkFrom: s.otherBackups(path)}
	index, err := media.run(ctx, temp)
	if err != nil {
		return err
	}
	if err := dropErasedFiles(ctx, path, index); err != nil {
		return err
	}
	if err := putInPlace(temp, path); err != nil {
		return err
	}
	return errors.Join(notice, media.shortfall())
}

// putInPlace gives a finished copy its name, once it is on disk.
func putInPlace(temp, path string) error {
	err := osfile.Sync(temp)
	if err == nil {
		err = osfile.Rename(temp, path)
	}
	if err != nil {
		return fmt.Errorf("write the backup: %w: check that its folder is writable and has room", err)
	}
	return osfile.SyncDir(filepath.Dir(path))
}

// newTempDir makes an empty folder beside path, in place of any that a killed backup or restore has left.
func newTempDir(path string) (string, error) {
	folder, prefix := filepath.Dir(path), "."+filepath.Base(path)+".partial-"
	entries, _ := os.ReadDir(folder) // the last line reports any trouble that matters
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = osfile.RemoveAll(filepath.Join(folder, entry.Name()))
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
	return fmt.Errorf("%w: %w: choose another name, or move that file away", ErrWouldOverwrite, err)
}

// backupInfo tells which state a backup is of, and how far that had come.
type backupInfo struct {
	ID      string
	Version Version
	// lastRuns has each command's newest run. Fetches are left out, since a day can have more of them than a state keeps.
	lastRuns []string
}

func identifyBackup(path string) (info backupInfo, err error) {
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return info, err
	}
	if _, err := os.Stat(resolved + "-wal"); err == nil {
		return info, fmt.Errorf("%s has a -wal file beside it, so it is a state in use and not a backup", path)
	}
	db := statedb.ConnectWith(resolved, readUnlocked)
	defer db.Close()
	err = db.Get(&info, `SELECT id, version FROM state, pragma_application_id WHERE application_id = ?`, applicationID)
	if err == nil {
		err = db.Select(&info.lastRuns, `SELECT max(id) FROM runs WHERE command != 'fetch' GROUP BY command`)
	}
	if err != nil {
		return info, fmt.Errorf("%s is damaged or is not an odysync backup (%w)", path, err)
	}
	return info, nil
}

// copyTo creates a file from source, a connection to s, and checks it. After a *DamageError the file is still usable.
func (s *State) copyTo(ctx context.Context, source *sqlx.DB, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// SQLite would create it readable by all.
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	if _, err := source.ExecContext(ctx, `VACUUM INTO ?`, path); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return fmt.Errorf("copy the state to %s: %w", filepath.Dir(path), s.db.Explain(err))
	}
	// Under an exclusive lock SQLite needs no shared memory, which many network and bucket volumes lack.
	db := statedb.Connect(path, "_locking_mode=EXCLUSIVE")
	db.SetMaxOpenConns(1)
	// Damage in the copy came from s, so errors name s.
	err = (&State{db: &statedb.DB{Path: s.db.Path, Reader: db}}).Verify(ctx)
	if _, damaged := errors.AsType[*DamageError](err); err != nil && !damaged {
		return errors.Join(err, db.Close())
	}
	_, modeErr := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`) // so that the copy also serves as a state just as it is
	return cmp.Or(modeErr, db.Close(), err)
}
