package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"odysync/internal/osfile"
)

// MaxBytes is the size of the largest file that is saved.
const MaxBytes = 2 << 30

// Why a file was not saved.
var (
	ErrTooLarge = errors.New("it is over 2 GB")
	ErrDiskLow  = errors.New("the disk is nearly full")
)

// Writer adds files to a folder. It is safe for concurrent use, and its user holds the fetch lock.
type Writer struct {
	folder  Folder
	reserve func() uint64

	mu    sync.Mutex
	names map[string]string // by SHA-256
}

// Saved is a file in the folder.
type Saved struct {
	Name  string
	Bytes int64
}

// NewWriter clears away what a killed run had begun. The writer leaves reserve bytes of the disk free.
func (f Folder) NewWriter(reserve func() uint64) (*Writer, error) {
	if err := f.Prune(func(string) bool { return true }); err != nil {
		return nil, err
	}
	names, err := f.Names()
	w := &Writer{folder: f, reserve: reserve, names: make(map[string]string, len(names))}
	for name := range names {
		w.names[SHA256Of(name)] = name
	}
	return w, err
}

// Has reports whether the folder has a file.
func (w *Writer) Has(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return name != "" && w.names[SHA256Of(name)] == name
}

// CheckRoom returns ErrTooLarge or ErrDiskLow if a file of this size cannot be saved.
func (w *Writer) CheckRoom(bytes int64) error {
	if bytes > MaxBytes {
		return ErrTooLarge
	}
	free, err := osfile.FreeSpace(string(w.folder))
	if err != nil {
		free, err = osfile.FreeSpace(filepath.Dir(string(w.folder)))
	}
	if err == nil && free < w.reserve()+uint64(max(bytes, 0)) { // a volume that does not tell may still have room
		return ErrDiskLow
	}
	return nil
}

// Received is a whole file that has no name yet.
type Received struct {
	writer *Writer
	temp   *os.File
	file   Saved
}

// Receive writes all that content gives. Keep must follow: it waits for the disk, so a download can end first.
func (w *Writer) Receive(content io.Reader, extension string) (*Received, error) {
	if err := os.MkdirAll(string(w.folder), 0o700); err != nil {
		return nil, orDiskLow(err)
	}
	temp, err := os.CreateTemp(string(w.folder), partialPattern)
	if err != nil {
		return nil, orDiskLow(err)
	}
	digest := sha256.New()
	size, err := io.Copy(&roomWatcher{writer: w, to: io.MultiWriter(temp, digest)}, content)
	if err != nil {
		return nil, cmp.Or(orDiskLow(err), temp.Close(), os.Remove(temp.Name()))
	}
	return &Received{w, temp, Saved{Name: hex.EncodeToString(digest.Sum(nil)) + extension, Bytes: size}}, nil
}

// Keep puts the file on disk and names it, unless the folder has its bytes already. The name is on disk after Sync.
func (r *Received) Keep() (Saved, error) {
	defer os.Remove(r.temp.Name())
	if err := cmp.Or(r.temp.Sync(), r.temp.Close()); err != nil {
		return Saved{}, orDiskLow(err)
	}
	w, sum := r.writer, SHA256Of(r.file.Name)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.names[sum] == "" {
		if err := osfile.Rename(r.temp.Name(), w.folder.Path(r.file.Name)); err != nil {
			return Saved{}, orDiskLow(err)
		}
		w.names[sum] = r.file.Name
	}
	return Saved{Name: w.names[sum], Bytes: r.file.Bytes}, nil
}

func orDiskLow(err error) error {
	if osfile.IsFull(err) {
		return ErrDiskLow
	}
	return err
}

// Sync puts the names of the files saved so far on disk.
func (w *Writer) Sync() error {
	err := osfile.SyncDir(string(w.folder))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return cmp.Or(err, osfile.SyncDir(filepath.Dir(string(w.folder))))
}

// roomWatcher stops a file whose length was not known, or was not the only one under way.
type roomWatcher struct {
	writer           *Writer
	to               io.Writer
	written, checked int64
}

func (r *roomWatcher) Write(data []byte) (int, error) {
	const checkEvery = 1 << 20
	r.written += int64(len(data))
	if r.written > MaxBytes {
		return 0, ErrTooLarge
	}
	if r.written-r.checked >= checkEvery {
		r.checked = r.written
		if err := r.writer.CheckRoom(0); err != nil {
			return 0, err
		}
	}
	return r.to.Write(data)
}
