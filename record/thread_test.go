package record_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/record"
)

func TestWhereTheMessagesAre(t *testing.T) {
	const one = `[{"id":"m","body":"Hi"}]`
	for _, c := range []struct {
		json, path string
		messages   int // -1 if none can be found
	}{
		{`{"messages":` + one + `}`, "messages", 1},
		{`{"conversation":{"participants":[{"name":"A"}],"messages":` + one + `}}`, "conversation.messages", 1},
		{`{"messages":{"data":` + one + `}}`, "messages.data", 1},
		{one, "", 1},
		{`{"data":` + one + `}`, "data", 1},
		{`{"notes":` + one + `,"exchange":` + one + `}`, "exchange", 1},
		{`{"pinnedMessages":[{"id":"p"}],"messages":[]}`, "messages", 0},
		{`{"data":[],"tags":[{"name":"vip"}]}`, "data", 0},
		{`[]`, "", 0},
		{`{"id":"t","preview":"Hi","tags":[]}`, "", -1},
		{`{"messages":["m1","m2"]}`, "", -1},
		{`{"messages":null}`, "", -1},
		{`{"participants":[{"name":"A"}],"notes":` + one + `}`, "", -1},
		{`{"events":[],"stuff":[{"x":1}]}`, "", -1},
	} {
		t.Run(c.json, func(t *testing.T) {
			reply := guesses.Reply([]byte(c.json))
			equal(t, fmt.Sprint(reply.Found, reply.Path, len(reply.Messages)), fmt.Sprint(c.messages >= 0, c.path, max(c.messages, 0)))
		})
	}
}

func TestSignsOfMore(t *testing.T) {
	for _, c := range []struct {
		fields, more string
		count        int
	}{
		{`"total":130`, "", 130},
		{`"conversation":{"messageCount":130}`, "", 130},
		{`"paging":{"totalElements":"130"}`, "", 130},
		{`"hasMoreMessages":true`, "hasMoreMessages", 0},
		{`"olderCursor":"abc"`, "olderCursor", 0},
		{`"meta":{"pagination":{"hasMore":true}}`, "meta.pagination.hasMore", 0},
		{`"next_page_uri":"/p2"`, "next_page_uri", 0},
		{`"navigation":{"nextPage":{"uri":"https://example.com/2"}}`, "navigation.nextPage.uri", 0},
		{`"nextPageToken":"x"`, "nextPageToken", 0},
		{`"nextCursor":"x"`, "nextCursor", 0},
		{`"truncated":true`, "truncated", 0},
		{`"paging":{"page":1,"totalPages":3}`, "paging.totalPages", 0},
		{`"isLastPage":false`, "isLastPage", 0},
		{`"remaining":80`, "remaining", 0},
		{`"olderMessagesCount":80`, "olderMessagesCount", 0},
		{`"messagesMeta":{"hasMore":true}`, "messagesMeta.hasMore", 0},
		{`"next_max_id":12`, "next_max_id", 0},
		{`"totalPages":1,"isLastPage":true,"remaining":0,"rateLimit":{"remaining":90}`, "", 0},
		{`"unreadCount":130,"unreadMessageCount":9,"participantCount":3,"contact":{"messageCount":900}`, "", 0},
		{`"hasMore":false,"nextCursor":null,"cursor":"","nextPage":0`, "", 0},
		{`"pageInfo":{"hasNextPage":false,"endCursor":"x"}`, "", 0},
		{`"conversation":{"nextAppointmentAt":"2026-03-04T12:00:00Z"}`, "", 0},
	} {
		t.Run(c.fields, func(t *testing.T) {
			reply := guesses.Reply([]byte(`{"messages":[],` + c.fields + `}`))
			equal(t, fmt.Sprint(reply.More, " ", reply.Count), fmt.Sprint(c.more, " ", c.count))
		})
	}
}

