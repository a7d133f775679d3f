package sync

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"odysync/api/sandbox"
	"odysync/record"
)

// closedFromTheStart has ten conversations, of which no list shows the two that it names.
func closedFromTheStart(t *testing.T, test func(w *world, closed []string)) {
	inWorld(t, sandbox.Options{Conversations: 10, HideClosed: true, StatusFilter: sandbox.FilterRefused}, func(w *world) {
		for id := range w.Truth(conversations) {
			w.SetClosed(id, false)
		}
		closed := w.IDs(conversations)[:2]
		for _, id := range closed {
			w.SetClosed(id, true)
		}
		test(w, closed)
	})
}

func TestAMentionOfAnUnlistedConversationIsFollowedOnce(t *testing.T) {
	closedFromTheStart(t, func(w *world, closed []string) {
		w.Put(calls, `{"id":"1","conversationId":"`+closed[0]+`"}`, `{"id":"2","conversationId":"deleted"}`)
		w.Streams, w.Search = append(w.Streams, messages), []string{"hello"}
		w.on("search", always(`{"hits":[{"id":"m","conversation":{"id":"`+closed[1]+`"}}]}`))
		w.night()
		w.want(conversations, 10, "hides 2 of the conversations")
		w.wantEveryMessage()

		w.night()
		w.wantRequests(threads, 1) // the rotation
		w.wantNoChange(conversations, threads)
	})
}

func TestAMentionThatCannotBeFollowedIsADoubt(t *testing.T) {
	closedFromTheStart(t, func(w *world, closed []string) {
		w.Put(calls, `{"id":"1","conversationId":"`+closed[0]+`"}`, `{"id":"2","conversationId":"deleted"}`)
		w.on(closed[0], always(http.StatusInternalServerError))
		w.Streams = []string{calls, conversations}
		w.night()
		w.night()
		w.want(conversations, 8, closed[0])
		w.wantAsked(closed[0])
		w.on(closed[0], always(http.StatusBadRequest))
		w.night()
		w.want(conversations, 8, "")
	})
}

func TestWhatTheFirstReleaseTookForDeletedComesBack(t *testing.T) {
	openOnly(t, sandbox.FilterRefused, func(w *world, ids []string) {
		closed, deleted := ids[0], ids[1]
		w.SetClosed(closed, true)
		w.Delete(conversations, deleted)
		w.on(closed, always(http.StatusNotFound)) // which leaves the state as that release did
		w.night()
		w.want(conversations, 28, "")
		w.alter(`UPDATE streams SET progress = json_remove(progress, '$.mentions_through')`)

		w.answer = nil
		w.night()
		w.want(threads, 29, "hides 1 of the conversations")
		w.wantEveryMessage()
		w.night()
		if slices.Contains(w.asked, deleted) {
			t.Error("the deleted conversation was asked for again")
		}
	})
}

func TestAStatusThatWasFoundIsLookedForInTheFirstSweep(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		const shown = `{"id":"a","status":"open"},{"id":"b","status":"resolved"}`
		lists := map[string]string{"": shown + `,{"id":"c","status":"open"}`}
		w.Streams = []string{conversations}
		var sweeps int
		w.on(conversations, func(r *http.Request) any {
			if !r.URL.Query().Has("status") {
				sweeps++
			}
			return `{"conversations":[` + lists[r.URL.Query().Get("status")] + `],"nextCursor":null}`
		})
		w.night()
		lists[""], lists["closed"] = shown, `{"id":"c","status":"closed"}`
		w.night()
		sweeps = 0
		w.night()
		w.want(conversations, 3, "")
		if sweeps != 1 {
			t.Errorf("the plain list was read %d times", sweeps)
		}
	})
}

func TestACappedThreadThatSkipsMessagesIsPartial(t *testing.T) {
	inWorld(t, sandbox.Options{Conversations: 1}, func(w *world) {
		id := w.IDs(conversations)[0]
		w.Put(conversations, `{"id":"`+id+`"}`) // with no count
		for _, night := range []struct {
			first, last int
			reason      string
		}{{1, 20, ""}, {20, 39, ""}, {50, 69, "out of reach"}, {51, 70, "out of reach"}, {1, 70, ""}} {
			var listed []string
			for n := night.first; n <= night.last; n++ {
				listed = append(listed, fmt.Sprintf(`{"id":%d}`, n))
			}
			w.PutThread(id, `{"messages":[`+strings.Join(listed, ",")+`]}`)
			w.night()
			w.want(threads, 1, night.reason)
		}
	})
}

func TestAnUnlistedConversationsLinkIsRenewedFromItsThread(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		signature := "old"
		conversation := func() string { return `{"id":"a","avatarUrl":"http://127.0.0.1:1/avatar?sig=` + signature + `"}` }
		listed := conversation()
		w.answer = func(out http.ResponseWriter, r *http.Request) bool {
			switch name := path.Base(r.URL.Path); {
			case name == conversations:
				fmt.Fprint(out, `{"conversations":[`+listed+`],"nextCursor":null}`)
			case name == "a":
				fmt.Fprint(out, `{"conversation":`+conversation()+`,"messages":[]}`)
			case r.URL.Query().Get("sig") == signature:
				fmt.Fprint(out, "GIF89a")
			default:
				out.WriteHeader(http.StatusForbidden)
			}
			return true
		}
		w.Streams = []string{conversations}
		w.night()
		listed, signature, w.Streams = "", "new", []string{conversations, record.Media}
		w.night()
		if got := w.streams[record.Media].Media; got.Files != 1 || got.Problems != 0 {
			t.Errorf("the files are %+v", got)
		}
	})
}
