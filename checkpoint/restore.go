package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"odysync/checkpoint/internal/statedb"
	"odysync/internal/osfile"
	"odysync/internal/sqliteerr"
)

// Restore restores the state at path from a backup. A state that is there already
// is kept under the name returned; if it is sound, only replace lets it be replaced.
func Restore(ctx context.Context, backup, path string, replace bool) (kept string, err error) {
	if _, err := identifyBackup(backup); err != nil {
		return "", fmt.Errorf("%w: %w: name a file that `odysync backup` wrote", ErrUnusable, err)
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", fmt.Errorf("create the state's folder: %w", err)
	}
	folder, err := newTempDir(path)
	if err != nil {
		return "", fmt.Errorf("write beside the state: %w", err)
	}
	defer os.RemoveAll(folder)
	staged := filepath.Join(folder, filepath.Base(backup))
	if err := stage(ctx, backup, staged); err != nil {
		return "", fmt.Errorf("the backup %s cannot be restored: %w", backup, err)
	}

	kept = path + ".replaced-" + time.Now().UTC().Format("20060102T150405.000Z")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", swap(staged, path, kept)
	}
	return kept, (&State{db: &statedb.DB{Path: path}}).overwrite(ctx, staged, kept, replace)
}

// stage copies a backup, brings it up to this release's format and checks it.
func stage(ctx context.Context, backup, staged string) error {
	from, err := os.Open(backup)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(staged, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Sync(), to.Close()); err != nil {
		return err
	}
	s, err := OpenExisting(ctx, staged)
	if err != nil {
		return err
	}
	return errors.Join(s.Verify(ctx), s.Close())
}

// overwrite replaces a state under SQLite's exclusive lock, which cannot be
// had while any other process has the file open, even an idle one.
func (s *State) overwrite(ctx context.Context, staged, kept string, replace bool) error {
	s.db.Reader = statedb.ConnectWith(s.db.Path, "mode=rw&_busy_timeout=1000&_locking_mode=EXCLUSIVE&_synchronous=FULL")
	s.db.Reader.SetMaxOpenConns(1)
	defer s.db.Reader.Close()
	_, err := s.db.Reader.Exec(`BEGIN EXCLUSIVE; COMMIT`)
	if err == nil {
		if _, err := s.formatVersion(ctx, math.MaxInt); err != nil && !isDamage(err) {
			return err
		}
		err = s.Verify(ctx)
	}
	switch {
	case isDamage(err):
		// SQLite cannot be trusted to copy it. It is closed first, while the names of its side files are still its own.
		_ = s.db.Reader.Close()
		return swap(staged, s.db.Path, kept)
	case err != nil:
		return s.db.Explain(err)
	case !replace:
		return fmt.Errorf("%w: the state %s is sound, and may hold calls and submissions that the backup lacks: add --replace to go back all the same", ErrWouldOverwrite, s.db.Path)
	}
	if err := s.writeCopy(ctx, s.db.Reader, kept); err != nil {
		return err
	}
	source := statedb.Connect(staged, "")
	defer source.Close()
	return s.db.Explain(copyPages(ctx, s.db.Reader, source))
}

func isDamage(err error) bool {
	code := sqliteerr.Code(err)
	return code == sqliteerr.Corrupt || code == sqliteerr.NotADB || errors.Is(err, statedb.ErrDamaged)
}

// swap moves what is at path aside, side files included, and puts staged there.
func swap(staged, path, kept string) error {
	// Root restores for a service's user, who must still be able to open the state.
	osfile.CopyOwner(staged, filepath.Dir(path))
	osfile.CopyOwner(staged, path)
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := osfile.Rename(path+suffix, kept+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := osfile.Rename(staged, path); err != nil {
		return err
	}
	return osfile.SyncDir(filepath.Dir(path))
}
