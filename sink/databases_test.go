package sink_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

func TestOnlyChangedRowsAreWritten(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"a","v":"1"},{"id":"b","v":"1"}]}}`, `{"id":"u","thread":{"messages":[{"id":"c","v":"1"}]}}`)
		w.publish()
		w.db.MustExec(`UPDATE thread_messages SET v = 'untouched'`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"a","v":"1"},{"id":"b","v":"2"}]}}`)
		run := w.publish().Manifest.Run
		w.selects(`SELECT v FROM thread_messages ORDER BY id`, row{"v": "untouched"}, row{"v": "2"}, row{"v": "untouched"})
		w.selects(`SELECT run, manifest->'streams'->'threads'->>'changed' AS changed FROM _runs WHERE sequence = 2`, row{"run": run, "changed": "1"})
	})
}

func TestSQLiteTablesHaveASoundPrimaryKey(t *testing.T) {
	forEach(t, []string{"sqlite"}, func(w *world) {
		w.put("contacts", people(500, "x")...)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"b"},{"id":"a"}]}}`)
		w.publish()
		w.selects(`SELECT name FROM pragma_table_info('thread_messages') WHERE pk ORDER BY pk`, row{"name": "conversation_id"}, row{"name": "id"})
		_, err := w.db.Exec(`INSERT INTO contacts (id) VALUES ('c000007')`)
		wantError(w, err, "UNIQUE")
		w.selects(`PRAGMA integrity_check`, row{"integrity_check": "ok"})
		w.db.MustExec(`VACUUM; ALTER TABLE contacts RENAME TO mine`)
		w.selects(`PRAGMA integrity_check`, row{"integrity_check": "ok"})
	})
}

func TestAForeignTableIsNeverOverwritten(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		w.put("calls", `{"id":"k"}`)
		w.publish()
		w.db.MustExec(`DROP TABLE contacts; CREATE TABLE contacts (id TEXT PRIMARY KEY); INSERT INTO contacts VALUES ('mine')`)
		other := filepath.Join(w.TempDir(), "other")
		w.To, w.TakeOver = append(w.To, "jsonl:"+other), true
		w.refuses("odysync did not create it")
		w.selects(`SELECT * FROM contacts`, row{"id": "mine"})
		equal(w, "files at the other destination", len(readFolder(other)), 0)
	})
}

func TestWhatAUserRemovedIsWrittenAgain(t *testing.T) {
	forEach(t, databases, func(w *world) {
		for _, stream := range []string{"contacts", "conversations", "calls"} {
			w.put(stream, `{"id":"a","v":1}`)
		}
		w.publish()
		w.db.MustExec(`DROP TABLE contacts; DELETE FROM conversations; ALTER TABLE calls DROP COLUMN v`)
		w.publish()
		for _, stream := range []string{"contacts", "conversations", "calls"} {
			w.holds(stream, row{"id": "a", "v": "1"})
		}
	})
}

func TestUsersObjectsSurviveAWideningColumn(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("contacts", `{"id":"a","v":7}`)
		w.publish()
		w.db.MustExec(`
			CREATE VIEW scores AS SELECT id, v FROM contacts;
			CREATE VIEW again AS SELECT * FROM scores;
			CREATE INDEX by_v ON contacts (v);
			ALTER TABLE contacts ADD COLUMN note TEXT;
			UPDATE contacts SET note = 'mine'`)
		w.put("contacts", `{"id":"b","v":"7;8","note":"Ody's"}`)
		w.publish()
		w.selects(`SELECT * FROM again ORDER BY id`, row{"id": "a", "v": "7"}, row{"id": "b", "v": "7;8"})
		w.holds("contacts", row{"id": "a", "v": "7", "note": "mine"}, row{"id": "b", "v": "7;8", "note_2": "Ody's"})
		if w.kind == "sqlite" {
			w.selects(`SELECT id FROM contacts INDEXED BY by_v WHERE v = '7'`, row{"id": "a"})
			w.selects(`PRAGMA integrity_check`, row{"integrity_check": "ok"})
		} else {
			w.selects(`SELECT pg_get_indexdef('by_v'::regclass, 1, true) AS indexed`, row{"indexed": "v"})
		}
	})
}

func TestGrantsSurviveAWideningColumn(t *testing.T) {
	forEach(t, []string{"postgres"}, func(w *world) {
		w.put("contacts", `{"id":"a","v":7}`)
		w.publish()
		// Built-in roles, since a role of our own would outlive the schema.
		w.db.MustExec(`
			CREATE VIEW scores WITH (security_barrier) AS SELECT id, v FROM contacts;
			CREATE VIEW again AS SELECT * FROM scores;
			COMMENT ON VIEW scores IS 'it''s mine';
			COMMENT ON COLUMN scores.v IS 'score';
			GRANT SELECT ON contacts, scores TO pg_monitor WITH GRANT OPTION;
			GRANT SELECT (v) ON again TO PUBLIC;
			ALTER DEFAULT PRIVILEGES IN SCHEMA ` + w.Open.Schema + ` GRANT SELECT ON TABLES TO pg_signal_backend`)
		const catalog = `
			SELECT relname, relkind::text, reloptions::text, relowner::text, coalesce(relacl, acldefault('r', relowner))::text AS acl, obj_description(c.oid, 'pg_class'),
			       attname, attacl::text, col_description(c.oid, attnum)
			FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
			WHERE relnamespace = current_schema::regnamespace ORDER BY relname, attnum`
		before := w.query(catalog)
		w.put("contacts", `{"id":"b","v":"7;8"}`)
		w.publish()
		w.selects(catalog, before...)
		w.selects(`SELECT v FROM again ORDER BY id`, row{"v": "7"}, row{"v": "7;8"})
	})
}

func TestAWideningColumnRefreshesNoMaterializedView(t *testing.T) {
	forEach(t, []string{"postgres"}, func(w *world) {
		w.put("calls", `{"id":"a","v":7,"n":1}`)
		w.publish()
		w.db.MustExec(`
			CREATE MATERIALIZED VIEW direct AS SELECT v FROM calls;
			CREATE VIEW plain AS SELECT n FROM calls;
			CREATE MATERIALIZED VIEW indirect AS SELECT n FROM plain`)
		w.put("calls", `{"id":"a","v":8,"n":2}`)
		w.publish()
		w.put("calls", `{"id":"b","v":"7;8","n":0.5}`)
		w.publish()
		w.selects(`SELECT * FROM direct, indirect`, row{"v": "7", "n": "1"})
		w.holds("calls", row{"id": "a", "v": "8", "n": "2", "v_as_integer": "8", "n_as_integer": "2"}, row{"id": "b", "v": "7;8", "n": "0.5"})
	})
}

func TestATakeOverDestroysNoMessage(t *testing.T) {
	forEach(t, databases, func(w *world) {
		const m1, m2, bare = `{"id":"m1","body":"SECRET"}`, `{"id":"m2","body":"two"}`, `{"text":"\u00e9","at":1}`
		thread := func(id, messages, earlier string) string {
			return `{"id":"` + id + `","thread":{"c":{"messages":[` + messages + `]}},"earlier":{"c":{"messages":[` + earlier + `]}}}`
		}
		w.put("threads", thread("now", m1+","+m2, ""), thread("later", m2, m1), thread("gone", m1, ""), thread("whole", m2+","+bare, ""))
		w.publish()

		w.loseState()
		w.put("threads", thread("now", m2, ""), thread("whole", bare, m2))
		w.TakeOver = true
		first := w.publish()
		equal(w, "notes", first.Notes, []string{"threads: rows from before --take-over that have messages which this state lacks, kept as <id>#" + first.Manifest.Run + ": 1"})
		w.TakeOver = false
		w.put("threads", thread("later", m2, ""), thread("gone", m2, ""))
		w.delete("threads", "gone")
		second := w.publish()
		kept := []row{{"id": "gone#" + second.Manifest.Run}, {"id": "later#" + second.Manifest.Run}, {"id": "now#" + first.Manifest.Run}}
		w.selects(`SELECT id FROM threads WHERE CAST(_raw AS TEXT) LIKE '%SECRET%' AND _deleted_at IS NOT NULL ORDER BY id`, kept...)

		w.Drop = []string{"threads.c.messages.body", "threads.c.messages.text"}
		w.publish()
		w.leaks(false)
		w.selects(`SELECT id FROM threads WHERE id LIKE '%#%' ORDER BY id`, kept...)
		equal(w, "live threads", len(w.live("threads")), 3)
	})
}

func TestAViewThatNeedsTheOldTypeKeepsWorking(t *testing.T) {
	forEach(t, []string{"postgres"}, func(w *world) {
		w.put("calls", `{"id":"a","v":7}`)
		w.publish()
		w.db.MustExec(`CREATE VIEW total AS SELECT sum(v)::int AS v FROM calls`)
		w.put("calls", `{"id":"b","v":"7;8"}`)
		w.notesSay(w.publish(), `now reads "v_as_integer"`)
		w.put("calls", `{"id":"c","v":3}`)
		w.publish()
		w.selects(`SELECT * FROM total`, row{"v": "10"})
		w.selects(`SELECT v FROM calls ORDER BY id`, row{"v": "7"}, row{"v": "7;8"}, row{"v": "3"})

		w.Hash, w.HashKey = []string{"calls.v"}, []byte("key")
		w.publish()
		w.selects(`SELECT * FROM total`, row{})

		w.db.MustExec(`ALTER TABLE calls DROP v_as_integer CASCADE`)
		w.publish()
		equal(w, "columns", w.columns("calls"), []string{"id text", "v text"})
	})
}

func TestAFailedLoadAfterAWideningIsMadeGood(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("contacts", `{"id":"a","ok":true,"n":1}`)
		w.put("calls", `{"id":"k","n":1}`)
		first := w.publish().Manifest
		w.db.MustExec(`CREATE UNIQUE INDEX fussy ON calls (n)`)
		w.put("contacts", `{"id":"b","ok":"maybe"}`)
		w.put("calls", `{"id":"l","n":1}`)
		_, err := w.try()
		wantError(w, err, "write calls")
		equal(w, "run", w.manifest().Run, first.Run)
		w.selects(`SELECT id FROM contacts`, row{"id": "a"})

		w.db.MustExec(`DROP INDEX fussy`)
		w.publish()
		w.holds("contacts", row{"id": "a", "ok": "true", "n": "1"}, row{"id": "b", "ok": "maybe"})
	})
}

func TestReadersAreNotLockedOutForTheLoad(t *testing.T) {
	forEach(t, []string{"postgres"}, func(w *world) {
		w.put("contacts", `{"id":"a","v":1}`)
		w.put("calls", `{"id":"k"}`)
		w.publish()
		w.put("contacts", `{"id":"b","v":"x","new":1}`)
		w.db.MustExec(`
			CREATE FUNCTION held() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN
				IF EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock' AND relation = TG_RELID) THEN
					RAISE 'readers are locked out';
				END IF;
				RETURN NEW;
			END $$;
			CREATE TRIGGER held BEFORE INSERT ON contacts FOR EACH ROW EXECUTE FUNCTION held()`)
		w.publish()
		w.holds("contacts", row{"id": "a", "v": "1"}, row{"id": "b", "v": "x", "new": "1"})
	})
}

func TestSQLiteRefusesFilesThatAreNotForIt(t *testing.T) {
	forEach(t, []string{"sqlite"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		text := filepath.Join(w.TempDir(), "notes.txt")
		check(os.WriteFile(text, []byte(strings.Repeat("notes ", 100)), 0o600))
		for _, c := range []struct{ name, path, saying string }{
			{"the state", w.State, "is an odysync state"},
			{"a text file", text, "not a SQLite database"},
			{"a folder", w.TempDir(), "is a folder"},
		} {
			w.subtest(c.name, func(w *world) {
				w.To = []string{"sqlite:" + c.path}
				w.refuses(c.saying)
			})
		}
	})
}

func TestAPasswordThatTheServerEchoesIsConcealed(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			server := pgproto3.NewBackend(conn, conn)
			_, _ = server.ReceiveStartupMessage()
			server.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28P01", Message: "wrong password: MARKER"})
			_ = server.Flush()
			_ = conn.Close()
		}
	}()
	w, at := newWorld(t, target{}), listener.Addr().String()
	w.put("contacts", `{"id":"a"}`)
	for _, c := range []struct{ name, spec, variable string }{
		{"beside the user", "postgres://u:MARKER@" + at + "/db?sslmode=disable", ""},
		{"as a parameter", "postgres://u@" + at + "/db?sslmode=disable&password=MARKER", ""},
		{"in PGPASSWORD", "postgres://u@" + at + "/db?sslmode=disable", "MARKER"},
		{"in a URL that is refused", "postgres://u:MARKER@" + at + "/db?sslmode=wrong", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("PGPASSWORD", c.variable)
			w.To = []string{c.spec}
			_, err := w.try()
			wantError(t, err, "postgres://u@"+at+"/db: ")
			equal(t, err.Error()+" shows the password", strings.Contains(err.Error(), "MARKER"), false)
		})
	}
}

func TestATakeOverCountsItsDeletesAndTrustsNoEmptyList(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("contacts", people(30, "x")...)
		w.publish()
		w.loseState()
		w.put("contacts")
		w.TakeOver = true
		w.publish()
		equal(w, "live contacts", len(w.live("contacts")), 30)

		w.put("contacts", people(26, "x")...)
		w.publish()
		w.counts("contacts", 26, 0, 4)
		equal(w, "live contacts", len(w.live("contacts")), 26)
		w.selects(`SELECT count(*) AS n FROM contacts WHERE _deleted_at > '2000-01-01'`, row{"n": "4"})
	})
}
