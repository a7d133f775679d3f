package sync

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"odysync/api/sandbox"
	"odysync/record"
)

func TestEveryStreamHasAReader(t *testing.T) {
	for _, stream := range record.Streams {
		if readers[stream.Kind] == nil {
			t.Errorf("nothing reads %s", stream.Name)
		}
	}
}

func TestASweepThatNeedsTwoNightsOfAQuotaEnds(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 150, PageSize: 10}, func(w *world) {
		w.Streams, w.budget = []string{contacts}, 10
		w.nightsUntilDone(4, func() {})
		for _, w.Full = range []bool{false, true} { // now that its length is known
			w.nightsUntilDone(2, func() {})
			w.want(contacts, 150, "")
		}
	})
}

func TestTheDeleteGuardLooksBackAWeek(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 100}, func(w *world) {
		lose := func(count int) {
			for _, id := range w.IDs(contacts)[:count] {
				w.Delete(contacts, id)
			}
			w.night()
		}
		w.night()
		lose(49)
		w.want(contacts, 51, "")
		lose(24)
		for range 9 {
			w.want(contacts, 51, "leave 27 of the 100")
			if !slices.Equal(w.result.Held, []string{contacts}) {
				t.Fatalf("held: %q", w.result.Held)
			}
			w.night()
		}
		w.AllowDeletes = true
		w.night()
		w.AllowDeletes = false
		lose(7)
		w.want(contacts, 20, "")
		time.Sleep(guardedFor)
		lose(9)
		w.want(contacts, 11, "")
	})
}

func TestAListThatOnlyTurnsOverIsNotHeld(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 50}, func(w *world) {
		for range 6 {
			w.night()
			w.want(contacts, 50, "")
			for _, id := range w.IDs(contacts)[:15] {
				w.Delete(contacts, id)
			}
			w.Add(contacts, 15)
		}
	})
}

func TestGapsInCalls(t *testing.T) {
	for _, c := range []struct {
		name               string
		perReply, newCalls int
		records            int
		reason             string
	}{
		{"a short reply that reaches a stored call", 199, 198, 208, ""},
		{"a reply that is one short", 199, 400, 209, "out of reach"},
		{"a very short reply", 10, 10, 20, "out of reach"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{Calls: 10, CallsPerReply: c.perReply}, func(w *world) {
				w.night()
				w.Add(calls, c.newCalls)
				w.night()
				w.want(calls, c.records, c.reason)
			})
		})
	}
}

func TestAnEmptyListOfCallsIsDoubtedUntilTheyReturn(t *testing.T) {
	inWorld(t, sandbox.Options{Calls: 10}, func(w *world) {
		w.night()
		w.on(calls, always(`{"calls":[]}`))
		w.night()
		w.want(calls, 10, "lists no calls")
		w.answer = nil
		w.night()
		w.want(calls, 10, "")
	})
}

func TestACappedSearchStaysPartial(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		for i := range 120 {
			w.Put(messages, fmt.Sprintf(`{"id":"m%d","body":"invoice"}`, i))
		}
		w.Streams = []string{messages}
		for _, term := range []string{"invoice", "nothing"} {
			w.Search = []string{term}
			w.night()
			w.want(messages, 100, `reached that for ["invoice"]`)
		}
		w.on("search", always(`{"messages":[]}`))
		w.Search = []string{"invoice"}
		w.night()
		w.want(messages, 100, "")
	})
}
