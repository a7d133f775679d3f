// Package files keeps the downloaded files, in a folder beside the state. Each
// is named by its SHA-256 and an extension, so it is kept once and never changes.
//
// Its rule: a file gets its name only once it is whole and on disk, and the
// state names a file only after that.
package files

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"odysync/internal/osfile"
)

// Suffix turns the path of a state, or of a backup, into that of its folder.
const Suffix = ".media"

// ErrDamaged means that a file's bytes no longer match its name.
var ErrDamaged = errors.New("it does not match its checksum")

var fileName = regexp.MustCompile(`^[0-9a-f]{64}\.[0-9a-z]+$`)

// IsName reports whether a name is one that this package gives.
func IsName(name string) bool { return fileName.MatchString(name) }

// SHA256Of is the checksum that a name stands for.
func SHA256Of(name string) string {
	sum, _, _ := strings.Cut(name, ".")
	return sum
}

// Folder is the path of a folder of files, which need not exist yet.
type Folder string

// Beside is the folder of the state, or backup, at a path.
func Beside(path string) Folder { return Folder(path + Suffix) }

// Path is where a file is, or would be.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Names is the set of files in the folder.
func (f Folder) Names() (map[string]bool, error) {
	entries, err := f.entries()
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if IsName(entry.Name()) {
			names[entry.Name()] = true
		}
	}
	return names, err
}

func (f Folder) entries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Copy writes a file to w, and checks it on the way. If the error is ErrDamaged, w must
// be thrown away. The file is then set aside, so that the next fetch downloads it again.
func (f Folder) Copy(w io.Writer, name string) error {
	file, err := os.Open(f.Path(name))
	if err != nil {
		return err
	}
	digest := sha256.New()
	_, err = io.Copy(io.MultiWriter(w, digest), file)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != SHA256Of(name) {
		_ = osfile.Rename(f.Path(name), f.Path(name+".damaged")) // the volume may be read-only
		return fmt.Errorf("%s is damaged: %w", f.Path(name), ErrDamaged)
	}
	return nil
}

// Prune removes every file that is not to be kept, with any that were begun or
// set aside. The caller holds the fetch lock, unless the folder is a backup's.
func (f Folder) Prune(keep func(name string) bool) error {
	entries, err := f.entries()
	if err != nil || len(entries) == 0 {
		return err
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".damaged")
		if isPartial(name) || IsName(name) && !keep(name) {
			if err := os.Remove(f.Path(entry.Name())); err != nil {
				return err
			}
		}
	}
	return osfile.SyncDir(string(f))
}

// A file that is being written has a name of this kind, as has one that osfile.Write has begun.
const partialPattern = ".download.partial-"

func isPartial(name string) bool {
	return strings.HasPrefix(name, ".") && strings.Contains(name, ".partial-")
}
