package osfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/windows"
)

// openFileWait is how long Rename waits for a virus scanner, an indexer or a reader to close a file.
const openFileWait = 5 * time.Second

// Rename moves a closed file, replacing any file at to.
func Rename(from, to string) error {
	for deadline := time.Now().Add(openFileWait); ; time.Sleep(50 * time.Millisecond) {
		err := os.Rename(from, to)
		// Windows neither moves nor replaces a file that is open.
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w: close any program that has the file open", err)
		}
	}
}

// RemoveAll removes a file, or a folder and all in it. It is no error if there is none.
// It goes by names, since os.RemoveAll needs a system call that Wine 8 lacks.
func RemoveAll(path string) error {
	var paths []string
	err := filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error { // follows no link or junction
		paths = append(paths, path)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) && len(paths) == 1 {
		return nil
	}
	for _, path := range slices.Backward(paths) {
		err = cmp.Or(err, os.Remove(path))
	}
	return err
}

// SyncDir puts the names in a folder on disk, where the volume can flush a folder.
func SyncDir(path string) error {
	dir, err := openDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err == nil {
		_ = windows.FlushFileBuffers(dir)
		_ = windows.CloseHandle(dir)
	}
	return nil
}

// LockDir locks a folder until unlock is called or the process ends, or returns ErrLocked.
// Windows locks no folders, so the lock is a file in it that is not shared, and goes when it is closed.
func LockDir(path string) (unlock func(), err error) {
	lock, err := open(filepath.Join(path, ".lock"), 0, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, ErrLocked
	} else if err != nil {
		return nil, err
	}
	return func() { _ = windows.CloseHandle(lock) }, nil
}

// CheckWritable returns an error unless this user may write to a file, or create files in a folder.
// Access lists decide that, so the way to know is to try.
func CheckWritable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return file.Close()
	}
	probe, err := os.CreateTemp(path, ".probe-")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// CopyOwner does nothing: on Windows a new file takes its access list from its folder.
func CopyOwner(path, model string) {}

// IsFull reports whether err means that a volume or a quota has no room left.
func IsFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) ||
		errors.Is(err, windows.ERROR_DISK_QUOTA_EXCEEDED)
}

// IsUnwritable reports whether err means that this user cannot write at a path.
func IsUnwritable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, windows.ERROR_WRITE_PROTECT)
}

// VolumeOf describes the volume of a folder that exists.
func VolumeOf(dir string) (volume Volume, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return volume, err
	}
	name, err := windows.UTF16PtrFromString(dir + `\`) // a share's name must end in a backslash
	if err != nil {
		return volume, err
	}
	if err := windows.GetDiskFreeSpaceEx(name, &volume.Free, nil, nil); err != nil {
		return volume, &fs.PathError{Op: "GetDiskFreeSpaceEx", Path: dir, Err: err}
	}
	switch root := filepath.VolumeName(dir) + `\`; windows.GetDriveType(windows.StringToUTF16Ptr(root)) {
	case windows.DRIVE_REMOTE:
		volume.Remote = "a network drive"
	case windows.DRIVE_RAMDISK:
		volume.Temporary = "a RAM disk"
	}
	return volume, nil
}

// openDir opens a folder for writing.
func openDir(path string) (windows.Handle, error) {
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return open(path, shared, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS)
}

func open(path string, share, disposition, flags uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, share, nil, disposition, flags, 0)
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return handle, nil
}
