package files_test

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"odysync/checkpoint/files"
)

const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func newWriter(t *testing.T, folder files.Folder, reserve uint64) *files.Writer {
	t.Helper()
	w, err := folder.NewWriter(func() uint64 { return reserve })
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func save(w *files.Writer, content io.Reader, extension string) (files.Saved, error) {
	received, err := w.Receive(content, extension)
	if err != nil {
		return files.Saved{}, err
	}
	return received.Keep()
}

func newFolder(t *testing.T) files.Folder {
	return files.Beside(filepath.Join(t.TempDir(), "state.db"))
}

func wantListing(t *testing.T, folder files.Folder, want ...string) {
	t.Helper()
	entries, _ := os.ReadDir(string(folder))
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

func TestAFileIsKeptOnce(t *testing.T) {
	folder := newFolder(t)
	for _, extension := range []string{".txt", ".bin"} {
		saved, err := save(newWriter(t, folder, 0), strings.NewReader("abc"), extension)
		if want := (files.Saved{Name: abc + ".txt", Bytes: 3}); saved != want || err != nil {
			t.Errorf("got %+v, %v", saved, err)
		}
	}
	wantListing(t, folder, abc+".txt")
}

func TestAFileThatIsNotWholeGetsNoName(t *testing.T) {
	cases := []struct {
		name    string
		content io.Reader
		reserve uint64
		want    error
	}{
		{"it breaks off", io.MultiReader(strings.NewReader("ab"), iotest.ErrReader(io.ErrUnexpectedEOF)), 0, io.ErrUnexpectedEOF},
		{"the disk runs low", strings.NewReader(strings.Repeat("x", 2<<20)), math.MaxInt64, files.ErrDiskLow},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			folder := newFolder(t)
			if _, err := save(newWriter(t, folder, c.reserve), c.content, ".txt"); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
			wantListing(t, folder)
		})
	}
}

func TestADamagedFileIsSetAside(t *testing.T) {
	folder := newFolder(t)
	saved, err := save(newWriter(t, folder, 0), strings.NewReader("abc"), ".txt")
	if err = errors.Join(err, folder.Copy(io.Discard, saved.Name), os.WriteFile(folder.Path(saved.Name), []byte("abd"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := folder.Copy(io.Discard, saved.Name); !errors.Is(err, files.ErrDamaged) || newWriter(t, folder, 0).Has(saved.Name) {
		t.Errorf("the file still counts as saved: %v", err)
	}
}

func TestPruneLeavesWhatIsKeptAndWhatIsNotOurs(t *testing.T) {
	folder, other := newFolder(t), strings.Repeat("0", 64)
	_ = os.Mkdir(string(folder), 0o700)
	for _, name := range []string{abc + ".txt", other + ".jpg", other + ".png.damaged", ".download.partial-1", "notes.txt"} {
		if err := os.WriteFile(folder.Path(name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := folder.Prune(func(name string) bool { return name == abc+".txt" }); err != nil {
		t.Fatal(err)
	}
	wantListing(t, folder, abc+".txt", "notes.txt")
}
