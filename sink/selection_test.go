package sink_test

import (
	"strings"
	"testing"

	"odysync/sink"
)

func TestAStreamThatWasLeftOutCatchesUp(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		w.put("threads", `{"id":"t","thread":{"v":"SECRET"}}`, `{"id":"u","thread":{}}`)
		w.Streams = []string{"contacts"}
		equal(w, "reason", w.publish().Manifest.Streams["threads"].Reason, "left out by --streams")
		w.holds("contacts", row{"id": "a"})
		w.leaks(false)

		w.Streams = nil
		w.publish()
		w.put("threads", `{"id":"t","thread":{"v":2}}`)
		w.delete("threads", "u")
		w.Streams = []string{"contacts"}
		w.publish()
		w.Streams = nil
		w.publish()
		w.holds("threads", row{"id": "t", "thread": `{"v":2}`})

		w.Streams = []string{"calls"}
		w.refuses("check --streams")
	})
}

func TestNewRulesReachATableThatWasLeftOut(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		w.put("calls", `{"id":"k","to":"SECRET"}`)
		w.publish()
		w.Streams, w.Drop = []string{"contacts"}, []string{"calls.to"}
		w.publish()
		w.selects(`SELECT id, "to", _raw->>'to' AS raw FROM calls`, row{"id": "k"})
	})
}

func TestDemoDataNeverMixesWithRealData(t *testing.T) {
	for _, c := range []struct {
		name      string
		demoFirst bool
		saying    string
	}{
		{"real over demo", true, "holds the demo's invented data"},
		{"demo over real", false, "holds real data"},
	} {
		t.Run(c.name, func(t *testing.T) {
			forEach(t, []string{"jsonl", "sqlite", "postgres"}, func(w *world) {
				w.put("calls", `{"id":"first"}`)
				w.Demo = c.demoFirst
				w.publish()
				w.loseState()
				w.put("calls", `{"id":"second"}`)
				w.Demo, w.TakeOver = !c.demoFirst, true
				w.refuses(c.saying)
			})
		})
	}
}

func TestTheFirstReleasesDemoIsKnownByItsSize(t *testing.T) {
	for _, c := range []struct {
		name   string
		calls  int
		isDemo bool
	}{{"the demo", 150, true}, {"a business", 151, false}} {
		t.Run(c.name, func(t *testing.T) {
			last := &sink.Manifest{Streams: map[string]*sink.Entry{
				"contacts": {Records: 8000}, "conversations": {Records: 500}, "threads": {Records: 500}, "calls": {Records: c.calls},
			}}
			if _, _, err := (sink.Options{TakeOver: true}).Admit(t.Context(), nil, last); (err != nil) != c.isDemo {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestTheResultSaysWhatWasWritten(t *testing.T) {
	forEach(t, []string{"jsonl", "jsonl+s3", "sqlite"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`, `{"id":"b"}`)
		w.put("calls", `{"id":"k"}`)
		result := w.publish()
		_, place, _ := strings.Cut(w.spec, ":")
		want := place + "/" + result.Manifest.Run + "/ (2 files, 33 B)"
		if w.db != nil {
			want = place + " (2 tables, 3 rows new or changed)"
		} else if w.dir != "" {
			want = place + "/latest/ (2 files, 33 B)"
		}
		equal(w, "summary", result.Written.String(), want)
	})
}