func TestJoin(t *testing.T) {
	const first = `{"id":"t","messages":[{"id":"c"},{"id":"b"}],"nextCursor":"p2","hasMore":true,"prevCursor":null}`
	for _, c := range []struct{ name, last, want, more string }{
		{"to the end", `{"messages":[{"id":"b"},{"id":"a"}],"nextCursor":null,"hasMore":false,"prevCursor":"p1"}`,
			`{"id":"t","messages":[{"id":"c"},{"id":"b"},{"id":"a"}],"nextCursor":null,"hasMore":false,"prevCursor":null}`, ""},
		{"a new sign", `{"messages":[],"truncated":true}`,
			`{"id":"t","messages":[{"id":"c"},{"id":"b"}],"nextCursor":null,"hasMore":null,"prevCursor":null}`, "truncated"},
		{"an unreadable page", `{"ok":true}`,
			`{"id":"t","messages":[{"id":"c"},{"id":"b"}],"nextCursor":null,"hasMore":null,"prevCursor":null}`, "nextCursor"},
	} {
		t.Run(c.name, func(t *testing.T) {
			joined := guesses.Join([]record.Reply{guesses.Reply([]byte(first)), guesses.Reply([]byte(c.last))})
			equal(t, []string{string(joined.JSON), joined.More}, []string{c.want, c.more})
		})
	}
}

func TestTheNumberOfPagesIsNoSignOnceAllAreRead(t *testing.T) {
	joined := guesses.Join([]record.Reply{
		guesses.Reply([]byte(`{"messages":[{"id":2}],"totalPages":2,"nextCursor":"p2"}`)),
		guesses.Reply([]byte(`{"messages":[{"id":1}],"totalPages":2,"nextCursor":null}`)),
	})
	equal(t, []string{joined.More, guesses.Reply(joined.JSON).More}, []string{"", ""})
}

func TestTheConversationInAThread(t *testing.T) {
	for _, c := range []struct{ reply, want string }{
		{`{"conversation":{"contact":{"id":"c"},"id":"t"},"messages":[]}`, `{"contact":{"id":"c"},"id":"t"}`},
		{`{"id":"t","status":"done","messages":{"data":[{"id":"m"}]}}`, `{"id":"t","status":"done"}`},
		{`[{"id":"t"}]`, `{"id":"t"}`},
	} {
		t.Run(c.reply, func(t *testing.T) { equal(t, string(guesses.ConversationIn("t", []byte(c.reply))), c.want) })
	}
}

