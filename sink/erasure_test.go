package sink_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"odysync/checkpoint"
	"odysync/record/erasure"
)

const (
	annsNumber = "+14155550111"
	annsCall   = `{"id":"k1","direction":"inbound","from":"+14155550111","to":"+15125550100","note":"annmark"}`
	bobsCall   = `{"id":"k2","direction":"inbound","from":"+14155550222","to":"+15125550100"}`
)

func (w *world) putAnnAndBob() {
	w.put("contacts", `{"id":"ann","firstName":"annmark","phone":"+14155550111"}`, `{"id":"bob","phone":"+14155550222"}`)
	w.put("calls", annsCall, bobsCall)
	w.commit("calls", checkpoint.Commit{Progress: &checkpoint.Progress{Coverage: checkpoint.Partial, Reason: "no answer for " + annsNumber}})
	w.put("conversations", `{"id":"alone","participants":["+14155550111"]}`, `{"id":"both","participants":["+14155550111","+14155550222"]}`)
	w.put("threads",
		`{"id":"alone","thread":{"messages":[{"id":"m1","direction":"inbound","from":"+14155550111","body":"annmark"}]}}`,
		`{"id":"both","thread":{"messages":[{"id":"m2","direction":"inbound","from":"+14155550111","body":"annmark"},`+
			`{"id":"m3","direction":"inbound","from":"+14155550222","body":"hello"}]}}`)
}

func (w *world) forget(who string) {
	snapshot := must(w.state.Snapshot(w.Context()))
	plan := must(must(w.state.Erasures(w.Context())).Plan(w.Context(), snapshot.EveryRecord, erasure.Request{Who: []string{who}}))
	check(snapshot.Close())
	check(w.state.Erase(w.Context(), plan))
	check(w.state.FinishErasures(w.Context()))
}

// lacksAnn reads every byte that a test can reach, and in PostgreSQL every row.
func (w *world) lacksAnn() {
	w.Helper()
	held := map[string][]byte{}
	switch w.kind {
	case "postgres":
		var tables []string
		check(w.db.Select(&tables, `SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema`))
		for _, name := range tables {
			var rows []string
			check(w.db.Select(&rows, `SELECT CAST(t AS text) FROM "`+name+`" t`))
			held[name] = []byte(strings.Join(rows, "\n"))
		}
	case "sqlite":
		for _, suffix := range []string{"", "-wal"} {
			held["the file"+suffix], _ = os.ReadFile(strings.TrimPrefix(w.spec, "sqlite:") + suffix) // there may be no log
		}
	default:
		for name, data := range w.files() {
			held[name] = unpack(name, data)
		}
	}
	var bobIsThere bool
	for name, data := range held {
		bobIsThere = bobIsThere || bytes.Contains(data, []byte("4155550222"))
		if bytes.Contains(data, []byte("annmark")) || bytes.Contains(data, []byte("4155550111")) {
			w.Errorf("Ann is still in %s", name)
		}
	}
	equal(w, "Bob is there", bobIsThere || w.kind == "parquet", true) // its pages are compressed, so its rows are read below
	w.holds("contacts", row{"id": "bob", "phone": "+14155550222"})
	if w.kind != "jsonl" {
		w.holds("thread_messages", row{"id": "m3", "conversation_id": "both", "direction": "inbound", "from": "+14155550222", "body": "hello"})
	}
}

func TestAnErasureIsCaughtUpAfterMissedNights(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.Open.Keep, w.Open.Changes = 1, true
		w.putAnnAndBob()
		w.publish()
		w.delete("conversations", "alone")
		w.delete("threads", "alone")
		w.publish()

		w.forget(annsNumber)
		elsewhere := w.job
		elsewhere.To = []string{"jsonl:" + w.TempDir()}
		must(elsewhere.run(w.Context(), w.state))

		w.publish()
		w.lacksAnn()
		w.counts("calls", 0, 0, 1)
		w.counts("threads", 0, 1, 0)
		equal(w, "erased calls", w.manifest().Streams["calls"].Erased, 1)
		w.publish()
		w.counts("calls", 0, 0, 0)
	})
}

func TestAnErasureReachesInheritedRows(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.putAnnAndBob()
		w.publish()

		// The new state never has her call, her conversation or her message in the group.
		w.loseState()
		w.put("contacts", `{"id":"ann","phone":"+14155550111"}`, `{"id":"bob","phone":"+14155550222"}`)
		w.put("threads", `{"id":"both","thread":{"messages":[{"id":"m3","direction":"inbound","from":"+14155550222","body":"hello"}]}}`)
		w.TakeOver = true
		w.publish()

		w.forget("ann")
		w.publish()
		w.lacksAnn()
		w.selects(`SELECT id FROM calls`, row{"id": "k2"})
	})
}

func TestAFeedThatRestartsStillDeletesWhatWasErased(t *testing.T) {
	forEach(t, []string{"jsonl"}, func(w *world) {
		w.Open.Changes = true
		w.putAnnAndBob()
		w.publish()
		w.forget(annsNumber)
		w.Streams = []string{"contacts"}
		w.notesSay(w.publish(), "earlier runs still hold them")
		w.Streams = nil
		calls := w.publish().Manifest.Streams["calls"]
		equal(w, "feed", string(w.content(calls.Changes, calls.ChangesSHA256)),
			`{"op":"deleted","id":"k1","record":{"id":"k1"}}`+"\n"+`{"op":"added","id":"k2","record":`+bobsCall+"}\n")
		w.counts("calls", 1, 0, 1)
	})
}
