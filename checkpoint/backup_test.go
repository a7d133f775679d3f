package checkpoint_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"odysync/checkpoint"
	"odysync/record"
)

// callLog is a state that gains ten calls with each commit.
type callLog struct {
	*checkpoint.State
	mirror *checkpoint.Mirror
}

func newCallLog(t *testing.T) *callLog {
	t.Helper()
	state, err := checkpoint.Open(t.Context(), filepath.Join(t.TempDir(), "odysync.db"))
	if err != nil {
		t.Fatal(err)
	}
	mirror, err := state.Mirror(t.Context(), record.Calls)
	if err != nil {
		t.Fatal(err)
	}
	log := &callLog{state, mirror}
	log.grow(t)
	return log
}

func (l *callLog) grow(t *testing.T) {
	t.Helper()
	var page []record.Record
	for i := range 10 {
		id := fmt.Sprint("call-", l.mirror.Len()+i)
		page = append(page, record.Record{ID: id, JSON: fmt.Appendf(nil, `{"id":%q,"note":"needle"}`, id)})
	}
	if err := l.mirror.Store(t.Context(), checkpoint.Commit{Records: page}); err != nil {
		t.Fatal(err)
	}
}

func (l *callLog) backUp(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a backup?.db")
	if err := l.Backup(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	return path
}

// callsIn reads every call in a state file, and checks that the file is private.
func callsIn(t *testing.T, path string) (calls int) {
	t.Helper()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("%s is not for its owner only: %v, %v", path, info, err)
	}
	state, err := checkpoint.OpenExisting(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	snap, err := state.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer snap.Close()
	if err := snap.Records(t.Context(), record.Calls, func(record.Record) error { calls++; return nil }); err != nil {
		t.Fatal(err)
	}
	return calls
}

func alterFile(t *testing.T, path string, alter func([]byte) []byte) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, alter(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func flipARecord(b []byte) []byte { return bytes.ReplaceAll(b, []byte("needle"), []byte("noodle")) }

func TestBackupDuringWritesHoldsWholeCommits(t *testing.T) {
	log := newCallLog(t)
	folder := t.TempDir()
	backup := filepath.Join(folder, "backup.db")
	if err := os.MkdirAll(filepath.Join(folder, ".backup.db.partial-1", "left by a kill"), 0o700); err != nil {
		t.Fatal(err)
	}
	for range 3 { // later rounds replace the earlier backup
		before := log.mirror.Len()
		var group errgroup.Group
		group.Go(func() error { return log.Backup(t.Context(), backup) })
		for range 30 {
			log.grow(t)
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		restored := filepath.Join(t.TempDir(), "new", "odysync.db")
		if kept, err := checkpoint.Restore(t.Context(), backup, restored, false); err != nil || kept != "" {
			t.Fatalf("restore kept %q: %v", kept, err)
		}
		if got := callsIn(t, restored); got < before || got%10 != 0 {
			t.Errorf("restored %d calls; want whole commits, and at least %d", got, before)
		}
	}
	if files, _ := os.ReadDir(folder); len(files) != 1 {
		t.Errorf("the backup's folder holds %v", files)
	}
}

func TestBackupReplacesOnlyAnEarlierBackupOfItsState(t *testing.T) {
	log := newCallLog(t)
	earlier := log.backUp(t)
	log.grow(t)
	notes := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(notes, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	state, err := checkpoint.OpenExisting(t.Context(), earlier)
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	for _, c := range []struct{ cause, path string }{
		{"another state", newCallLog(t).backUp(t)},
		{"newer than the state", log.backUp(t)},
		{"a state in use", earlier},
		{"not an odysync backup", notes},
	} {
		t.Run(c.cause, func(t *testing.T) {
			if err := state.Backup(t.Context(), c.path); !errors.Is(err, checkpoint.ErrWouldOverwrite) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestARestoredStateDoesNotOverwriteALaterBackup(t *testing.T) {
	log := newCallLog(t)
	earlier := log.backUp(t)
	if _, err := log.BeginRun(t.Context(), "send"); err != nil {
		t.Fatal(err)
	}
	later := log.backUp(t)
	if err := log.Backup(t.Context(), later); err != nil {
		t.Fatal(err)
	}
	restored, err := checkpoint.OpenExisting(t.Context(), earlier)
	if err != nil {
		t.Fatal(err)
	}
	defer restored.Close()
	if err := restored.Backup(t.Context(), later); !errors.Is(err, checkpoint.ErrWouldOverwrite) {
		t.Errorf("a backup with a run that the state lacks: %v", err)
	}
}

func TestBackupOfADamagedStateKeepsTheLastGoodOne(t *testing.T) {
	log := newCallLog(t)
	backup := log.backUp(t)
	log.grow(t)
	log.Close()
	alterFile(t, log.Path(), flipARecord)
	state, err := checkpoint.OpenExisting(t.Context(), log.Path())
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	if err := state.Backup(t.Context(), backup); !errors.Is(err, checkpoint.ErrIncompleteCopy) || !strings.Contains(err.Error(), log.Path()+" is damaged") {
		t.Errorf("got %v", err)
	}
	if got := callsIn(t, backup); got != 10 {
		t.Errorf("the backup holds %d calls, want 10", got)
	}
}

func TestOneDamagedStreamDoesNotLockInTheOthers(t *testing.T) {
	log := newCallLog(t)
	earlier := log.backUp(t)
	log.grow(t)
	contacts, err := log.Mirror(t.Context(), record.Contacts)
	if err == nil {
		err = contacts.Store(t.Context(), checkpoint.Commit{Records: []record.Record{{ID: "a", JSON: []byte(`{"id":"a","note":"thimble"}`)}}})
	}
	if err := errors.Join(err, log.Close()); err != nil {
		t.Fatal(err)
	}
	alterFile(t, log.Path(), func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("thimble"), []byte("thumble")) })
	state, err := checkpoint.OpenExisting(t.Context(), log.Path())
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()

	first := filepath.Join(t.TempDir(), "first.db")
	for _, c := range []struct{ name, asked, written string }{
		{"a first backup", first, first},
		{"beside an earlier backup", earlier, earlier + ".damaged"},
		{"the night after", earlier, earlier + ".damaged"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if err := state.Backup(t.Context(), c.asked); !errors.Is(err, checkpoint.ErrIncompleteCopy) || !strings.Contains(err.Error(), "wrote "+c.written) {
				t.Fatalf("the backup returned %v", err)
			}
			restored := filepath.Join(t.TempDir(), "odysync.db")
			if _, err := checkpoint.Restore(t.Context(), c.written, restored, false); !errors.Is(err, checkpoint.ErrIncompleteCopy) || !strings.Contains(err.Error(), "contacts") {
				t.Fatalf("the restore returned %v", err)
			}
			if got := callsIn(t, restored); got != 20 {
				t.Errorf("restored %d calls, want 20", got)
			}
		})
	}
}

func TestRestoreOverASoundState(t *testing.T) {
	log := newCallLog(t)
	backup := log.backUp(t)
	log.grow(t)
	if _, err := checkpoint.Restore(t.Context(), backup, log.Path(), true); !errors.Is(err, checkpoint.ErrInUse) {
		t.Fatalf("while the state is open: %v", err)
	}
	log.grow(t)
	log.Close()
	if _, err := checkpoint.Restore(t.Context(), backup, log.Path(), false); !errors.Is(err, checkpoint.ErrWouldOverwrite) {
		t.Fatalf("without replace: %v", err)
	}
	kept, err := checkpoint.Restore(t.Context(), backup, log.Path(), true)
	if err != nil {
		t.Fatal(err)
	}
	if now, before := callsIn(t, log.Path()), callsIn(t, kept); now != 10 || before != 30 {
		t.Errorf("the state holds %d calls and the kept one %d; want 10 and 30", now, before)
	}
}

func TestRestoreAndDamage(t *testing.T) {
	for _, c := range []struct {
		name   string
		damage func([]byte) []byte
	}{
		{"a flipped record", flipARecord},
		{"a lost header", func(b []byte) []byte { clear(b[:100]); return b }},
		{"a lost half", func(b []byte) []byte { return b[:len(b)/2] }},
	} {
		t.Run(c.name+" in the state", func(t *testing.T) {
			log := newCallLog(t)
			backup := log.backUp(t)
			log.Close()
			alterFile(t, log.Path(), c.damage)
			kept, err := checkpoint.Restore(t.Context(), backup, log.Path(), false)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := os.Stat(kept); err != nil || callsIn(t, log.Path()) != 10 {
				t.Errorf("want 10 calls back and the damaged file kept: %v", err)
			}
		})
		t.Run(c.name+" in the backup", func(t *testing.T) {
			log := newCallLog(t)
			backup := log.backUp(t)
			log.grow(t)
			log.Close()
			alterFile(t, backup, c.damage)
			if _, err := checkpoint.Restore(t.Context(), backup, log.Path(), true); err == nil || callsIn(t, log.Path()) != 20 {
				t.Errorf("want an error and the state untouched: %v", err)
			}
		})
	}
}
