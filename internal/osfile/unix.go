//go:build unix

package osfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Rename moves a closed file, replacing any file at to. The new name is on disk after SyncDir.
func Rename(from, to string) error { return os.Rename(from, to) }

// RemoveAll removes a file, or a folder and all in it. It is no error if there is none.
func RemoveAll(path string) error { return os.RemoveAll(path) }

// SyncDir puts the names in a folder on disk.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, unix.EINVAL) { // which means that there is nothing to sync
		return err
	}
	return nil
}

// LockDir locks a folder until unlock is called or the process ends, or returns
// ErrLocked. On a network file system that cannot lock a folder, it does nothing.
func LockDir(path string) (unlock func(), err error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = dir.Close() }
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		unlock()
		return nil, ErrLocked
	}
	return unlock, nil
}

// LinkDir makes link lead to the folder named sibling beside it, in place of any
// earlier link. On a volume without links, the error matches errors.ErrUnsupported.
func LinkDir(sibling, link string) error {
	temp := filepath.Join(filepath.Dir(link), "."+filepath.Base(link)+".partial")
	_ = os.Remove(temp) // left by a killed process, if it is there at all
	switch err := os.Symlink(sibling, temp); {
	case errors.Is(err, unix.EPERM): // Linux's answer on FAT
		return errors.ErrUnsupported
	case err != nil:
		return err
	}
	return os.Rename(temp, link)
}

// CheckWritable returns an error unless this user may write to a file, or create files in a folder.
func CheckWritable(path string) error { return unix.Access(path, unix.W_OK) }

// CopyOwner gives path the owner of model, if this is root and model exists. It
// keeps what root writes on behalf of a service usable by that service.
func CopyOwner(path, model string) {
	if info, err := os.Stat(model); err == nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		_ = os.Chown(path, int(owner.Uid), int(owner.Gid)) // some volumes have no owners
	}
}

// IsFull reports whether err means that a volume or a quota has no room left.
func IsFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// IsUnwritable reports whether err means that this user cannot write at a path.
func IsUnwritable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) || errors.Is(err, unix.ENOTDIR)
}

// EnableEscapeCodes makes a terminal obey ANSI escape codes, and reports whether it will.
func EnableEscapeCodes(*os.File) bool { return true }
