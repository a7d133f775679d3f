package sink_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odysync/checkpoint"
)

// firstNight is what the destinations under testdata/format1 were published from.
func (w *world) firstNight() {
	w.put("contacts", `{"id":"a","Email":"a@example.com","email":"b@example.com","visits":7,"seen":"2027-01-02T03:04:05Z"}`, `{"id":"b","visits":1}`, `{"id":"c"}`)
	w.delete("contacts", "c")
	w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m1","body":"hello"},{"body":"no id"}]}}`)
	w.Hash, w.HashKey = []string{"thread_messages.body"}, []byte("key")
}

// The fixtures are never regenerated: they stand for what users have.
func TestWhatFormat1WroteTakesAnIncrementalPublish(t *testing.T) {
	const state, run = "0123456789abcdef", "20270102T020000Z-0001"
	forEach(t, []string{"csv", "sqlite", "postgres"}, func(w *world) {
		fixture := func(name string) string {
			text := string(must(os.ReadFile(filepath.Join("testdata", "format1", name))))
			return strings.NewReplacer(state, w.state.ID(), "fixture_schema", w.Open.Schema).Replace(text)
		}
		w.firstNight()
		snapshot := must(w.state.Snapshot(w.Context()))
		check(snapshot.Close())
		check(w.state.SaveMark(w.Context(), run, snapshot.Version))
		check(w.state.SaveLayout(w.Context(), "contacts", checkpoint.Layout{Version: snapshot.Version, JSON: fixture("layout.json")}))
		if w.db != nil {
			w.db.MustExec(fixture(w.kind + ".sql"))
			w.db.MustExec(`UPDATE thread_messages SET body = 'not rewritten' WHERE id = 'm1'`)
		} else {
			check(os.Mkdir(w.dir, 0o700))
			check(os.WriteFile(filepath.Join(w.dir, "manifest.json"), []byte(fixture("manifest.json")), 0o600))
		}

		w.put("contacts", `{"id":"a","email":"new@example.com","visits":"many"}`, `{"id":"c","vip":true}`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m1","body":"hello"},{"body":"no id"},{"id":"m2"}]}}`)
		equal(w, "notes", w.publish().Notes, []string{`contacts: column "visits" changed type from integer to text`, `contacts: new column "vip" (boolean)`})
		w.counts("contacts", 1, 1, 0)
		w.holds("contacts", row{"id": "a", "email_2": "new@example.com", "visits": "many"}, row{"id": "b", "visits": "1"}, row{"id": "c", "vip": "true"})
		equal(w, "messages", len(w.live("thread_messages")), 3)
		if w.db != nil {
			w.selects(`SELECT body FROM thread_messages WHERE id = 'm1'`, row{"body": "not rewritten"})
			w.syncedBy("contacts", "2", "1", "2")
		}
	})
}
