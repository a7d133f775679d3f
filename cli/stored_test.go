package cli

import (
	"archive/zip"
	"os"
	"testing"

	"github.com/jmoiron/sqlx"

	"odysync/api/sandbox"
)

// storedWorkspace is the workspace as release 0.1.0 last saw it. Before that,
// contact c4 had been deleted, c1 edited, and message m1 had dropped out of its thread.
func (w *world) storedWorkspace() {
	w.Put(contacts, `{"id":"c1","firstName":"Zoë","visits":2}`, `{"id":9007199254740993,"firstName":"ليلى"}`, `{"id":"c3","firstName":"Sam"}`)
	w.Put(conversations, `{"id":"t1","messageCount":2}`)
	w.PutThread("t1", `{"messages":[{"id":"m2","body":"Yes"}]}`)
	w.Put(calls, `{"id":"k2"}`)
}

// The archive is a user's folder as 0.1.0 left it: a state that is stopped in
// the middle of a sweep, its JSONL and SQLite destinations, and two lists that
// have been submitted. It is never to be made anew.
func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	archive, err := zip.OpenReader("testdata/release-0.1.0.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	t.Setenv("TODEN_API_KEY", "sk_live_first0123456789")
	t.Setenv("ODYSYNC_TODEN_URL", "http://127.0.0.1:1")
	inWorld(t, sandbox.Options{PageSize: 2}, func(w *world) {
		if err := os.CopyFS(".", archive); err != nil {
			t.Fatal(err)
		}
		w.storedWorkspace()
		before := w.manifest("export")
		w.run(0, "export", "--to", "jsonl:export", "--to", "sqlite:ody.sqlite")
		w.wantSaid("resuming stream=contacts pages=1")
		w.wantTruth(contacts, conversations, threads)
		for stream, records := range map[string]int{contacts: 3, conversations: 1, calls: 2, threads: 1} {
			w.wantCounts(stream, records, 0, 0, 0)
			if err := sameSet(stream, w.lines("export/latest/"+stream+".jsonl"), w.lines("export/"+before.Streams[stream].File)); err != nil {
				t.Error(err)
			}
		}

		w.run(0, "publish", "--to", "sqlite:new.sqlite", "--include-deleted")
		for _, file := range []string{"ody.sqlite", "new.sqlite"} {
			db := sqlx.MustOpen("sqlite3", file)
			var got string
			err := db.Get(&got, `SELECT (SELECT group_concat(id) FROM contacts WHERE _deleted_at IS NOT NULL) || ' ' ||
				(SELECT group_concat(id ORDER BY id) FROM thread_messages)`)
			if _ = db.Close(); err != nil || got != "c4 m1,m2" {
				t.Errorf("%s: deleted contacts and messages are %q: %v", file, got, err)
			}
		}

		w.run(0, "send", "texts.csv", "--batch", "may", "--yes")
		w.run(4, "send", "texts.csv", "--batch", "june", "--yes")
		w.run(0, "verify", "checks.csv", "--batch", "may", "--yes", "--report", "report.csv")
		w.wantReported("status", "approved")
		w.run(4, "verify", "checks.csv", "--batch", "june", "--yes")
		w.wantDeliveries(0)
		w.wantCharges(0)
	})
}
