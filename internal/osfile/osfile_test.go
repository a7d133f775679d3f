package osfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"odysync/internal/osfile"
)

// tempDir stands in for t.TempDir, which cannot clean up under Wine, and so tests RemoveAll each time.
func tempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "osfile")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		err := errors.Join(osfile.RemoveAll(dir), osfile.RemoveAll(dir))
		if _, statErr := os.Stat(dir); err != nil || statErr == nil {
			t.Errorf("RemoveAll returned %v, and Stat %v", err, statErr)
		}
	})
	return dir
}

func TestWriteReplacesAFileWholeOrNotAtAll(t *testing.T) {
	dir := tempDir(t)
	path := filepath.Join(dir, "file")
	for _, text := range []string{"first", "second"} {
		if err := osfile.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	broken := errors.New("broken off")
	err := osfile.Write(path, 0o644, func(w io.Writer) error {
		_, _ = io.WriteString(w, "thi")
		return broken
	})
	if !errors.Is(err, broken) {
		t.Errorf("Write returned %v", err)
	}
	if text, err := os.ReadFile(path); string(text) != "second" {
		t.Errorf("the file holds %q (%v)", text, err)
	}
	if entries, err := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v (%v)", entries, err)
	}
}

func TestAFolderIsLockedOnceAtATime(t *testing.T) {
	dir := tempDir(t)
	for range 2 {
		unlock, err := osfile.LockDir(dir)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := osfile.LockDir(dir); !errors.Is(err, osfile.ErrLocked) {
			t.Errorf("a second lock returned %v", err)
		}
		unlock()
	}
	if entries, err := os.ReadDir(dir); len(entries) != 0 {
		t.Errorf("the lock left %v (%v)", entries, err)
	}
}

func TestALinkLeadsToTheNewestFolderOrIsAbsent(t *testing.T) {
	dir := tempDir(t)
	link := filepath.Join(dir, "latest")
	for _, run := range []string{"one", "two"} {
		if err := errors.Join(os.Mkdir(filepath.Join(dir, run), 0o700), os.WriteFile(filepath.Join(dir, run, "name"), []byte(run), 0o600)); err != nil {
			t.Fatal(err)
		}
		if err := osfile.LinkDir(run, link); errors.Is(err, errors.ErrUnsupported) {
			if _, err := os.Lstat(link); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("no link could be made, yet something has its name (%v)", err)
			}
		} else if name, readErr := os.ReadFile(filepath.Join(link, "name")); err != nil || string(name) != run {
			t.Errorf("the link to %s leads to %q (%v, %v)", run, name, err, readErr)
		}
	}
}

func TestAFolderThatExistsIsToldFromOneThatDoesNot(t *testing.T) {
	dir := tempDir(t)
	if free, err := osfile.FreeSpace(dir); free == 0 || err != nil {
		t.Errorf("FreeSpace returned %d, %v", free, err)
	}
	if err := osfile.CheckWritable(dir); err != nil {
		t.Error(err)
	}
	if err := osfile.CheckWritable(filepath.Join(dir, "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("CheckWritable returned %v", err)
	}
}

func TestURL(t *testing.T) {
	for _, c := range []struct{ name, path, want string }{
		{"Unix", "/srv/a b/50%?#.db", "file:///srv/a%20b/50%25%3F%23.db"},
		{"drive letter", "C:/Users/a.db", "file:///C:/Users/a.db"},
		{"share", "//server/share/a.db", "file:////server/share/a.db"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := osfile.URL(filepath.FromSlash(c.path)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
