package sandbox_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

// layouts says where each shape keeps a thread's messages, and their ids and texts.
var layouts = map[sandbox.Shape]struct{ messages, id, text string }{
	sandbox.Flat:   {"messages", "id", "body"},
	sandbox.Nested: {"messages.data", "messageId", "text"},
	sandbox.Snake:  {"conversation.messages", "sid", "body"},
}

func inEachShape(t *testing.T, opts sandbox.Options, test func(*testing.T, caller, sandbox.Shape)) {
	for _, opts.Shape = range sandbox.Shapes {
		t.Run(string(opts.Shape), func(t *testing.T) {
			inVirtualTime(t, opts, func(t *testing.T, c caller) { test(t, c, opts.Shape) })
		})
	}
}

func TestWhatIsServedEqualsTheTruthInEachShape(t *testing.T) {
	opts := sandbox.Options{
		Contacts: 40, Conversations: 30, Calls: 20, ThreadCap: 4, ThreadCapSign: sandbox.PagedThreads, ShuffleKeys: true,
		Media: sandbox.MediaOptions{Links: sandbox.SignedLinks, Decoys: true},
	}
	inEachShape(t, opts, func(t *testing.T, c caller, shape sandbox.Shape) {
		c.Churn(0.5)
		c.AddPerson(sandbox.Person{FirstName: "Marker", Numbers: []string{"+15125550199"}})
		c.AddConversation(sandbox.Conversation{Numbers: []string{"+15125550199"}, Messages: []sandbox.Message{{From: "+15125550199", Text: "<b>"}}})
		c.AddCall(sandbox.Call{Number: "+15125550199"})
		for _, stream := range []string{sandbox.Contacts, sandbox.Conversations, sandbox.Calls} {
			served, truth := c.sweep(stream), c.Truth(stream)
			equal(t, "count of "+stream, len(served), len(truth))
			for id, record := range served {
				equal(t, stream, sandbox.Comparable(record), sandbox.Comparable(truth[id]))
			}
		}
		first := c.get("contacts").body
		equal(t, "two reads are alike", first == c.get("contacts").body, false)

		layout := layouts[shape]
		for _, conversation := range c.Conversations() {
			got, want, route := map[string]string{}, map[string]string{}, "conversations/"+conversation.ID+"?"
			for page := c.get(route); ; page = c.after(page, route) {
				for _, m := range gjson.Get(page.body, layout.messages).Array() {
					got[m.Get(layout.id).Str] = sandbox.Comparable(m.Get(layout.text).Str)
				}
				if page.field("nextCursor") == "" {
					break
				}
			}
			for _, m := range conversation.Messages {
				want[m.ID] = m.Text
			}
			equal(t, "messages", got, want)
		}
	})
}

func TestTheDemoIsLifelike(t *testing.T) {
	server := sandbox.New(sandbox.Demo())
	owners, cases := map[string]string{}, map[string]bool{}
	for _, p := range server.People() {
		for _, number := range p.Numbers {
			equal(t, "earlier owner of "+number, owners[number], "")
			owners[number] = p.ID
		}
	}
	note := func(name string, found bool) { cases[name] = cases[name] || found }
	var lastActive []time.Time
	for _, c := range server.Conversations()[:12] {
		note("group", len(c.Numbers) > 1)
		note("closed", c.Closed)
		note("no contact", owners[c.Numbers[0]] == "")
		for _, m := range c.Messages {
			note("picture alone", m.Text == "" && len(m.Files) > 0)
			note("STOP", m.Text == "STOP")
			note("Arabic", strings.Contains(m.Text, "السلام"))
			note("not yet delivered", m.Status == "sent")
		}
		equal(t, "in time order", slices.IsSortedFunc(c.Messages, func(a, b sandbox.Message) int { return a.Time.Compare(b.Time) }), true)
		lastActive = slices.Insert(lastActive, 0, c.Messages[len(c.Messages)-1].Time)
	}
	equal(t, "listed newest first", slices.IsSortedFunc(lastActive, time.Time.Compare), true)
	for name, found := range cases {
		equal(t, name, found, true)
	}
	for _, call := range server.Calls() {
		local := call.Time.Add(-6 * time.Hour)
		equal(t, fmt.Sprint("open at ", local), local.Hour() >= 8 && local.Hour() < 18 && local.Weekday() != time.Sunday, true)
	}
}

func TestAListThatHidesClosedConversations(t *testing.T) {
	for _, tc := range []struct {
		filter sandbox.StatusFilter
		want   []string // how many come for no status, all, done and archived
	}{
		{sandbox.FilterWorks, []string{"4", "5", "1", "0"}},
		{sandbox.FilterStrict, []string{"4", "", "1", ""}},
		{sandbox.FilterIgnored, []string{"4", "4", "4", "4"}},
		{sandbox.FilterRefused, []string{"4", "", "", ""}},
	} {
		t.Run(string(tc.filter), func(t *testing.T) {
			c := inMemory(t, sandbox.Options{Conversations: 5, HideClosed: true, ClosedStatus: "done", StatusFilter: tc.filter})
			closed := c.IDs(sandbox.Conversations)[2]
			c.SetClosed(closed, true)
			var got []string
			for _, status := range []string{"", "all", "done", "archived"} {
				got = append(got, c.get("conversations?status="+url.QueryEscape(status)).field("conversations.#"))
			}
			equal(t, "listed", got, tc.want)
			equal(t, "its thread", c.get("conversations/"+closed).status, 200)
		})
	}
}

func TestEachSignOfMoreIsInTheReply(t *testing.T) {
	for _, sign := range sandbox.CapSigns {
		t.Run(sign, func(t *testing.T) {
			c := inMemory(t, sandbox.Options{Shape: sandbox.Snake, Conversations: 1, ThreadLength: 5, ThreadCap: 3, ThreadCapSign: sign})
			reply := c.get("conversations/" + c.IDs(sandbox.Conversations)[0])
			equal(t, "messages", reply.field("conversation.messages.#"), "3")
			equal(t, reply.body, slices.Contains([]string{"", "false", "3"}, reply.field(sign)), false)
		})
	}
}

func TestTheNextDayChangesNoListButCalls(t *testing.T) {
	opts := sandbox.Options{Contacts: 5, Conversations: 5, Media: sandbox.MediaOptions{Links: sandbox.RedirectLinks, Late: true}}
	inEachShape(t, opts, func(t *testing.T, c caller, _ sandbox.Shape) {
		id := c.IDs(sandbox.Conversations)[0]
		c.AddMessage(id, sandbox.Message{From: sandbox.BusinessNumber, Text: "On our way"})
		recording := c.AddFile(".wav", []byte("sound"))
		c.AddCall(sandbox.Call{Number: "+15125550199", Seconds: 9, Recording: recording})
		pending := func() []bool {
			return []bool{strings.Contains(c.get("conversations/"+id).body, `"sent"`), !strings.Contains(c.get("calls").body, recording)}
		}
		listed := c.get("conversations").body
		equal(t, "today", pending(), []bool{true, true})
		c.NextDay()
		equal(t, "the next day", pending(), []bool{false, false})
		equal(t, "the list", c.get("conversations").body, listed)
	})
}
