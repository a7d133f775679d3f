package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

func TestListsAreReadAtTheLargestLimits(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 1000, Conversations: 300, Calls: 199}, func(w *world) {
		w.run(0, "export")
		w.wantTruth(contacts, conversations, calls, threads)
		w.wantRequests(contacts, 5+1, 5+1)
		w.wantRequests(conversations, 3+1, 3+1)
		w.wantRequests(calls, 1, 1)
		w.wantRequests(threads, 300, 300)
	})
}

func TestOnlyANullCursorEndsAList(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.answer(contacts, func(cursor string) string {
			return map[string]string{
				"":       `{"contacts":[{"id":"1"},{"id":"2"}],"nextCursor":"a+/= &"}`,
				"a+/= &": `{"contacts":[],"nextCursor":"b"}`,
				"b":      `{"nextCursor":"c","contacts":[]}`,
				"c":      `{"contacts":[{"id":"3"}],"nextCursor":"d"}`,
				"d":      `{"contacts":[{"id":"4"},{"id":"5"},{"id":"6"}],"nextCursor":null}`,
			}[cursor]
		})
		w.run(0, "export")
		w.wantCounts(contacts, 6, 6, 0, 0)
	})
}

func TestAListThatNeverEndsFails(t *testing.T) {
	for _, test := range []struct {
		name, records string
		next          func(string) string
		most          int
	}{
		{"its own cursor", `{"id":"1"}`, func(c string) string { return (c + "xx")[:min(len(c)+1, 2)] }, 3},
		{"A, B, A", `{"id":"1"}`, func(c string) string { return map[string]string{"": "A", "A": "B", "B": "A"}[c] }, 3},
		{"empty pages", ``, func(c string) string { return c + "x" }, 200},
		{"the same page again", `{"id":"1"}`, func(c string) string { return c + "x" }, 201},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{Contacts: 3}, func(w *world) {
				w.answer(contacts, func(cursor string) string {
					return fmt.Sprintf(`{"contacts":[%s],"nextCursor":%q}`, test.records, test.next(cursor))
				})
				w.run(1, "export")
				w.wantSaid("contacts: the list never ends")
				w.wantRequests(contacts, 2, test.most)
				w.Intercept(nil)
				w.run(0, "export")
				w.wantTruth(contacts)
			})
		})
	}
}

func TestStaleCursors(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 1000}, func(w *world) {
		w.before(contacts, 3, func() { w.signal() })
		w.run(75, "export")
		w.ExpireCursors()
		w.before(contacts, 4, w.ExpireCursors)
		w.run(0, "export")
		w.wantSaid("has expired stream=contacts restart=1", "restart=2")
		w.wantTruth(contacts)

		w.on(contacts, func(int, http.ResponseWriter, *http.Request) bool { w.ExpireCursors(); return false })
		w.run(1, "export")
		w.wantRequests(contacts, 8, 8)
		w.wantCoverage(contacts, "partial: has expired")
		w.wantCounts(contacts, 1000, 0, 0, 0)
	})
}

func TestRecordsThatJumpBehindTheCursorAreCaught(t *testing.T) {
	for _, jumpers := range []int{1, 7} {
		inWorld(t, sandbox.Options{Conversations: 4 + jumpers, PageSize: 3}, func(w *world) {
			w.before(conversations, 2, func() {
				for _, id := range w.IDs(conversations)[4:] {
					w.Jump(conversations, id)
				}
			})
			w.run(0, "export")
			w.wantTruth(conversations, threads)
			w.wantCounts(conversations, 4+jumpers, 4+jumpers, 0, 0)
		})
	}
}

func TestAListThatIsNeverStillIsRereadThreeTimes(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 400}, func(w *world) {
		w.on(contacts, func(n int, _ http.ResponseWriter, _ *http.Request) bool {
			w.AddField(contacts, "views", fmt.Sprint(n))
			return false
		})
		w.run(0, "export")
		w.wantRequests(contacts, 2*4, 2*4)
		w.wantCounts(contacts, 400, 400, 0, 0)
	})
}

func TestAResumedSweepDeletesNothingThatItHadRead(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 800}, func(w *world) {
		w.run(0, "export")
		w.before(contacts, 3, func() { w.signal() })
		w.run(75, "export")
		w.run(0, "publish")
		w.wantCoverage(contacts, "partial: not been read to its end")
		w.run(0, "fetch", "--streams", "calls")
		w.run(0, "export")
		w.wantRequests(contacts, 2+1, 2+1)
		w.wantCounts(contacts, 800, 0, 0, 0)
		w.wantTruth(contacts)
	})
}

func TestDeleteAndReturn(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.Put(contacts, `{"id":"A"}`, `{"id":"B"}`, `{"id":"C"}`)
		w.run(0, "export")
		w.Delete(contacts, "B")
		w.run(0, "export")
		w.wantRequests(contacts, 2, 2)
		w.wantCounts(contacts, 2, 0, 0, 1)
		w.Put(contacts, `{"id":"B"}`)
		w.run(0, "export")
		w.wantCounts(contacts, 3, 1, 0, 0)
		w.wantTruth(contacts)
	})
}

func TestOneMissIsNoDelete(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.Put(contacts, `{"id":"A"}`, `{"id":"B"}`)
		w.run(0, "export")
		w.Delete(contacts, "B")
		w.before(contacts, 2, func() { w.Put(contacts, `{"id":"B"}`); w.Delete(contacts, "A") })
		w.run(0, "export")
		w.wantCounts(contacts, 2, 0, 0, 0)
	})
}

