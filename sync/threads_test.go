package sync

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"odysync/api"
	"odysync/api/sandbox"
	"odysync/record"
)

func TestAnySignOfMoreMessagesMakesThreadsPartial(t *testing.T) {
	const one = `"messages":[{"id":"m","body":"Hi"}]`
	for _, c := range []struct{ name, listed, reply, reason string }{
		{"no sign", ``, `{` + one + `,"total":1,"hasMore":false}`, ""},
		{"other counts", `,"unreadCount":5`, `{` + one + `,"unreadCount":5}`, ""},
		{"a total", ``, `{` + one + `,"total":130}`, "counts more messages (total)"},
		{"a nested count", ``, `{` + one + `,"conversation":{"messageCount":130}}`, "conversation.messageCount"},
		{"a count in the list", `,"messageCount":130`, `{` + one + `}`, "list of conversations counts more"},
		{"a flag", ``, `{` + one + `,"meta":{"pagination":{"hasMore":true}}}`, "more pages (meta.pagination.hasMore)"},
		{"another cursor", ``, `{` + one + `,"olderCursor":"x"}`, "more pages (olderCursor)"},
		{"a cursor that is ignored", ``, `{"messages":[{"body":"No id"}],"nextCursor":"x"}`, "more pages (nextCursor)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.Put(conversations, `{"id":"t"`+c.listed+`}`)
				w.on("t", always(c.reply))
				for range 2 {
					w.night()
					w.want(threads, 1, c.reason)
					w.wantMessages(1)
				}
			})
		})
	}
}

func TestMessagesThatCannotBeFoundAreSaidSoUntilAFieldIsNamed(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 100, ThreadLength: 1}, func(w *world) {
		w.Put(conversations, `{"id":"t"}`)
		w.on("t", always(`{"id":"t","log":[{"k":1},{"k":2}]}`))
		w.night()
		w.want(threads, 101, "its fields are: id, log;")

		var err error
		w.Reader, err = record.NewReader([]string{"messages=log"}, nil)
		w.check(err)
		w.night()
		w.want(threads, 101, "")
		w.wantMessages(102)
		if len(w.asked) > 4 {
			t.Errorf("the new setting took %d requests", len(w.asked))
		}
	})
}

func TestAThreadsCursorIsFollowed(t *testing.T) {
	for _, shape := range append([]sandbox.Shape{sandbox.Bulk}, sandbox.Shapes...) {
		t.Run(string(shape), func(t *testing.T) {
			options := sandbox.Options{Shape: shape, Contacts: 3, Conversations: 3, ThreadLength: 40, ThreadCap: 7, ThreadCapSign: sandbox.PagedThreads}
			inWorld(t, options, func(w *world) {
				w.night()
				w.want(threads, 3, "")
				w.wantEveryMessage()
				w.Full = true
				w.night()
				w.wantNoChange(threads)
			})
		})
	}
}

func TestWhenALaterPageOfAThreadFails(t *testing.T) {
	for _, c := range []struct {
		name          string
		status, times int
		messages      int
		reason        string
	}{
		{"a stale cursor", http.StatusBadRequest, 1, 4, ""},
		{"a cursor that is never taken", http.StatusBadRequest, 9, 2, "more pages"},
		{"an outage", http.StatusBadGateway, 9, 0, "Ody answered 502"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{Conversations: 1, ThreadLength: 4, ThreadCap: 2, ThreadCapSign: sandbox.PagedThreads}, func(w *world) {
				w.on(w.IDs(conversations)[0], func(r *http.Request) any {
					if !r.URL.Query().Has("cursor") || c.times == 0 {
						return nil
					}
					c.times--
					return c.status
				})
				if err := w.try(); (err != nil) != (c.messages == 0) {
					t.Fatalf("the fetch returned %v", err)
				}
				w.want(threads, min(c.messages, 1), c.reason)
				w.wantMessages(c.messages)
			})
		})
	}
}

func TestNewSignaturesAndKeyOrderAreNoChange(t *testing.T) {
	for _, shape := range sandbox.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			options := sandbox.Options{
				Shape: shape, Contacts: 60, Conversations: 100, Calls: 20, ThreadLength: 2, PageSize: 40,
				ShuffleKeys: true, Media: sandbox.MediaOptions{Links: sandbox.SignedLinks, Everywhere: true},
			}
			inWorld(t, options, func(w *world) {
				w.night()
				w.wantRequests(threads, 100)
				w.night()
				w.wantNoChange(contacts, conversations, calls, threads)
				w.wantRequests(contacts, 2+1)
				w.wantRequests(threads, 3)
			})
		})
	}
}

func TestARecordWithoutAnIDSurvivesANewSignature(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.on(contacts, func(*http.Request) any {
			return fmt.Sprintf(`{"contacts":[{"photo":"https://files.example/a.jpg?X-Amz-Signature=%d"}],"nextCursor":null}`, time.Now().Unix())
		})
		w.night()
		w.night()
		w.want(contacts, 1, "")
		w.wantNoChange(contacts)
	})
}

