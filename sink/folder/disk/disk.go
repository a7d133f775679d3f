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
	"syscall"

	"odysync/sink"
	"odysync/sink/folder"
)

const (
	latest = "latest"
	// One draft at the top is enough under the lock, and a killed run's is overwritten by the next.
	topDraft = ".partial"
)

// Store is a folder.Store: the path of a folder that need not exist yet.
type Store string

func (s Store) path(name string) string { return filepath.Join(string(s), filepath.FromSlash(name)) }

// Check implements folder.Store.
func (s Store) Check() error {
	// A copy of the folder may have turned the link into a folder.
	if info, err := os.Lstat(s.path(latest)); err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return sink.Refuse("%s is not the link that odysync keeps there: move it away, or choose another folder", s.path(latest))
	}
	return nil
}

// Lock implements folder.Store. The lock is on the folder itself, and dies with its process.
func (s Store) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, explain(err)
	}
	dir, err := os.Open(string(s))
	if err != nil {
		return nil, explain(err)
	}
	// Some network file systems cannot lock a folder; the state's own lock still holds there.
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(sink.ErrOvertaken, dir.Close())
	}
	return func() { _ = dir.Close() }, nil
}

// Read implements folder.Store.
func (s Store) Read(_ context.Context, name string) ([]byte, error) {
	data, err := os.ReadFile(s.path(name))
	return data, explain(err)
}

// List implements folder.Store.
func (s Store) List(context.Context) (names []string, err error) {
	entries, err := os.ReadDir(string(s))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, explain(err)
}

// Put implements folder.Store.
func (s Store) Put(_ context.Context, name string, fill func(io.Writer) error) error {
	path, draft := s.path(name), s.path(topDraft)
	if filepath.Dir(name) != "." {
		draft = filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return explain(err)
	}
	_ = os.Remove(draft) // the next line reports any trouble
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return explain(err)
	}
	if err = fill(&eagerFile{file: file}); err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return explain(err)
	}
	return explain(os.Rename(draft, path))
}

// Commit implements folder.Store. Under the lock, the manifest cannot have changed.
func (s Store) Commit(ctx context.Context, run string, _, manifest []byte) error {
	if err := cmp.Or(s.syncFolder(run), s.syncFolder(".")); err != nil {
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
	if err = os.Symlink(run, s.path(topDraft)); err == nil {
		err = os.Rename(s.path(topDraft), s.path(latest))
	} else if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM) {
		err = nil
	}
	return cmp.Or(explain(err), s.syncFolder("."))
}

// Remove implements folder.Store.
func (s Store) Remove(_ context.Context, name string) error {
	return explain(os.RemoveAll(s.path(name)))
}

func (s Store) syncFolder(name string) error {
	dir, err := os.Open(s.path(name))
	if err != nil {
		return explain(err)
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) { // which means that there is nothing to sync
		return explain(err)
	}
	return nil
}

func explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w: free some space; --keep and --compress save it", err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%w: choose a folder that this user can write to", err)
	}
	return err
}

// eagerFile sends data to the disk as it comes, so that the last sync has little left to do.
type eagerFile struct {
	file          *os.File
	written, sent int64
}

func (f *eagerFile) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	if f.written += int64(n); f.written-f.sent >= 4<<20 {
		startWriteback(f.file, f.sent, f.written-f.sent)
		f.sent = f.written
	}
	return n, err
}
