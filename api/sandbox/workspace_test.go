package sandbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

func TestSweepsEqualTheTruthForEveryShapeOfWorkspace(t *testing.T) {
	for _, test := range []struct {
		name        string
		opts        sandbox.Options
		least, most int // bytes in a contact
	}{
		{"plain", sandbox.Options{}, 340, 460},
		{"prerendered", sandbox.Options{Prerender: true}, 340, 460},
		{"sequential", sandbox.Options{SequentialIDs: true}, 320, 440},
		{"gzip", sandbox.Options{Gzip: true}, 340, 460},
		{"wide", sandbox.Options{ExtraFields: 50}, 1400, 1800},
		{"padded", sandbox.Options{Padding: 2000}, 2340, 2560},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.opts.Contacts, test.opts.Conversations, test.opts.Calls = 250, 120, 60
			c := overHTTP(t, test.opts)
			equal(t, "contacts", len(c.sweep(sandbox.Contacts)), 250)
			for _, contact := range c.Truth(sandbox.Contacts) {
				if len(contact) < test.least || len(contact) > test.most {
					t.Fatalf("a contact of %d bytes: %s", len(contact), contact)
				}
			}
			for range 2 {
				c.Churn(0.2)
				for _, stream := range []string{sandbox.Contacts, sandbox.Conversations, sandbox.Calls} {
					equal(t, stream, c.sweep(stream), c.Truth(stream))
					equal(t, "count of "+stream, c.Count(stream), len(c.Truth(stream)))
				}
			}
			for id, thread := range c.Truth(sandbox.Threads) {
				equal(t, "thread", c.get("conversations/"+id).body, thread)
				equal(t, "valid thread", gjson.Valid(thread), true)
			}
			equal(t, "compressed", c.get("calls", "Accept-Encoding", "gzip").header.Get("Content-Encoding") == "gzip", test.opts.Gzip)
		})
	}
}

func TestTheSeedAloneDecidesTheWorkspace(t *testing.T) {
	churned := func(seed uint64, prerender bool) map[string]string {
		server := sandbox.New(sandbox.Options{Seed: seed, Conversations: 50, Prerender: prerender})
		server.Churn(0.5)
		return server.Truth(sandbox.Conversations)
	}
	equal(t, "the same seed", churned(1, false), churned(1, true))
	equal(t, "another seed is alike", reflect.DeepEqual(churned(1, false), churned(2, false)), false)
}

func TestARecordThatJumpsLandsBehindTheCursor(t *testing.T) {
	c := inMemory(t, sandbox.Options{Conversations: 5, ThreadLength: 2, PageSize: 3})
	ids := c.IDs(sandbox.Conversations)
	first := c.get("conversations")
	c.Jump(sandbox.Conversations, ids[4])
	equal(t, "second page", c.after(first, "conversations?").field("conversations.#.id"), fmt.Sprintf("[%q]", ids[3]))
	equal(t, "front", c.get("conversations").field("conversations.0.[id,messageCount]"), fmt.Sprintf("[%q,3]", ids[4]))
	equal(t, "its thread", c.get("conversations/"+ids[4]).field("messages.#"), "3")
}

func TestChangesKeepEveryOtherByte(t *testing.T) {
	c := inMemory(t, sandbox.Options{})
	c.Put(sandbox.Contacts, `{"id":9007199254740992, "a.b":1}`, `{"id":9007199254740993}`, `{"name":"no id"}`)
	c.Set(sandbox.Contacts, "9007199254740992", "a.b", `"\ud83d"`)
	c.AddField(sandbox.Contacts, "new", "1.0")
	equal(t, "list", c.get("contacts").field("contacts"),
		`[{"id":9007199254740992, "a.b":"\ud83d","new":1.0},{"id":9007199254740993,"new":1.0},{"name":"no id"}]`)
	c.Put(sandbox.Contacts, `{"id":9007199254740993}`)
	equal(t, "order", c.IDs(sandbox.Contacts), []string{"9007199254740993", "9007199254740992", ""})
}

func TestAThreadCanChangeWithoutItsConversation(t *testing.T) {
	c := inMemory(t, sandbox.Options{Conversations: 1, ThreadLength: 2})
	id, listed := c.IDs(sandbox.Conversations)[0], c.get("conversations").body
	c.EditThread(id)
	equal(t, "statuses", c.get("conversations/"+id).field("messages.#.status"), `["sent","delivered"]`)
	c.PutThread(id, `{"items":[]}`)
	equal(t, "verbatim", c.get("conversations/"+id).body, `{"items":[]}`)
	equal(t, "list", c.get("conversations").body, listed)
}

func TestChurnTouchesItsShare(t *testing.T) {
	server := sandbox.New(sandbox.Options{Contacts: 1000, Calls: 100})
	before := server.Truth(sandbox.Contacts)
	server.Churn(0.1)
	after := server.Truth(sandbox.Contacts)
	var added, changed int
	for id, record := range after {
		if before[id] == "" {
			added++
		} else if before[id] != record {
			changed++
		}
	}
	deleted := len(before) + added - len(after)
	equal(t, "changes", added+changed+deleted, 100)
	equal(t, "every kind is there", min(added, changed, deleted) > 0, true)
	equal(t, "calls", server.Count(sandbox.Calls), 110)
}

func TestAHookMayChangeTheWorkspaceUnderConcurrentSweeps(t *testing.T) {
	c := inMemory(t, sandbox.Options{Contacts: 300})
	c.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		c.Edit(sandbox.Contacts, c.Add(sandbox.Contacts, 1)[0])
		next.ServeHTTP(w, r)
	})
	var sweeps sync.WaitGroup
	for range 4 {
		sweeps.Go(func() { equal(t, "the seeded records were read", len(c.sweep(sandbox.Contacts)) > 300, true) })
	}
	sweeps.Wait()
	equal(t, "contacts", c.Count(sandbox.Contacts), 300+c.Requests())
}

func BenchmarkPageOfContacts(b *testing.B) {
	for _, prerender := range []bool{false, true} {
		b.Run(fmt.Sprint("prerender=", prerender), func(b *testing.B) {
			server := sandbox.New(sandbox.Options{Contacts: 1000, Prerender: prerender})
			request := httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/v1/api/contacts?limit=200", nil)
			request.Header.Set("Authorization", "Bearer "+odyKey)
			for b.Loop() {
				server.ServeHTTP(&httptest.ResponseRecorder{}, request)
			}
		})
	}
}