func TestTheOrderInWhichThreadsAreRead(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		put := func(id string, form int, newest time.Time) {
			w.Put(conversations, fmt.Sprintf(`{"id":%q,"form":%d}`, id, form))
			w.PutThread(id, fmt.Sprintf(`{"messages":[{"id":"m","body":"Hi","createdAt":%q}]}`, newest.Format(time.RFC3339)))
		}
		longAgo := time.Now().Add(-30 * day)
		for _, id := range []string{"quiet", "later", "sooner", "recent"} {
			put(id, 1, longAgo)
		}
		w.night()
		put("recent", 2, time.Now())
		w.night()

		w.Streams, w.budget = []string{conversations, threads}, 1
		put("sooner", 2, longAgo)
		if err := w.try(); !errors.Is(err, api.ErrUnavailable) {
			t.Fatalf("a night with no budget for threads returned %v", err)
		}
		w.want(threads, 4, "rate limit")

		w.budget = 0
		put("later", 2, longAgo)
		put("sooner", 3, longAgo)
		put("new", 1, longAgo)
		w.night()
		w.wantAsked("new", "sooner", "later", "recent", "quiet")
	})
}

func TestAScarceBudgetStillReadsEveryThread(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 200, ThreadLength: 1, DailyField: true}, func(w *world) {
		w.budget = 60
		for range 5 {
			_ = w.try() // every conversation changes daily, so some are always due
			w.NextDay()
		}
		w.want(threads, 200, "rate limit")
	})
}

func TestAFullRunThatNeedsManyNightsEnds(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 90, ThreadLength: 1}, func(w *world) {
		w.night()
		for _, id := range w.IDs(conversations) {
			w.EditThread(id)
		}
		w.Full, w.budget = true, 40
		w.nightsUntilDone(3, func() {})
		w.want(threads, 90, "")
		w.wantEveryMessage()
	})
}

func TestTheRotationNeverHoldsUpCompletion(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 99, ThreadLength: 1}, func(w *world) {
		w.night()
		w.night()
		const rotation = 3
		w.budget = w.Requests() - rotation + 1
		changed := w.IDs(conversations)[50]
		w.Jump(conversations, changed)
		w.night()
		w.wantAsked(changed)
		w.want(threads, 99, "")
	})
}

func TestAStatusThatChangesTheNextDayIsRightTheNextNight(t *testing.T) {
	inWorld(t, sandbox.Options{Shape: sandbox.Flat, Contacts: 20, Conversations: 100, ThreadLength: 1}, func(w *world) {
		first := time.Now()
		w.night()
		id := w.IDs(conversations)[99]
		w.AddMessage(id, sandbox.Message{Text: "On my way", From: sandbox.BusinessNumber, Time: time.Now()})
		w.night()
		w.NextDay()
		w.night()
		if w.asked[0] != id || w.changes[threads].Changed == 0 {
			t.Errorf("asked for %q and not first for %s; changes: %+v", w.asked, id, w.changes[threads])
		}
		if got := w.streams[threads].OldestRead; !got.Equal(first) {
			t.Errorf("the stalest thread was read at %s, want %s", got, first)
		}
	})
}

func TestAThreadThatAlwaysFailsIsNamedAndFailsOneRun(t *testing.T) {
	for _, c := range []struct {
		name  string
		reply any
	}{
		{"500", http.StatusInternalServerError},
		{"403", http.StatusForbidden},
		{"too deep", `{"messages":` + strings.Repeat("[", 20_000)},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{Conversations: 10}, func(w *world) {
				bad := w.IDs(conversations)[3]
				w.on(bad, always(c.reply))
				if err := w.try(); err == nil || !strings.Contains(err.Error(), bad) {
					t.Fatalf("the first night returned %v", err)
				}
				w.Jump(conversations, bad)
				w.night()
				w.want(threads, 9, bad)
				w.answer = nil
				w.night()
				w.want(threads, 10, "")
			})
		})
	}
}

func TestWhenNoThreadCanBeReadEveryRunFails(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 3}, func(w *world) {
		w.answer = func(out http.ResponseWriter, r *http.Request) bool {
			if !slices.Contains(w.IDs(conversations), strings.TrimPrefix(r.URL.Path, "/v1/api/conversations/")) {
				return false
			}
			out.WriteHeader(http.StatusInternalServerError)
			return true
		}
		for night := range 3 {
			if w.try() == nil {
				t.Fatalf("night %d went well", night)
			}
		}
	})
}

func TestAThreadOverTheLimitIsCalledTooLarge(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 3}, func(w *world) {
		w.on(w.IDs(conversations)[0], always(strings.Repeat("[", 20_000)))
		if err := w.try(); !errors.Is(err, api.ErrMalformed) {
			t.Fatalf("the first night ended with %v", err)
		}
		w.night()
		w.want(threads, 2, "too large")
	})
}

// Read side by side, these would each get a few pages a night, and none would ever end.
func TestLongThreadsEndUnderAScarceBudget(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 40, ThreadLength: 40, ThreadCap: 2, ThreadCapSign: sandbox.PagedThreads, Latency: 50 * time.Millisecond}, func(w *world) {
		w.budget = 200 // a quarter of what they need
		w.nightsUntilDone(9, func() {})
		w.want(threads, 40, "")
		w.wantEveryMessage()
	})
}
