package cli

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/api/sandbox"
)

func TestCallsPileUpUntilThereIsAHole(t *testing.T) {
	inWorld(t, sandbox.Options{Calls: 150}, func(w *world) {
		for range 3 {
			w.run(0, "export")
			w.wantTruth(calls)
			w.Add(calls, 199)
		}
		w.Add(calls, 1)
		w.run(4, "export")
		time.Sleep(48 * time.Hour)
		w.run(0, "export")
		w.wantCoverage(calls, "partial: out of reach on 2000-01-01")
		w.run(4, "export", "--require-complete")
		w.run(0, "export", "--require-complete", "--streams", "contacts,messages")
	})
}

func TestAHoleWaitsForARunThatCanExit4(t *testing.T) {
	inWorld(t, sandbox.Options{Calls: 200}, func(w *world) {
		w.FailNext(contacts, sandbox.Internal)
		w.run(75, "export", "--retries", "0")
		w.run(4, "export")
		w.run(0, "export")
	})
}

func TestCallsAreReadFirstAndAgainDuringALongRun(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 8000, Calls: 100, Latency: 20 * time.Second}, func(w *world) {
		w.on(contacts, func(n int, _ http.ResponseWriter, _ *http.Request) bool {
			if w.Requests(calls) == 0 {
				w.t.Error("contacts came before calls")
			}
			if n < 30 {
				w.Add(calls, 15)
			}
			return false
		})
		w.run(0, "export")
		w.wantTruth(calls)
	})
}

func TestSearch(t *testing.T) {
	for _, key := range []string{"messages", "results", "hits"} {
		inWorld(t, sandbox.Options{SearchKey: key}, func(w *world) {
			for i := range 250 {
				w.Put(messages, fmt.Sprintf(`{"id":"m%d","body":"invoice %d"}`, i, i))
			}
			w.Put(messages, `{"id":"odd","body":"R&D, 50% = a+b"}`)
			w.run(0, "export", "--search", "R&D, 50% = a+b", "--search", "nothing", "--require-complete")
			w.wantCoverage(messages, "complete")
			w.wantCounts(messages, 1, 1, 0, 0)

			w.run(0, "export", "--search", "invoice")
			w.wantCoverage(messages, `partial: stops at 100 hits, and reached that for ["invoice"]`)
			w.wantCounts(messages, 101, 100, 0, 0)
			w.run(4, "export", "--search", "invoice", "--require-complete")

			w.run(0, "export", "--require-complete")
			w.wantCoverage(messages, "partial: --search")
			w.wantCounts(messages, 101, 0, 0, 0)
		})
	}
}

func TestSearchWithoutATerm(t *testing.T) {
	for _, test := range []struct {
		name   string
		answer sandbox.EmptySearch
		want   string
	}{
		{"refused", sandbox.SearchRefused, "skipped: --search"},
		{"no hits", sandbox.SearchEmpty, "skipped: --search"},
		{"every message", sandbox.SearchAll, "partial: 100 hits"},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{Conversations: 100, SearchWithoutQuery: test.answer}, func(w *world) {
				w.run(0, "export")
				w.wantRequests(messages, 1, 1)
				w.wantCoverage(messages, test.want)
			})
		})
	}
}

func TestCallsWhoseCommitFailedAreStoredByTheNextRead(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 4000, Calls: 150, Latency: 20 * time.Second}, func(w *world) {
		w.run(0, "fetch", "--streams", "conversations")
		state := sqlx.MustOpen("sqlite3", "odysync.db")
		defer state.Close()
		state.MustExec(`CREATE TRIGGER refuse BEFORE INSERT ON blocks WHEN new.stream = 'calls' BEGIN SELECT RAISE(ABORT, 'no room'); END`)
		w.before(calls, 2, func() {
			state.MustExec(`DROP TRIGGER refuse`)
			w.Edit(calls, w.IDs(calls)[7])
		})
		w.run(0, "export")
		w.wantTruth(calls)
	})
}
