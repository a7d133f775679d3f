package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"odysync/checkpoint/files"
	"odysync/checkpoint/internal/statedb"
	"odysync/internal/osfile"
	"odysync/internal/sqliteerr"
)

// Restore restores the state at path from a backup. A state that is there already
// is kept under the name returned; if it is sound, only replace lets it be replaced,
// and only by a backup that is sound too.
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
		return "", fmt.Errorf("create the state's folder: %w: %s", err, pathRemedy)
	}
	folder, err := newTempDir(path)
	if err != nil {
		return "", fmt.Errorf("write beside the state: %w: %s", err, pathRemedy)
	}
	defer func() { _ = osfile.RemoveAll(folder) }() // the next one removes what is left
	staged := filepath.Join(folder, filepath.Base(backup))
	err = stage(ctx, backup, staged)
	damage, damaged := errors.AsType[*DamageError](err)
	if err != nil && !damaged {
		return "", fmt.Errorf("the backup %s cannot be restored: %w: choose another backup", backup, err)
	}
	r := restoration{
		staged: staged, path: path, kept: path + ".replaced-" + time.Now().UTC().Format("20060102T150405.000Z"),
		media: &fileCopy{from: files.Beside(backup), to: files.Beside(path)},
	}
	var notice error
	if damaged {
		damage.Path = path
		notice = fmt.Errorf("%w: %w", ErrIncompleteCopy, damage)
		r.refusal = fmt.Errorf("%w: the state %s is undamaged, and the backup %s is damaged: choose another backup", ErrWouldOverwrite, path, backup)
	} else if !replace {
		r.refusal = fmt.Errorf("%w: the state %s is undamaged, and may know of calls, texts and checks that the backup lacks: add --replace to go back all the same", ErrWouldOverwrite, path)
	}

	// Root restores for a service's user, who must still be able to open the state.
	osfile.CopyOwner(staged, filepath.Dir(path))
	osfile.CopyOwner(staged, path)
	if _, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		err = r.swap(ctx)
	} else {
		kept, err = r.kept, r.overwrite(ctx)
	}
	if err != nil {
		return "", err
	}
	return kept, errors.Join(notice, r.media.shortfall())
}

// restoration puts a checked copy of a backup in the state's place. It copies the media
// files only once it is sure to go ahead, and before the state that names them.
type restoration struct {
	staged, path string
	kept         string // the name for what was at path
	media        *fileCopy
	refusal      error // if not nil, why a sound state must stay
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
	err = s.Verify(ctx)
	return cmp.Or(s.Close(), err)
}

// overwrite replaces a state under SQLite's exclusive lock, which cannot be
// had while any other process has the file open, even an idle one.
func (r restoration) overwrite(ctx context.Context) error {
	s := &State{db: &statedb.DB{Path: r.path}}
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
		return r.swap(ctx)
	case err != nil:
		return s.db.Explain(err)
	case r.refusal != nil:
		return r.refusal
	}
	if _, err := r.media.run(ctx, r.staged); err != nil {
		return err
	}
	temp := r.staged + ".kept"
	if err := s.copyTo(ctx, s.db.Reader, temp); err != nil {
		return err
	}
	if err := putInPlace(temp, r.kept); err != nil {
		return err
	}
	source := statedb.Connect(r.staged, "")
	defer source.Close()
	return s.db.Explain(copyPages(ctx, s.db.Reader, source))
}

func isDamage(err error) bool {
	code := sqliteerr.Code(err)
	return code == sqliteerr.Corrupt || code == sqliteerr.NotADB || errors.Is(err, statedb.ErrDamaged)
}

// swap moves what is at the path aside, side files included, and puts the copy there.
func (r restoration) swap(ctx context.Context) error {
	if _, err := r.media.run(ctx, r.staged); err != nil {
		return err
	}
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := osfile.Rename(r.path+suffix, r.kept+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := osfile.Rename(r.staged, r.path); err != nil {
		return err
	}
	return osfile.SyncDir(filepath.Dir(r.path))
}
