// Package disk stores a file destination in a local folder, for its owner only.
//
// Its rule: a file gets its name only once its bytes are on the disk, and a
// manifest only once those names are, so that a power cut tears nothing.
package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"odysync/internal/osfile"
	"odysync/record"
	"odysync/sink"
	"odysync/sink/folder"
)

const (
	latest = "latest"
	// One temporary file at the top is enough under the lock, and a killed run's is overwritten by the next.
	topTemp = ".partial"
)

// usingTopTemp makes the files at the top take turns, since they share topTemp.
var usingTopTemp sync.Mutex

// Store is a folder.Store: the path of a folder that need not exist yet.
type Store string

func (s Store) path(name string) string { return filepath.Join(string(s), filepath.FromSlash(name)) }

// Check implements folder.Store.
func (s Store) Check() error {
	// A copy of the folder may have turned the link into a folder. Go calls a Windows junction irregular.
	if info, err := os.Lstat(s.path(latest)); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return sink.Refuse("%s is not the link that odysync keeps there: move it away, or choose another folder", s.path(latest))
	}
	return nil
}

// Lock implements folder.Store. Where the volume cannot lock a folder, the state's own lock still holds.
func (s Store) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, explain(err)
	}
	unlock, err = osfile.LockDir(string(s))
	if errors.Is(err, osfile.ErrLocked) {
		return nil, sink.ErrOvertaken
	}
	return unlock, explain(err)
}

// Read implements folder.Store.
func (s Store) Read(_ context.Context, name string) ([]byte, error) {
	data, err := os.ReadFile(s.path(name))
	return data, explain(err)
}

// List implements folder.Store.
func (s Store) List(_ context.Context, dir string) (names []string, err error) {
	entries, err := os.ReadDir(s.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, explain(err)
}

// Put implements folder.Store.
func (s Store) Put(_ context.Context, name string, fill func(io.Writer) error) error {
	path, temp := s.path(name), s.path(topTemp)
	if filepath.Dir(name) != "." {
		temp = filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial")
	} else {
		usingTopTemp.Lock()
		defer usingTopTemp.Unlock()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return explain(err)
	}
	_ = os.Remove(temp) // the next line reports any trouble
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return explain(err)
	}
	if err = fill(file); err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return explain(err)
	}
	return explain(osfile.Rename(temp, path))
}

// Commit implements folder.Store. Under the lock, the manifest cannot have changed.
func (s Store) Commit(ctx context.Context, run string, _, manifest []byte) error {
	if err := s.syncFolder(record.MediaFolder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := cmp.Or(s.syncTree(run), s.syncFolder(".")); err != nil {
		return err
	}
	err := s.Put(ctx, folder.ManifestName, func(w io.Writer) error {
		_, err := w.Write(manifest)
		return err
	})
	if err != nil {
		return err
	}
	// Shares and memory sticks have no links, and do without this one.
	if err = osfile.LinkDir(run, s.path(latest)); errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return cmp.Or(explain(err), s.syncFolder("."))
}

// Remove implements folder.Store.
func (s Store) Remove(_ context.Context, name string) error {
	return explain(osfile.RemoveAll(s.path(name)))
}

// RemoveFolder implements folder.Store.
func (s Store) RemoveFolder(ctx context.Context, name string) error { return s.Remove(ctx, name) }

// KeepsRemoved implements folder.Store.
func (Store) KeepsRemoved(context.Context) bool { return false }

func (s Store) syncFolder(name string) error { return explain(osfile.SyncDir(s.path(name))) }

func (s Store) syncTree(name string) error {
	return explain(filepath.WalkDir(s.path(name), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = osfile.SyncDir(path)
		}
		return err
	}))
}

func explain(err error) error {
	switch {
	case osfile.IsFull(err):
		return fmt.Errorf("%w: free some space; --keep and --compress save it", err)
	case osfile.IsUnwritable(err):
		return fmt.Errorf("%w: choose a folder that this user can write to", err)
	}
	return err
}
