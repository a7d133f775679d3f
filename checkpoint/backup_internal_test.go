package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestABackupNeedsNoSharedMemoryOnItsVolume(t *testing.T) {
	state, err := Open(t.Context(), filepath.Join(t.TempDir(), "odysync.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	// With a folder in its place, SQLite can no more map the -shm file than on a volume without mmap.
	backup := filepath.Join(t.TempDir(), "backup.db")
	if err := os.Mkdir(backup+"-shm", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := state.copyTo(t.Context(), state.db.Writer, backup); err != nil {
		t.Fatal(err)
	}
	restored := filepath.Join(t.TempDir(), "odysync.db")
	if _, err := Restore(t.Context(), backup, restored, false); err != nil {
		t.Fatal(err)
	}
	again, err := OpenExisting(t.Context(), restored)
	if err != nil {
		t.Fatal(err)
	}
	var mode string
	if err := errors.Join(again.db.Get(t.Context(), &mode, `PRAGMA journal_mode`), again.Close()); err != nil || mode != "wal" || again.ID() != state.ID() {
		t.Errorf("restored the state %s in mode %s; want %s in mode wal (%v)", again.ID(), mode, state.ID(), err)
	}
}