func TestAnOldSweepIsFollowedByAnother(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 800}, func(w *world) {
		w.before(contacts, 3, func() { w.signal() })
		w.run(75, "export")
		w.Edit(contacts, w.IDs(contacts)[300])
		w.Delete(contacts, w.IDs(contacts)[301])
		time.Sleep(13 * time.Hour)
		w.run(0, "export")
		w.wantTruth(contacts)
	})
}

func TestAFinishedListIsReusedOnlyRightAfterAStop(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 10, Conversations: 3000, Latency: time.Second}, func(w *world) {
		stop := func() { w.run(75, "fetch", "--streams", "contacts,conversations", "--max-duration", "5s", "--full") }
		resume := func(contactRequests int, flags ...string) {
			w.t.Helper()
			w.run(0, append([]string{"fetch", "--streams", "contacts,conversations"}, flags...)...)
			w.wantRequests(contacts, contactRequests, contactRequests)
		}
		stop()
		resume(0)
		resume(1)
		stop()
		resume(1, "--full")
		stop()
		time.Sleep(time.Hour)
		resume(1)
	})
}

func TestFullRestartsAnOrdinarySweep(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 800}, func(w *world) {
		w.before(contacts, 4, func() { w.signal() })
		w.run(75, "export")
		w.Edit(contacts, w.IDs(contacts)[300])
		w.run(0, "export", "--full")
		w.wantTruth(contacts)
	})
}

func TestMassDeletesAreHeld(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 20}, func(w *world) {
		w.run(0, "export")
		for _, id := range w.IDs(contacts)[:11] {
			w.Delete(contacts, id)
		}
		w.Add(contacts, 30)
		for _, added := range []int{30, 0} {
			w.run(4, "export")
			w.wantCoverage(contacts, "partial: --allow-deletes")
			w.wantCounts(contacts, 50, added, 0, 0)
		}
		w.run(0, "export", "--allow-deletes")
		w.wantTruth(contacts)
	})
}

func TestAnotherWorkspaceIsRefused(t *testing.T) {
	for _, sequential := range []bool{false, true} {
		inWorld(t, sandbox.Options{Seed: 1, Contacts: 10, Calls: 5, SequentialIDs: sequential}, func(w *world) {
			w.run(0, "export")
			w.t.Setenv("ODY_API_KEY", "ody_live_rotated0123456789")
			w.run(0, "export")

			mine := w.Server
			w.Server = sandbox.New(sandbox.Options{Seed: 2, Contacts: 10, Calls: 5, SequentialIDs: sequential})
			w.t.Setenv("ODY_API_KEY", "ody_live_other0123456789")
			w.run(2, "export")
			w.wantSaid("--same-workspace")
			other := w.Server
			w.Server = mine
			w.run(0, "publish")
			w.wantTruth(contacts, calls)

			w.Server = other
			w.run(0, "export", "--same-workspace", "--streams", "contacts")
			w.wantTruth(contacts)
		})
	}
}

func TestALostStateDoesNotOverwriteAnExport(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 10}, func(w *world) {
		w.run(0, "export")
		run := w.manifest("export").Run
		time.Sleep(time.Minute)
		w.run(2, "export", "--state", "other.db")
		w.wantSaid("--take-over")
		if w.manifest("export").Run != run {
			w.t.Fatal("the manifest was replaced")
		}
		w.Add(contacts, 4) // a refused run was not cut short, so its lists are read again
		w.run(0, "export", "--state", "other.db", "--take-over")
		w.wantTruth(contacts)
	})
}

func TestRecordsAreKeptAsSent(t *testing.T) {
	records := []string{
		`{"id":9007199254740992,"n":123456789012345678901234567890,"f":1.10}`,
		`{"id":9007199254740993, "a":1, "a":"\u00e9\/"}`,
		`{"id":"\ud83d","nul":"\u0000"}`,
		`{"id":"\ud83e"}`,
		`{"firstName":"No id"}`,
		`{"id":null,"firstName":"Null id"}`,
	}
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.answer(contacts, func(string) string {
			return `{"contacts":[` + strings.Join(records, ",") + ",{\r\n \"id\": \"pretty\",\n \"s\": \"a  \\u0062\"\n}],\"nextCursor\":null}"
		})
		w.run(0, "export")
		w.wantSaid("records without an id")
		if got, want := w.lines("export/latest/contacts.jsonl"), append(records, `{"id":"pretty","s":"a  \u0062"}`); !slices.Equal(got, want) {
			w.t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

func TestAStoppedSecondSweepIsAsOldAsTheFirst(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 800}, func(w *world) {
		w.run(0, "export")
		for _, stopAt := range []int{7, 9} { // in the sweep that confirms a delete, and then in the renewed one
			w.Delete(contacts, w.IDs(contacts)[0])
			w.before(contacts, stopAt, func() { w.signal() })
			w.run(75, "export")
			time.Sleep(24 * time.Hour)
			w.ExpireCursors()
		}
		w.Delete(contacts, w.IDs(contacts)[0])
		w.run(0, "export")
		w.wantTruth(contacts)
	})
}

func TestASweepThatTakesSeveralNightsStillEnds(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 2000, Latency: 10 * time.Second}, func(w *world) {
		for night := 1; w.try("export", "--streams", "contacts", "--max-duration", "45s") != 0; night++ {
			if time.Sleep(24 * time.Hour); night == 8 {
				w.t.Fatalf("not done after eight nights:\n%s", w.output)
			}
		}
		w.wantTruth(contacts)
	})
}

func TestDeletesAreGuardedBeforeAFirstSweepHasFinished(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 600}, func(w *world) {
		w.before(contacts, 2, func() { w.signal() })
		w.run(75, "export")
		time.Sleep(24 * time.Hour)
		w.answer(contacts, func(string) string { return `{"contacts":[],"nextCursor":null}` })
		w.run(4, "export")
		w.wantCoverage(contacts, "partial: 200 of 200")
	})
}
