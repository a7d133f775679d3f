package cli

import (
	"archive/zip"
	"os"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"odysync/api/sandbox"
	"odysync/internal/testtool"
)

// secondWorkspace is the workspace as release 0.2.0 last saw it. Before that, contact c3 had been deleted,
// message m1 had dropped out of its thread, and Maya had been erased, though Ody still lists her.
func (w *world) secondWorkspace() {
	w.Put(contacts, `{"id":"c1","firstName":"Zoë","phone":"+14155550122","photoUrl":"http://127.0.0.1:1/photo.png?sig=1"}`,
		`{"id":"c2","firstName":"Maya","phone":"+14155550111"}`)
	w.Put(conversations, `{"id":"t1","participants":["+14155550122","+14155550111"]}`, `{"id":"t2","participants":["+14155550111"]}`)
	w.PutThread("t1", `{"messages":{"data":[{"sid":"m2","from":"+14155550122","body":"Yes"},{"sid":"m3","from":"+14155550111","body":"Maya here"}]}}`)
	w.PutThread("t2", `{"messages":{"data":[{"sid":"m4","from":"+14155550111","body":"Maya again"}]}}`)
	w.Put(calls, `{"id":"k1","from":"+14155550122"}`)
}

// The archive is a user's folder as 0.2.0 left it: a state with a saved file and an erasure, its JSONL and
// SQLite destinations, a dump of its PostgreSQL one, and two lists that have been submitted. It is never to be made anew.
func inSecondReleasesFolder(t *testing.T, test func(*world)) {
	archive, err := zip.OpenReader("testdata/release-0.2.0.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	t.Setenv("TODEN_API_KEY", "sk_live_first0123456789")
	t.Setenv("ODYSYNC_TODEN_URL", "http://127.0.0.1:1")
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.check(os.CopyFS(".", archive))
		w.secondWorkspace()
		test(w)
	})
}

const (
	storedRows       = `SELECT id FROM contacts WHERE _deleted_at IS NOT NULL UNION ALL SELECT id FROM thread_messages WHERE NOT _listed UNION ALL SELECT record FROM media`
	storedRowsWanted = "c3 m1 c1"
)

func TestWhatTheSecondReleaseStoredOpensWhole(t *testing.T) {
	inSecondReleasesFolder(t, func(w *world) {
		before := w.manifest("export")
		w.run(0, "export", "--full", "--to", "jsonl:export", "--to", "sqlite:ody.sqlite", "--to", "csv:new")
		for stream, records := range map[string]int{contacts: 1, conversations: 1, calls: 1, threads: 1, "media": 1} {
			w.wantCoverage(stream, "complete")
			w.wantCounts(stream, records, 0, 0, 0)
			w.check(sameSet(stream, w.lines("export/latest/"+stream+".jsonl"), w.lines("export/"+before.Streams[stream].File)))
		}
		w.wantOnly("new", []string{"Zoë", "the picture's bytes", "m1", "m2"}, []string{"Maya", "5550111"})
		if got := strings.Join(w.column("ody.sqlite", storedRows), " "); got != storedRowsWanted {
			t.Errorf("the database has %q, want %q", got, storedRowsWanted)
		}

		w.run(0, "send", "texts.csv", "--batch", "may", "--template", "Hi {{name}}", "--yes")
		w.run(0, "verify", "checks.csv", "--batch", "may", "--yes", "--report", "report.csv")
		w.wantReported("status", "approved")
		w.wantDeliveries(0)
		w.wantCharges(0)
	})
}

func TestTheSecondReleasesPostgreSQLTablesCarryOn(t *testing.T) {
	url := testtool.Server(t, "TEST_POSTGRES_URL")
	inSecondReleasesFolder(t, func(*world) {}) // a real server cannot be reached in virtual time
	dump, err := os.ReadFile("postgres.sql")
	if err != nil {
		t.Fatal(err)
	}
	db := sqlx.MustOpen("pgx", url)
	defer db.Close()
	db.SetMaxOpenConns(1)
	db.MustExec(string(dump))
	defer db.MustExec(`DROP SCHEMA second_release CASCADE`)

	var output strings.Builder
	exit := (&app{stdout: &output, stderr: &output}).main(t.Context(), []string{"publish", "--to", url, "--schema", "second_release"})
	db.MustExec(`SET search_path = second_release`)
	var rows []string
	err = db.Select(&rows, storedRows+` UNION ALL SELECT 'rewritten' FROM contacts WHERE _synced_at >= (SELECT max(published_at) FROM _runs)`)
	if got := strings.Join(rows, " "); exit != 0 || err != nil || got != storedRowsWanted {
		t.Errorf("exit %d; the database has %q, want %q: %v\n%s", exit, got, storedRowsWanted, err, &output)
	}
}
