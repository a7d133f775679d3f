package sink_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAWideningColumnKeepsAllThatAUserBuiltInSQLite(t *testing.T) {
	forEach(t, []string{"sqlite"}, func(w *world) {
		w.put("contacts", `{"id":"a","v":7}`)
		w.publish()
		w.db.MustExec(`
			UPDATE contacts SET rowid = 40;
			ALTER TABLE contacts ADD COLUMN shout TEXT AS (upper(id));
			CREATE TABLE notes (contact TEXT REFERENCES contacts (id) ON DELETE CASCADE);
			INSERT INTO notes VALUES ('a');
			CREATE TABLE seen (id TEXT);
			CREATE TRIGGER noticing AFTER INSERT ON Contacts BEGIN INSERT INTO seen VALUES (NEW.id); END;
			CREATE TRIGGER reading AFTER INSERT ON notes BEGIN SELECT count(*) FROM contacts; END;
			CREATE VIEW scores AS SELECT v FROM contacts;
			CREATE VIEW broken AS SELECT * FROM no_such_table;
			CREATE INDEX by_length ON contacts (length(v)) WHERE v IS NOT NULL`)
		const others = `SELECT name, sql FROM sqlite_schema WHERE name <> 'contacts' ORDER BY name`
		before := w.query(others)

		w.put("contacts", `{"id":"b","v":"7;8"}`)
		w.publish()
		w.selects(others, before...)
		w.selects(`SELECT rowid AS n, shout, typeof(v) AS v FROM contacts WHERE id = 'a'`, row{"n": "40", "shout": "A", "v": "text"})
		w.selects(`SELECT * FROM seen, notes`, row{"id": "b", "contact": "a"})
		w.selects(`PRAGMA integrity_check`, row{"integrity_check": "ok"})
	})
}

// SQLite reads a file without creating anything beside it if the file has no log, or if the log's files exist.
func TestASQLiteFileAtRestNeedsNoWritableFolder(t *testing.T) {
	const withoutLog, withLog = "\x01\x01", "\x02\x02" // https://www.sqlite.org/fileformat.html#file_format_version_numbers
	for _, c := range []struct {
		name     string
		mode     os.FileMode
		versions string
		files    []string
	}{
		{"for its owner only", 0o600, withLog, []string{"a b?.sqlite", "a b?.sqlite-shm", "a b?.sqlite-wal"}},
		{"shared with a group", 0o640, withoutLog, []string{"a b?.sqlite"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, newTarget(t, "sqlite"))
			path := strings.TrimPrefix(w.spec, "sqlite:")
			atRest := func() {
				t.Helper()
				w.manifest() // a look at the destination leaves it so too
				files := readFolder(filepath.Dir(path))
				equal(t, "file format versions", string(files[c.files[0]][18:20]), c.versions)
				equal(t, "files", slices.Sorted(maps.Keys(files)), c.files)
				equal(t, "bytes in the log", len(files[c.files[0]+"-wal"]), 0)
			}
			check(os.WriteFile(path, nil, 0o600))
			check(os.Chmod(path, c.mode))
			w.put("contacts", `{"id":"a","n":1}`)
			w.publish()
			atRest()
			w.db.MustExec(`PRAGMA journal_mode = WAL`) // as release 0.1.0 left it
			w.publish()
			atRest()

			w.db.MustExec(`CREATE UNIQUE INDEX fussy ON contacts (n)`)
			w.put("contacts", `{"id":"b","n":1}`)
			_, err := w.try()
			wantError(t, err, "UNIQUE")
			atRest()
		})
	}
}

func TestADroppedValueThatAReaderHoldsInTheFileGoesWithTheNextPublish(t *testing.T) {
	forEach(t, []string{"sqlite"}, func(w *world) {
		w.put("contacts", `{"id":"a","email":"SECRET"}`)
		w.publish()
		reader := must(w.db.Connx(w.Context()))
		must(reader.ExecContext(w.Context(), `BEGIN`))
		var email string
		check(reader.GetContext(w.Context(), &email, `SELECT email FROM contacts`))

		w.Drop = []string{"contacts.email"}
		w.notesSay(w.publish(), "still in the file")

		// The reader stays connected, so SQLite does not empty the log on its own.
		must(reader.ExecContext(w.Context(), `COMMIT`))
		defer reader.Close()
		equal(w, "notes", w.publish().Notes, nil)
		w.leaks(false)
	})
}
