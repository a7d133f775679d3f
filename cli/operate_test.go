package cli

import (
	"archive/zip"
	"bytes"
	"os"
	"testing"

	"github.com/jmoiron/sqlx"

	"odysync/api/sandbox"
)

func TestLookingAtAnOldStateLeavesItAsItIs(t *testing.T) {
	archive, err := zip.OpenReader("testdata/release-0.1.0.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	inWorld(t, sandbox.Options{PageSize: 2}, func(w *world) {
		if err := os.CopyFS(".", archive); err != nil {
			t.Fatal(err)
		}
		w.storedWorkspace()
		before, _ := os.ReadFile("odysync.db")
		w.run(0, "status")
		w.wantSaid("after page 1", "sqlite:ody.sqlite", "may")
		w.run(0, "doctor", "--to", "jsonl:export", "--to", "sqlite:ody.sqlite")
		w.run(2, "export", "--to", "xml:out", "--metrics-file", "odysync.prom")
		if after, err := os.ReadFile("odysync.db"); err != nil || !bytes.Equal(before, after) {
			t.Errorf("the state has changed (%v)", err)
		}
	})
}

func TestADamagedStreamStopsNoOther(t *testing.T) {
	inWorld(t, smallWorkspace, func(w *world) {
		w.run(0, "export")
		state := sqlx.MustOpen("sqlite3", "odysync.db")
		state.MustExec(`UPDATE bodies SET body = unhex(substr(hex(body), 1, 200) || 'FF00' || substr(hex(body), 205))
			WHERE rowid IN (SELECT rowid FROM blocks WHERE stream = 'contacts')`)
		if err := state.Close(); err != nil {
			t.Fatal(err)
		}

		w.Add(calls, 3)
		w.run(1, "export")
		w.wantSaid("damaged", "--full")
		w.wantTruth(calls, conversations, threads)
		w.wantCounts(calls, 8, 3, 0, 0)
		w.run(0, "status", "--to", "csv:elsewhere")
		w.wantSaid("damaged")
		w.run(1, "doctor")
		w.wantSaid("damaged", "--full")

		w.run(0, "export", "--full")
		w.wantTruth(contacts, calls, conversations, threads)
	})
}
