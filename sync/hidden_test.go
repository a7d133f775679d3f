package sync

import (
	"net/http"
	"testing"

	"odysync/api/sandbox"
)

func TestConversationsThatTheListHidesAreFound(t *testing.T) {
	for _, c := range []struct {
		name, status string
		filter       sandbox.StatusFilter
		named        []string
	}{
		{name: "closed", status: "closed"},
		{name: "done, and no other status is taken", status: "done", filter: sandbox.FilterStrict},
		{name: "only under all", status: "resolved"},
		{name: "only under a named status", status: "resolved", filter: sandbox.FilterStrict, named: []string{"resolved"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := sandbox.Options{Conversations: 30, PageSize: 4, HideClosed: true, ClosedStatus: c.status, StatusFilter: c.filter}
			inWorld(t, options, func(w *world) {
				w.ConversationStatuses = c.named
				for id := range w.Truth(conversations) {
					w.SetClosed(id, false)
				}
				ids := w.IDs(conversations)
				for _, id := range ids[20:] { // past the first page of any list but their own
					w.SetClosed(id, true)
				}
				w.night()
				w.want(conversations, 30, "")
				w.wantEveryMessage()

				w.Jump(conversations, ids[15])
				w.SetClosed(ids[15], true)
				w.Delete(conversations, ids[25])
				w.night()
				w.want(conversations, 29, "")
				w.want(threads, 29, "")
				w.wantEveryMessage()
			})
		})
	}
}

func TestAListThatHidesNothingIsReadOnce(t *testing.T) {
	for _, filter := range []sandbox.StatusFilter{sandbox.FilterWorks, sandbox.FilterStrict, sandbox.FilterIgnored, sandbox.FilterRefused} {
		t.Run(string(filter), func(t *testing.T) {
			inWorld(t, sandbox.Options{Conversations: 100, PageSize: 10, StatusFilter: filter}, func(w *world) {
				for _, id := range w.IDs(conversations) {
					w.SetClosed(id, false)
				}
				w.Streams = []string{conversations}
				w.night()
				w.want(conversations, 100, "")
				const pages, reread = 10, 1
				w.wantRequests(conversations, pages+reread+len(guessedStatuses))
			})
		})
	}
}

// openOnly has a list that shows only open conversations, and no filter that shows others.
func openOnly(t *testing.T, filter sandbox.StatusFilter, test func(w *world, ids []string)) {
	inWorld(t, sandbox.Options{Conversations: 30, HideClosed: true, StatusFilter: filter}, func(w *world) {
		for id := range w.Truth(conversations) {
			w.SetClosed(id, false)
		}
		w.night()
		w.want(conversations, 30, "")
		w.wantRequests(conversations, 1+len(guessedStatuses))
		test(w, w.IDs(conversations))
	})
}

func TestOnlyA404DeletesAConversation(t *testing.T) {
	for _, filter := range []sandbox.StatusFilter{sandbox.FilterIgnored, sandbox.FilterRefused} {
		t.Run(string(filter), func(t *testing.T) {
			openOnly(t, filter, func(w *world, ids []string) {
				for _, id := range ids[:2] {
					w.Jump(conversations, id) // a last text
					w.SetClosed(id, true)
				}
				w.Delete(conversations, ids[2])
				w.night()
				w.want(conversations, 29, "hides 2 of the conversations")
				w.want(threads, 29, "hides 2 of the conversations")
				w.wantEveryMessage()

				w.night()
				w.wantRequests(conversations, 1+len(guessedStatuses))
				w.wantRequests(threads, 1)

				w.SetClosed(ids[0], false)
				w.Delete(conversations, ids[1])
				w.Full = true
				w.night()
				w.want(conversations, 28, "")
				w.want(threads, 28, "")
			})
		})
	}
}

func TestAConversationThatCannotBeAskedForIsKept(t *testing.T) {
	openOnly(t, sandbox.FilterRefused, func(w *world, ids []string) {
		w.Streams = []string{conversations}
		w.Delete(conversations, ids[0])
		w.on(ids[0], always(http.StatusInternalServerError))
		w.night()
		w.want(conversations, 30, ids[0])
		w.answer = nil
		w.night()
		w.want(conversations, 29, "")
	})
}

func TestAskingForManyConversationsEndsUnderABudget(t *testing.T) {
	openOnly(t, sandbox.FilterRefused, func(w *world, ids []string) {
		for _, id := range ids[:25] {
			w.Jump(conversations, id)
			w.SetClosed(id, true)
		}
		w.Streams, w.budget = []string{conversations, threads}, 20
		w.nightsUntilDone(5, func() {})
		w.want(threads, 30, "hides 25")
		w.wantEveryMessage()
	})
}

func TestAFilterThatFailsDeletesNothingAndFailsNoRun(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 10, HideClosed: true}, func(w *world) {
		w.SetClosed(w.IDs(conversations)[0], true)
		w.night()
		w.on(conversations, func(r *http.Request) any {
			if r.URL.Query().Has("status") {
				return http.StatusInternalServerError
			}
			return nil
		})
		w.night()
		w.want(conversations, 10, "could not be listed")
		w.wantRequests(threads, 1)
	})
}

func TestAListWithSeveralOpenStatusesMayStillHideSome(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		lists := map[string]string{"": `{"id":"a","status":"open"},{"id":"b","status":"snoozed"}`, "done": `{"id":"c","status":"done"}`}
		w.Streams = []string{conversations}
		w.on(conversations, func(r *http.Request) any {
			return `{"conversations":[` + lists[r.URL.Query().Get("status")] + `],"nextCursor":null}`
		})
		w.night()
		w.want(conversations, 3, "")
	})
}
