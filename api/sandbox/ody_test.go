package sandbox_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

func TestListsKeepTheirUsualAndLargestLimits(t *testing.T) {
	c := inMemory(t, sandbox.Options{Contacts: 300, Conversations: 300, Calls: 300})
	for _, list := range []struct {
		route, key     string
		usual, largest int
		paged          bool
	}{
		{"contacts?", "contacts", 50, 200, true},
		{"conversations?", "conversations", 50, 100, true},
		{"calls?", "calls", 50, 200, false},
		{"messages/search?q=e&", "messages", 25, 100, false},
	} {
		equal(t, list.route, c.get(list.route).field(list.key+".#"), fmt.Sprint(list.usual))
		full := c.get(fmt.Sprint(list.route, "limit=", list.largest))
		equal(t, list.route+" at its largest", full.field(list.key+".#"), fmt.Sprint(list.largest))
		equal(t, list.route+" has a cursor", full.field("nextCursor") != "", list.paged)
		for _, limit := range []any{list.largest + 1, 0, "many"} {
			equal(t, list.route+" out of range", c.get(fmt.Sprint(list.route, "limit=", limit)).field("error.code"), "invalid_argument")
		}
	}
}

func TestLastPageHasANullCursor(t *testing.T) {
	c := inMemory(t, sandbox.Options{PageSize: 2})
	equal(t, "empty list", c.get("contacts").body, `{"contacts":[],"nextCursor":null}`)
	c.Put(sandbox.Contacts, `{"id":1}`, `{"id":2}`, `{"id":3}`, `{"id":4}`, `{"id":5}`)
	c.Delete(sandbox.Contacts, "5")
	equal(t, "second page", c.after(c.get("contacts"), "contacts?").body, `{"contacts":[{"id":3},{"id":4}],"nextCursor":null}`)
}

func TestKeysAndScopes(t *testing.T) {
	anyKey := inMemory(t, sandbox.Options{})
	for _, test := range []struct {
		name, header string
		want         int
	}{
		{"a test key", "Bearer ody_test_x", 200},
		{"a live key", "Bearer ody_live_x", 200},
		{"no header", "", 401},
		{"no scheme", "ody_live_x", 401},
		{"a bare prefix", "Bearer ody_live_", 401},
		{"Toden's key", "Bearer " + todenKey, 401},
	} {
		t.Run(test.name, func(t *testing.T) {
			equal(t, test.header, anyKey.get("contacts", "Authorization", test.header).status, test.want)
		})
	}

	c := inMemory(t, sandbox.Options{Key: odyKey, Scopes: []string{"contacts:read"}})
	equal(t, "in scope", c.get("contacts").status, 200)
	equal(t, "another key", c.get("contacts", "Authorization", "Bearer ody_live_x").field("error.code"), "unauthenticated")
	refused := c.call("/v1/api/messages", hello, "X-Request-Id", "mine")
	equal(t, "out of scope", refused.status, 403)
	equal(t, "envelope", refused.body, `{"error":{"code":"permission_denied","message":"This key lacks the scope messages:send.","requestId":"mine"}}`)
}

func TestOnlyAValidRequestIDIsEchoed(t *testing.T) {
	c := inMemory(t, sandbox.Options{})
	for _, test := range []struct {
		name, id string
		echoed   bool
	}{
		{"allowed characters", "a_B-9", true},
		{"the longest", strings.Repeat("a", 64), true},
		{"too long", strings.Repeat("a", 65), false},
		{"a dot", "a.b", false},
		{"empty", "", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := c.get("nowhere", "X-Request-Id", test.id)
			equal(t, "echo of "+test.id, got.header.Get("X-Request-Id") == test.id, test.echoed)
			equal(t, "id in the envelope", got.field("error.requestId"), got.header.Get("X-Request-Id"))
		})
	}
}

func TestAlteredAndStaleCursorsAreRefused(t *testing.T) {
	opts := sandbox.Options{Contacts: 200, Conversations: 200, CursorLifetime: time.Minute}
	inVirtualTime(t, opts, func(t *testing.T, c caller) {
		first := c.get("contacts")
		cursor := first.field("nextCursor")
		altered := []string{"", cursor[:len(cursor)-1], cursor + "\n"}
		for i := range cursor {
			altered = append(altered, cursor[:i]+string(cursor[i]^1)+cursor[i+1:])
		}
		for _, bad := range altered {
			equal(t, "cursor "+bad, c.get("contacts?cursor="+url.QueryEscape(bad)).field("error.code"), "invalid_argument")
		}
		equal(t, "on another list", c.after(first, "conversations?").status, 400)
		equal(t, "on a restarted sandbox", inMemory(t, opts).after(first, "contacts?").status, 200)

		time.Sleep(59 * time.Second)
		second := c.after(first, "contacts?")
		equal(t, "within its lifetime", second.status, 200)
		time.Sleep(time.Second)
		equal(t, "past its lifetime", c.after(first, "contacts?").status, 400)
		equal(t, "a younger one", c.after(second, "contacts?").status, 200)
		c.ExpireCursors()
		equal(t, "once expired", c.after(second, "contacts?").status, 400)
		equal(t, "a new one", c.after(c.get("contacts"), "contacts?").status, 200)
	})
}

func TestSearchPlaysEachUnknown(t *testing.T) {
	const hit = `{"id":"m","body":"A Needle"}`
	for _, test := range []struct {
		name string
		mode sandbox.EmptySearch
		want string
	}{
		{"refused", sandbox.SearchRefused, ""},
		{"no hits", sandbox.SearchEmpty, "0"},
		{"every message", sandbox.SearchAll, "7"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := inMemory(t, sandbox.Options{Conversations: 2, ThreadLength: 3, SearchKey: "results", SearchWithoutQuery: test.mode})
			c.Put(sandbox.Messages, hit)
			equal(t, "hits", c.get("messages/search?q=neeDLE").body, `{"results":[`+hit+`]}`)
			equal(t, "truth", c.Matches("needle"), map[string]string{"m": hit})
			equal(t, "hits without q", c.get("messages/search").field("results.#"), test.want)
			equal(t, "all messages", len(c.Truth(sandbox.Messages)), 7)
		})
	}
}

func TestThreadsPlayEachUnknown(t *testing.T) {
	for _, tc := range []struct {
		opts sandbox.Options
		want string
	}{
		{sandbox.Options{ThreadCap: 5, ThreadCapSign: "hasMore"}, `[5,false]`},
		{sandbox.Options{ThreadCap: 3}, `[3]`},
		{sandbox.Options{ThreadCap: 3, ThreadCapSign: "hasMore"}, `[3,true]`},
		{sandbox.Options{ThreadCap: 3, ThreadCapSign: "total"}, `[3,5]`},
		{sandbox.Options{NoThreadRoute: true}, `["not_found"]`},
	} {
		tc.opts.Conversations, tc.opts.ThreadLength = 1, 5
		c := inMemory(t, tc.opts)
		got := c.get("conversations/" + c.IDs(sandbox.Conversations)[0])
		equal(t, got.body, got.field("[messages.#,hasMore,total,error.code]"), tc.want)
		equal(t, "a stranger", c.get("conversations/stranger").status, 404)
	}
}
