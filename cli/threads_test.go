package cli

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

func TestOnlyDueThreadsAreFetched(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 110, Latency: time.Millisecond}, func(w *world) {
		w.run(0, "export")
		ids := w.IDs(conversations)
		w.Jump(conversations, ids[50])
		w.Delete(conversations, ids[51])
		w.Add(conversations, 1)
		w.run(0, "export")
		const due, deleted, rotation = 2, 1, 4
		w.wantRequests(threads, due+deleted+rotation, due+deleted+rotation)
		w.wantCounts(threads, 110, 1, 1, 1)
		w.wantTruth(threads)

		w.EditThread(ids[100])
		for range 28 {
			w.run(0, "export")
			w.wantRequests(threads, 4, 4)
		}
		w.wantTruth(threads)

		w.EditThread(ids[100])
		w.run(0, "export", "--full")
		w.wantRequests(threads, 110, 110)
		w.wantTruth(threads)
	})
}

func TestThreadsFallBehindWithoutClaimingOtherwise(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 5}, func(w *world) {
		w.run(0, "export")
		w.run(0, "export", "--streams", "conversations")
		w.wantCoverage(threads, "complete")
		w.Add(conversations, 1)
		w.run(0, "export", "--streams", "conversations")
		w.wantCoverage(threads, "partial: conversations have changed")
		w.run(0, "export", "--streams", "threads")
		w.wantTruth(threads)
	})
}

func TestAStoppedFullRunGoesOnWithItsThreads(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 100, Latency: time.Second}, func(w *world) {
		w.run(0, "export")
		for _, id := range w.IDs(conversations) {
			w.EditThread(id)
		}
		args := []string{"export", "--full", "--concurrency", "4", "--max-duration", "20s"}
		w.run(75, args...)
		w.wantCoverage(threads, "partial: yet to be read")
		w.run(0, args...)
		w.wantTruth(threads)
	})
}

func TestThreadsThatCannotBeHad(t *testing.T) {
	for _, test := range []struct{ status, exit int }{
		{http.StatusNotFound, 0},
		{http.StatusInternalServerError, 75},
		{http.StatusForbidden, 3},
	} {
		t.Run(http.StatusText(test.status), func(t *testing.T) {
			inWorld(t, sandbox.Options{Conversations: 50}, func(w *world) {
				bad := w.IDs(conversations)[0]
				w.on(bad, func(_ int, out http.ResponseWriter, _ *http.Request) bool { out.WriteHeader(test.status); return true })
				w.run(test.exit, "export")
				w.wantCoverage(threads, "partial")
				w.wantCounts(threads, 49, 49, 0, 0)
				w.Intercept(nil)
				w.run(0, "export")
				w.wantTruth(threads)
			})
		})
	}
}

func TestThreadsGiveUpWhenAllFail(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 1000}, func(w *world) {
		w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.Path, "/conversations/") {
				out.WriteHeader(http.StatusBadGateway)
				return
			}
			next.ServeHTTP(out, r)
		})
		w.run(75, "export", "--retries", "0")
		w.wantRequests(threads, 33, 100)
	})
}

func TestNoThreadRoute(t *testing.T) {
	for _, count := range []int{3, 500} {
		inWorld(t, sandbox.Options{Conversations: count, NoThreadRoute: true}, func(w *world) {
			w.run(0, "export")
			w.wantCoverage(threads, "skipped: 404")
			w.wantRequests(threads, 3, 8)
		})
	}
}

func TestACappedThreadKeepsItsHistory(t *testing.T) {
	for _, test := range []struct{ name, sign, want string }{
		{"no sign", "", "complete"},
		{"a sign of more", "hasMore", "partial: more pages"},
		{"a cursor", sandbox.PagedThreads, "complete"},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{Conversations: 1, ThreadLength: 3, ThreadCap: 3, ThreadCapSign: test.sign}, func(w *world) {
				for range 5 {
					w.run(0, "export")
					w.Jump(conversations, w.IDs(conversations)[0])
				}
				w.run(0, "export")
				w.wantCoverage(threads, test.want)
				line := w.lines("export/latest/threads.jsonl")[0]
				var items []string
				for _, part := range []string{"thread", "earlier"} {
					for _, item := range gjson.Get(line, part+".messages").Array() {
						items = append(items, item.Raw)
					}
				}
				if got := fmt.Sprint(len(w.byID(messages, items)), len(w.Truth(messages))); got != "8 8" {
					w.t.Fatalf("kept and ever sent: %s messages, want 8 8\n%s", got, line)
				}
			})
		})
	}
}

// refuseThreads answers with a status for each conversation in the map.
func (w *world) refuseThreads(statuses map[string]int) {
	w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if status := statuses[path.Base(r.URL.Path)]; status != 0 {
			out.WriteHeader(status)
			return
		}
		next.ServeHTTP(out, r)
	})
}

func TestThreadsThatAlwaysFailHoldUpNoOther(t *testing.T) {
	for _, test := range []struct{ status, exit int }{
		{http.StatusForbidden, 3},
		{http.StatusNotFound, 0},
	} {
		t.Run(http.StatusText(test.status), func(t *testing.T) {
			inWorld(t, sandbox.Options{Conversations: 100}, func(w *world) {
				statuses := map[string]int{}
				for _, id := range w.IDs(conversations)[:40] {
					statuses[id] = test.status
				}
				w.refuseThreads(statuses)
				w.run(test.exit, "export", "--concurrency", "4")
				for range 5 { // an outage stops a run, so it takes a few to try each of them once
					w.try("export", "--concurrency", "4")
				}
				w.Add(conversations, 10)
				w.run(0, "export", "--concurrency", "4")
				w.wantCoverage(threads, fmt.Sprintf("partial: Ody answered %d for 40 of the conversations", test.status))
				w.wantCounts(threads, 70, 10, 0, 0)
			})
		})
	}
}

func TestAFullRunAfterOneWithFailuresReadsEveryThread(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 20}, func(w *world) {
		ids := w.IDs(conversations)
		w.refuseThreads(map[string]int{ids[0]: http.StatusInternalServerError, ids[19]: http.StatusForbidden})
		w.run(3, "export", "--full", "--retries", "0", "--concurrency", "1")
		w.Intercept(nil)
		for _, id := range ids {
			w.EditThread(id)
		}
		w.run(0, "export", "--full")
		w.wantTruth(threads)
	})
}
