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

// Save stores all that content gives. Its name is on disk after Sync.
func (w *Writer) Save(content io.Reader, extension string) (Saved, error) {
	saved, err := w.save(content, extension)
	if osfile.IsFull(err) {
		err = ErrDiskLow
	}
	return saved, err
}

func (w *Writer) save(content io.Reader, extension string) (Saved, error) {
	if err := os.MkdirAll(string(w.folder), 0o700); err != nil {
		return Saved{}, err
	}
	temp, err := os.CreateTemp(string(w.folder), partialPattern)
	if err != nil {
		return Saved{}, err
	}
	defer os.Remove(temp.Name())
	digest := sha256.New()
	size, err := io.Copy(&roomWatcher{writer: w, to: io.MultiWriter(temp, digest)}, content)
	if err == nil {
		err = temp.Sync()
	}
	if err = cmp.Or(err, temp.Close()); err != nil {
		return Saved{}, err
	}

	sum := hex.EncodeToString(digest.Sum(nil))
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.names[sum] == "" {
		if err := osfile.Rename(temp.Name(), w.folder.Path(sum+extension)); err != nil {
			return Saved{}, err
		}
		w.names[sum] = sum + extension
	}
	return Saved{Name: w.names[sum], Bytes: size}, nil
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
