// Package osfile has the file operations that differ between Linux, macOS and Windows.
package osfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("locked by another process")

// Write creates or replaces the file at path with what fill writes, with exactly
// the permissions perm. Readers see the old file or all of the new one, and the
// new one is on disk when Write returns.
func Write(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_ = temp.Chmod(perm) // some volumes have no permissions
	if err := cmp.Or(fill(temp), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := Rename(temp.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir)
}

// WriteFile is Write for data that is already in memory.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return Write(path, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Sync puts a closed file's contents on disk.
func Sync(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // Windows flushes only a file that is open for writing
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// URL returns the file: URL of an absolute path, as SQLite and browsers read it.
func URL(path string) string {
	path = filepath.ToSlash(path)
	if !strings.HasPrefix(path, "/") {
		path = "/" + path // a drive letter would be taken for a host
	}
	return (&url.URL{Scheme: "file", Path: path}).String()
}

// Volume describes the file system that a folder is on.
type Volume struct {
	Free uint64 // the bytes that this user may still write
	// Remote names the kind of a network or user-space file system, whose locks cannot be trusted. It is empty for others.
	Remote string
	// Temporary names the kind of a file system that may not outlast a restart. It is empty for others.
	Temporary string
}

// FreeSpace returns the bytes that this user may still write to the volume of a folder that exists.
func FreeSpace(dir string) (uint64, error) {
	volume, err := VolumeOf(dir)
	return volume.Free, err
}