// summary spells a thread's messages as their texts, in brackets if Ody no longer returns them.
func summary(thread []byte) string {
	messages, _ := guesses.ThreadMessages(thread)
	var texts []string
	for _, item := range messages {
		text := guesses.Message(item.JSON).Text
		if !item.Listed {
			text = "(" + text + ")"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

func TestAThreadOverSeveralNights(t *testing.T) {
	at := func(n int) string { return fmt.Sprintf(`{"id":%d,"body":"%[1]d","createdAt":%d}`, n, 1772625600+n) }
	for _, c := range []struct {
		name    string
		replies []string
		want    string
	}{
		{"capped", []string{`{"messages":[` + at(0) + `,` + at(1) + `]}`, `{"messages":[` + at(2) + `,` + at(3) + `]}`, `{"messages":[` + at(4) + `]}`}, "(0) (1) (2) (3) 4"},
		{"newest first", []string{`[` + at(1) + `,` + at(0) + `]`, `[` + at(2) + `,` + at(1) + `]`}, "(0) 1 2"},
		{"no times", []string{`[{"id":1,"body":"a"}]`, `[{"id":2,"body":"b"}]`, `[{"id":3,"body":"c"}]`}, "(a) (b) c"},
		{"a status moves on", []string{`[{"sid":"1","body":"a","status":"queued"}]`, `[{"sid":"1","body":"a","status":"sent"}]`}, "a"},
		{"the same in a wrapper", []string{`[{"node":{"id":1,"body":"a","status":"queued"}}]`, `[{"node":{"id":1,"body":"a","status":"sent"}}]`}, "a"},
		{"the same with no id", []string{`[{"body":"a","status":"queued"}]`, `[{"status":"sent","body":"a"}]`}, "a"},
		{"one text twice with no id", []string{`[{"body":"ok","status":"read"},{"body":"ok","status":"sent"}]`, `[{"body":"ok","status":"sent"}]`}, "(ok) ok"},
		{"two messages with one id", []string{`[{"id":1,"body":"a"},{"id":1,"body":"b"}]`, `[{"id":1,"body":"b"}]`}, "(a) b"},
		{"the messages move", []string{`{"messages":[` + at(0) + `,` + at(1) + `]}`, `{"messages":{"data":[` + at(1) + `]}}`}, "(0) 1"},
		{"a reply with none", []string{`{"conversation":{"messages":[` + at(0) + `]}}`, `{"id":"t"}`}, "(0)"},
		{"a message returns", []string{`[` + at(0) + `]`, `[]`, `[` + at(0) + `]`}, "0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var stored []byte
			for _, reply := range c.replies {
				stored = guesses.ThreadRecord("t", []byte(reply), stored)
			}
			equal(t, summary(stored), c.want)
		})
	}
}

func TestWhatFormat1DoubledIsMerged(t *testing.T) {
	for _, c := range []struct{ name, listed, earlier, want string }{
		{"by sid", `{"sid":"2","body":"b","status":"delivered"}`, `{"sid":"2","body":"b","status":"sent"},{"sid":"1","body":"new"},{"sid":"1","body":"old"}`, "(new) b"},
		{"by signature", `{"body":"a","mediaUrl":"https://example.com/1?sig=3"}`, `{"body":"a","mediaUrl":"https://example.com/1?sig=2"},{"body":"a","mediaUrl":"https://example.com/1?sig=1"}`, "a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			reply := `{"messages":[` + c.listed + `]}`
			stored := `{"id":"t","thread":` + reply + `,"earlier":{"messages":[` + c.earlier + `]}}`
			equal(t, summary([]byte(stored)), c.want)
			equal(t, string(guesses.ThreadRecord("t", []byte(reply), []byte(stored))), stored)
		})
	}
}

func TestOtherArraysKeepTheirLostItemsToo(t *testing.T) {
	stored := guesses.ThreadRecord("t", []byte(`{"a":{"notes":[{"id":1}],"calls":[{"messageId":"m","n":1}]},"messages":[]}`), nil)
	replacement := guesses.ThreadRecord("t", []byte(`{"a":{"calls":[{"messageId":"m","n":2}]},"messages":[]}`), stored)
	_, earlier := record.ThreadParts(replacement)
	equal(t, string(earlier), `{"a":{"notes":[{"id":1}],"calls":[{"messageId":"m","n":1}]}}`)
	equal(t, []bool{guesses.LosesItems(stored, replacement), guesses.LosesItems(replacement, stored)}, []bool{false, true})
}

func TestANewCursorOrRequestIDIsNoChange(t *testing.T) {
	stored := guesses.ThreadRecord("t", []byte(`{"messages":[],"olderCursor":"monday","requestId":"a","meta":{"tookMs":1}}`), nil)
	equal(t, string(guesses.ThreadRecord("t", []byte(`{"messages":[],"olderCursor":"tuesday","requestId":"b","meta":{"tookMs":2}}`), stored)), string(stored))
}

func FuzzRecord(f *testing.F) {
	f.Add(`{"messages":[{"id":1,"body":"a","to":["+14155550111"],"media":[{"url":"https://example.com/a?sig=1"}]}],"nextCursor":"x"}`, `{"messages":{"data":[{"body":"b"}]}}`)
	f.Add(`[{"sid":"1","createdAt":1772625600},{"sid":"1"},{}]`, `{"":[{"id":"1#2"}],"a":{"b":[{}]},"a":[{"id":1}]}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		valid := func(json []byte) bool {
			return jsontext.Value(json).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		}
		a, b := []byte(strings.TrimSpace(first)), []byte(strings.TrimSpace(second))
		if !valid([]byte(first)) || !valid([]byte(second)) {
			return
		}
		guesses.Contact(a)
		guesses.Conversation(a)
		guesses.Call(a)
		guesses.Message(a)
		if joined := guesses.Join([]record.Reply{guesses.Reply(a), guesses.Reply(b)}); !valid(joined.JSON) {
			t.Fatalf("joined: %s", joined.JSON)
		}
		if conversation := guesses.ConversationIn("t", a); !valid(conversation) {
			t.Fatalf("the conversation: %s", conversation)
		}
		stored := guesses.ThreadRecord("t", b, guesses.ThreadRecord("t", a, nil))
		if !valid(stored) {
			t.Fatalf("stored: %s", stored)
		}
		guesses.Links(record.Threads, stored)
		for _, list := range guesses.Items(stored) {
			ids := map[string]bool{}
			for _, item := range list.Items {
				ids[item.ID] = true
			}
			equal(t, len(ids), len(list.Items))
		}
	})
}
