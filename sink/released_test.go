package sink_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odysync/checkpoint"
)

const listedNote = `thread_messages: new column "_listed" (boolean)`

// firstNight is what the destinations under testdata/format1 were published from.
func (w *world) firstNight() {
	w.put("contacts", `{"id":"a","Email":"a@example.com","email":"b@example.com","visits":7,"seen":"2027-01-02T03:04:05Z"}`, `{"id":"b","visits":1}`, `{"id":"c"}`)
	w.delete("contacts", "c")
	w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m1","body":"hello"},{"body":"no id"}]}}`)
	w.Hash, w.HashKey = []string{"thread_messages.body"}, []byte("key")
}

// asFormat1LeftIt makes the destination one that release 0.1.0 published from the state as it now is.
// The fixtures are never regenerated: they stand for what users have.
func (w *world) asFormat1LeftIt() {
	const state, run = "0123456789abcdef", "20270102T020000Z-0001"
	fixture := func(name string) string {
		text := string(must(os.ReadFile(filepath.Join("testdata", "format1", name))))
		return strings.NewReplacer(state, w.state.ID(), "fixture_schema", w.Open.Schema).Replace(text)
	}
	snapshot := must(w.state.Snapshot(w.Context()))
	check(snapshot.Close())
	check(w.state.SaveMark(w.Context(), run, snapshot.Version))
	check(w.state.SaveLayout(w.Context(), "contacts", checkpoint.Layout{Version: snapshot.Version, JSON: fixture("layout.json")}))
	check(w.state.SaveLayout(w.Context(), "threads", checkpoint.Layout{Version: snapshot.Version, JSON: fixture("threads-layout.json")}))
	if w.db != nil {
		w.db.MustExec(fixture(w.kind + ".sql"))
		return
	}
	check(os.Mkdir(w.dir, 0o700))
	check(os.WriteFile(filepath.Join(w.dir, "manifest.json"), []byte(fixture("manifest.json")), 0o600))
}

func TestWhatFormat1WroteTakesAnIncrementalPublish(t *testing.T) {
	forEach(t, []string{"csv", "sqlite", "postgres"}, func(w *world) {
		w.firstNight()
		w.asFormat1LeftIt()
		if w.db != nil {
			w.db.MustExec(`UPDATE thread_messages SET body = 'not rewritten' WHERE id = 'm1'`)
		}

		w.put("contacts", `{"id":"a","email":"new@example.com","visits":"many"}`, `{"id":"c","vip":true}`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m1","body":"hello"},{"body":"no id"},{"id":"m2"}]}}`)
		equal(w, "notes", w.publish().Notes, []string{
			`contacts: column "visits" changed type from integer to text`, `contacts: new column "vip" (boolean)`, listedNote,
		})
		w.counts("contacts", 1, 1, 0)
		w.holds("contacts", row{"id": "a", "email_2": "new@example.com", "visits": "many"}, row{"id": "b", "visits": "1"}, row{"id": "c", "vip": "true"})
		equal(w, "messages", len(w.live("thread_messages")), 3)
		if w.db != nil {
			w.selects(`SELECT body FROM thread_messages WHERE id = 'm1'`, row{"body": "not rewritten"})
			w.syncedBy("contacts", "2", "1", "2")
		}
	})
}

func TestTheFirstPublishAfterFormat1ReportsNoChange(t *testing.T) {
	forEach(t, []string{"csv", "sqlite", "postgres"}, func(w *world) {
		w.firstNight()
		w.asFormat1LeftIt()
		result := w.publish()
		equal(w, "notes", result.Notes, []string{listedNote})
		equal(w, "rows written", result.Written.Rows, 0)
		w.counts("contacts", 0, 0, 0)
		w.counts("threads", 0, 0, 0)
		equal(w, "messages", column(w.live("thread_messages"), "body"), []string{w.hashOf("hello"), w.hashOf("no id")})
		if w.db != nil {
			w.selects(`SELECT id FROM contacts WHERE _deleted_at IS NOT NULL`, row{"id": "c"})
		}
	})
}

// Format 1 knew a message by a field named id, or else by a digest of its bytes.
func TestRowsThatFormat1DoubledAreMerged(t *testing.T) {
	const (
		queued, sent, delivered = `{"sid":"s1","status":"queued"}`, `{"sid":"s1","status":"sent"}`, `{"sid":"s1","status":"delivered"}`
		older, twin             = `{"sid":"s0","status":"old"}`, `{"status":"twin"}`
		thread                  = `{"id":"u","thread":{"messages":[` + delivered + `,` + twin + `,` + twin + `]},"earlier":{"messages":[` + sent + `,` + queued + `,` + older + `]}}`
	)
	for _, c := range []struct {
		name      string
		inherited bool
	}{{"a thread of the state's", false}, {"an inherited thread", true}} {
		t.Run(c.name, func(t *testing.T) {
			forEach(t, databases, func(w *world) {
				w.firstNight()
				if !c.inherited {
					w.put("threads", thread)
				}
				w.asFormat1LeftIt()
				w.db.MustExec(`INSERT INTO threads (id, _raw) VALUES ('u', $1)`, thread)
				for _, r := range []struct{ item, number string }{{delivered, ""}, {twin, ""}, {twin, "#2"}, {sent, ""}, {queued, ""}, {older, ""}} {
					id := fmt.Sprintf("sha256:%x%s", sha256.Sum256([]byte(r.item)), r.number)
					w.db.MustExec(`INSERT INTO thread_messages (id, conversation_id, _raw) VALUES ($1, 'u', $2)`, id, r.item)
				}
				w.db.MustExec(`ALTER TABLE thread_messages ADD COLUMN mine TEXT`)
				w.db.MustExec(`UPDATE thread_messages SET mine = 'kept'`)
				if c.inherited {
					w.loseState()
					w.firstNight()
					w.TakeOver = true
				}

				w.publish()
				const messages = `SELECT substr(id, 1, 6) AS id, _raw->>'status' AS status, _listed FROM thread_messages WHERE conversation_id = 'u' ORDER BY 1`
				w.selects(messages,
					row{"id": "s0", "status": "old", "_listed": "false"}, row{"id": "s1", "status": "delivered", "_listed": "true"},
					row{"id": "sha256", "status": "twin", "_listed": "true"}, row{"id": "sha256", "status": "twin", "_listed": "true"})
				w.selects(`SELECT mine FROM thread_messages WHERE id = 's1'`, row{"mine": "kept"})
				equal(w, "rows that the next publish writes", w.publish().Written.Rows, 0)
			})
		})
	}
}
