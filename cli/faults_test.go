package cli

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

func TestAFaultyReplyIsRetriedAndNeverEndsAList(t *testing.T) {
	for _, test := range []struct {
		name  string
		fault sandbox.Fault
		exit  int
	}{
		{"500", sandbox.Internal, 75},
		{"502", sandbox.BadGateway, 75},
		{"503", sandbox.Unavailable, 75},
		{"504", sandbox.GatewayTimeout, 75},
		{"dropped", sandbox.Dropped, 75},
		{"half a body", sandbox.HalfBody, 75},
		{"silence", sandbox.Stall, 75},
		{"a trickle", sandbox.Trickle, 75},
		{"half the JSON", sandbox.HalfJSON, 1},
		{"no body", sandbox.NoBody, 1},
		{"a web page", sandbox.HTMLPage, 1},
		{"an empty object", sandbox.EmptyObject, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{Contacts: 300, Conversations: 2, Calls: 2}, func(w *world) {
				for _, route := range []string{contacts, conversations, calls, threads} {
					w.FailNext(route, test.fault, test.fault)
				}
				w.run(0, "export", "--retries", "2")
				w.wantTruth(contacts, conversations, calls, threads)

				began := time.Now()
				w.FailNext(contacts, test.fault, test.fault, test.fault)
				w.run(test.exit, "export", "--retries", "2")
				w.wantRequests(contacts, 3, 3)
				w.wantCoverage(contacts, "partial: the last fetch failed")
				w.wantCounts(contacts, 300, 0, 0, 0)
				w.wantTruth(conversations, calls, threads)
				if took := time.Since(began); took > 3*31*time.Second {
					w.t.Errorf("three attempts took %s", took)
				}
			})
		})
	}
}

func TestAMissingScopeStopsOnlyItsStream(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 5, Calls: 5, Scopes: []string{"contacts:read"}}, func(w *world) {
		w.run(3, "export", "--streams", "contacts,calls")
		w.wantSaid("calls: Ody refused the request (403 permission_denied, request odysync-", "calls:read", "give the key that scope")
		w.wantRequests(calls, 1, 1)
		w.wantTruth(contacts)
		w.wantCoverage(calls, "skipped: 403")
	})
}

func TestABadNightLeavesTheLastExport(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 5, Conversations: 5, Key: "ody_live_first0123456789"}, func(w *world) {
		w.run(0, "export")
		run := w.manifest("export").Run
		w.SetFaults(1, sandbox.Internal)
		w.run(75, "export")
		w.t.Setenv("ODY_API_KEY", "ody_live_revoked0123456789")
		w.run(3, "export")
		w.wantSaid("Ody refused the key (401 unauthenticated", "check ODY_API_KEY")
		if w.manifest("export").Run != run {
			w.t.Fatal("a night with no data has published")
		}
	})
}

func TestOversizedRepliesAreRefusedAtOnce(t *testing.T) {
	for _, test := range []struct{ saying, body string }{
		{"over 64 MB", `{"contacts":[{"id":"1","notes":"` + strings.Repeat("x", 64<<20) + `"}],"nextCursor":null}`},
		{"nested", `{"contacts":[{"id":"1","tags":` + strings.Repeat("[", 1<<20)},
	} {
		t.Run(test.saying, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.answer(contacts, func(string) string { return test.body })
				w.run(1, "export")
				w.wantSaid(test.saying)
				w.wantRequests(contacts, 1, 1)
			})
		})
	}
}

func TestAWaitThatCannotBeSatOutStopsTheRunNow(t *testing.T) {
	for _, flags := range [][]string{{"--max-duration", "1m"}, {}} {
		inWorld(t, sandbox.Options{Contacts: 600}, func(w *world) {
			w.on(contacts, func(n int, out http.ResponseWriter, _ *http.Request) bool {
				if n == 2 {
					out.Header().Set("Retry-After", "86400")
					out.WriteHeader(http.StatusTooManyRequests)
				}
				return n == 2
			})
			began := time.Now()
			w.run(75, append([]string{"export"}, flags...)...)
			if time.Since(began) > 2*time.Second {
				w.t.Errorf("waited for %s", time.Since(began))
			}
			w.run(0, "export")
			w.wantRequests(contacts, 2+1, 2+1)
			w.wantTruth(contacts)
		})
	}
}

