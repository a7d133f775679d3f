package checkpoint_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"odysync/checkpoint"
	"odysync/checkpoint/files"
	"odysync/record"
)

func nameOf(content string) string { return fmt.Sprintf("%x.txt", sha256.Sum256([]byte(content))) }

// link saves a file, and points the index's row of that id at it. With no content, the row has no file.
func (l *callLog) link(t *testing.T, id, content string) {
	t.Helper()
	file := record.File{ID: id, Problem: "gone"}
	if content != "" {
		file = record.File{ID: id, Path: record.MediaFolder + "/" + nameOf(content)}
		if err := errors.Join(os.MkdirAll(string(l.Files()), 0o700), os.WriteFile(l.Files().Path(nameOf(content)), []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	index, err := l.Mirror(t.Context(), record.Media)
	if err == nil {
		err = index.Store(t.Context(), checkpoint.Commit{Records: []record.Record{{ID: id, JSON: file.JSON()}}})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (l *callLog) backUpTo(t *testing.T, path string) {
	t.Helper()
	if err := l.Backup(t.Context(), path); err != nil {
		t.Fatal(err)
	}
}

// wantFiles fails unless the folder beside a state or backup holds files with exactly these contents, given in order.
func wantFiles(t *testing.T, path string, want ...string) {
	t.Helper()
	var got []string
	entries, _ := os.ReadDir(string(files.Beside(path)))
	for _, entry := range entries {
		content, err := os.ReadFile(files.Beside(path).Path(entry.Name()))
		if err != nil || entry.Name() != nameOf(string(content)) {
			t.Fatalf("%s holds %q: %v", entry.Name(), content, err)
		}
		got = append(got, string(content))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the files of %s are %q, want %q", filepath.Base(path), got, want)
	}
}

func statFile(t *testing.T, path, content string) os.FileInfo {
	t.Helper()
	info, err := os.Stat(files.Beside(path).Path(nameOf(content)))
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestABackupCopiesEachFileOnce(t *testing.T) {
	log := newCallLog(t)
	log.link(t, "1", "photo")
	dir := filepath.Dir(log.Path())
	monday, tuesday := filepath.Join(dir, "monday.db"), filepath.Join(dir, "tuesday.db")
	log.backUpTo(t, monday)
	first := statFile(t, monday, "photo")
	if os.SameFile(first, statFile(t, log.Path(), "photo")) {
		t.Error("the backup shares its file with the state")
	}

	log.link(t, "2", "voicemail")
	for _, backup := range []string{monday, tuesday} {
		log.backUpTo(t, backup)
		wantFiles(t, backup, "photo", "voicemail")
		if !os.SameFile(first, statFile(t, backup, "photo")) {
			t.Errorf("%s copied the photo again", backup)
		}
	}
	restored := filepath.Join(t.TempDir(), "odysync.db")
	if _, err := checkpoint.Restore(t.Context(), tuesday, restored, false); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, restored, "photo", "voicemail")
}

func TestABackupDropsOnlyTheFilesThatTheStateHasDoneAwayWith(t *testing.T) {
	log := newCallLog(t)
	log.link(t, "1", "old picture")
	log.link(t, "2", "lost")
	backup := log.backUp(t)
	log.link(t, "1", "new picture")
	log.link(t, "2", "")
	log.backUpTo(t, backup)
	wantFiles(t, backup, "lost", "new picture")

	// After a lost volume, the user moves the backup away, and forgets its folder.
	if err := os.Rename(backup, backup+".old"); err != nil {
		t.Fatal(err)
	}
	fresh := newCallLog(t)
	fresh.backUpTo(t, backup)
	fresh.backUpTo(t, backup)
	wantFiles(t, backup, "lost", "new picture")
}

func TestAMissingOrDamagedFileDoesNotStopTheRest(t *testing.T) {
	log := newCallLog(t)
	for _, content := range []string{"damaged", "missing", "sound"} {
		log.link(t, content, content)
	}
	if err := errors.Join(os.Remove(log.Files().Path(nameOf("missing"))), os.WriteFile(log.Files().Path(nameOf("damaged")), []byte("dam"), 0o600)); err != nil {
		t.Fatal(err)
	}
	backup, restored := filepath.Join(t.TempDir(), "backup.db"), filepath.Join(t.TempDir(), "odysync.db")
	if err := log.Backup(t.Context(), backup); !errors.Is(err, checkpoint.ErrIncompleteCopy) {
		t.Errorf("the backup returned %v", err)
	}
	if _, err := checkpoint.Restore(t.Context(), backup, restored, false); !errors.Is(err, checkpoint.ErrIncompleteCopy) {
		t.Errorf("the restore returned %v", err)
	}
	wantFiles(t, restored, "sound")
}

func TestARestoreBringsBackFilesOnlyIfItGoesAhead(t *testing.T) {
	log := newCallLog(t)
	log.link(t, "1", "photo")
	backup := log.backUp(t)
	log.link(t, "2", "newer")
	if err := errors.Join(log.Close(), os.Remove(log.Files().Path(nameOf("photo")))); err != nil {
		t.Fatal(err)
	}
	if _, err := checkpoint.Restore(t.Context(), backup, log.Path(), false); !errors.Is(err, checkpoint.ErrWouldOverwrite) {
		t.Fatalf("without replace: %v", err)
	}
	wantFiles(t, log.Path(), "newer")
	if _, err := checkpoint.Restore(t.Context(), backup, log.Path(), true); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, log.Path(), "newer", "photo")
}
