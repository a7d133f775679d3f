package sink_test

import "testing"

// syncedBy checks which publish, by its sequence, last changed each row of a table in the order of id.
func (w *world) syncedBy(name string, want ...string) {
	w.Helper()
	var got []string
	for _, r := range w.query(`SELECT sequence FROM ` + name + ` LEFT JOIN _runs ON published_at = _synced_at ORDER BY id`) {
		got = append(got, r["sequence"])
	}
	equal(w, "publishes that last changed the rows of "+name, got, want)
}

func TestSyncedAtMovesOnlyWithItsRow(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("contacts", `{"id":"a","v":1,"at":"2027-01-02T03:04:05Z","x":0.5,"ok":true,"j":[1]}`, `{"id":"b","v":1}`, `{"id":"c","v":1}`, `{"id":"d","ssn":"1"}`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m1"}]}}`)
		w.publish()
		w.put("contacts", `{"id":"b","v":2}`)
		w.delete("contacts", "c")
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m1"},{"id":"m2"}]}}`)
		equal(w, "rows written", w.publish().Written.Rows, 4)
		w.syncedBy("contacts", "1", "2", "2", "1")
		w.syncedBy("thread_messages", "1", "2")

		w.Drop = []string{"contacts.ssn"}
		w.publish()
		w.syncedBy("contacts", "1", "2", "2", "3")
	})
}

func TestADatabaseGetsNothingThatWasDeletedBeforeItsFirstPublish(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("contacts", `{"id":"early","v":"SECRET"}`, `{"id":"late","n":1}`, `{"id":"live"}`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m","v":"SECRET"}]}}`)
		w.delete("contacts", "early")
		w.delete("threads", "t")
		w.publish()
		w.leaks(false)

		w.delete("contacts", "late")
		for _, rewrite := range []func(){
			func() { w.put("contacts", `{"id":"live","n":"now text"}`) },
			func() { w.Drop = []string{"contacts.n"} },
			func() { w.db.MustExec(`DROP TABLE contacts; DROP TABLE thread_messages`) },
			func() { w.db.MustExec(`DELETE FROM contacts`) },
		} {
			rewrite()
			w.publish()
			w.leaks(false)
			w.selects(`SELECT id FROM contacts WHERE _deleted_at IS NOT NULL`, row{"id": "late"})
		}

		w.IncludeDeleted = true
		w.publish()
		w.selects(`SELECT id FROM contacts WHERE _deleted_at IS NOT NULL ORDER BY id`, row{"id": "early"}, row{"id": "late"})
		w.selects(`SELECT id FROM thread_messages WHERE _deleted_at IS NOT NULL`, row{"id": "m"})

		w.IncludeDeleted, w.Drop = false, []string{"contacts.n", "contacts.v", "thread_messages.v"}
		w.publish()
		w.leaks(false)
	})
}