func TestThreadsYieldTheRateLimitToLists(t *testing.T) {
	limit := sandbox.RateLimit{Requests: 20, Window: time.Minute}
	inWorld(t, sandbox.Options{Contacts: 6000, Conversations: 300, Latency: 50 * time.Millisecond, RateLimit: limit}, func(w *world) {
		w.run(75, "export", "--max-duration", "150s")
		w.wantTruth(contacts, conversations)
		w.wantCoverage(threads, "partial: yet to be read")
		w.run(0, "export")
		w.wantTruth(threads)
		if w.Throttled() > 0 {
			w.t.Errorf("%d requests got 429", w.Throttled())
		}
	})
}

func TestWrongSettingsAreNamedBeforeAnyRequest(t *testing.T) {
	for _, test := range []struct {
		saying string
		args   []string
	}{
		{`unknown stream "contact": did you mean contacts?`, []string{"export", "--streams", "contact"}},
		{`unknown destination "xml": use jsonl:DIR`, []string{"export", "--to", "xml:out"}},
		{"unknown flag: --dry-run", []string{"export", "--dry-run"}},
		{`unknown command "exprot"`, []string{"exprot"}},
		{"from 1 to 1024", []string{"fetch", "--concurrency", "0"}},
		{"use https", []string{"fetch", "--ody-url", "http://ody.invalid"}},
		{"ODYSYNC_HASH_KEY is not set", []string{"export", "--hash", "contacts.email"}},
		{"run `odysync fetch` first", []string{"publish"}},
	} {
		t.Run(test.saying, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.run(2, test.args...)
				w.wantSaid(test.saying)
				if left, _ := os.ReadDir("."); w.Requests() > 0 || len(left) > 0 {
					w.t.Fatalf("%q made %d requests and left %v", test.args, w.Requests(), left)
				}
			})
		})
	}
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.t.Setenv("ODY_API_KEY", "")
		w.run(2, "export")
		w.wantSaid("ODY_API_KEY is not set")
	})
}

func TestADemoKeepsToItsFolder(t *testing.T) {
	inWorld(t, demoWorkspace, func(w *world) {
		w.t.Setenv("ODYSYNC_STATE", "real.db")
		w.t.Setenv("ODYSYNC_TO", "jsonl:real")
		w.run(75, "export", "--demo", "--max-duration", "1s")
		w.run(0, "export", "--demo")
		left, _ := os.ReadDir(".")
		if len(left) != 1 || !slices.Equal([]int{demoWorkspace.Contacts, demoWorkspace.Conversations}, []int{len(w.lines("demo/export/latest/contacts.jsonl")), len(w.lines("demo/export/latest/threads.jsonl"))}) {
			w.t.Fatalf("the demo left %v", left)
		}
		if _, err := os.Stat("demo/archive/index.html"); err != nil || !strings.HasSuffix(w.output, "open demo/archive/index.html in a browser.\n") {
			w.t.Fatalf("the demo does not end with an archive to open (%v):\n%s", err, w.output)
		}
	})
}

func TestARouteThatOnlyAnswers429EndsTheRun(t *testing.T) {
	inWorld(t, sandbox.Options{Calls: 5}, func(w *world) {
		w.on(contacts, func(_ int, out http.ResponseWriter, _ *http.Request) bool {
			out.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		w.run(75, "export", "--max-duration", "3h")
		w.wantSaid("contacts: gave up after an hour")
	})
}

func TestAnExportThatPublishesNothingIsNoSuccess(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.run(2, "export", "--streams", "messages")
		w.wantSaid("nothing to publish")
	})
}

func TestAnEmptiedStateIsNotTakenForOne(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.run(0, "fetch")
		if err := os.Truncate("odysync.db", 0); err != nil {
			w.t.Fatal(err)
		}
		for _, command := range []string{"status", "publish"} {
			w.run(2, command)
			w.wantSaid("odysync.db is empty")
		}
	})
}
