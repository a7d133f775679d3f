package sink_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"odysync/checkpoint"
	"odysync/record"
)

// fetchThread stores a reply as a fetch does, with what the replies before it held.
func (w *world) fetchThread(id string, replies ...string) {
	var stored []byte
	for _, reply := range replies {
		stored = w.Reader.ThreadRecord(id, []byte(reply), stored)
	}
	w.put("threads", string(stored))
}

func TestMessagesAreRowsWhereverTheyAre(t *testing.T) {
	const messages = `[{"sid":"m","body":"SECRET","status":"sent"}]`
	for _, c := range []struct{ name, reply, alsoIn string }{
		{"at the top", `{"messages":%s}`, ""},
		{"in the conversation", `{"conversation":{"messages":%s}}`, ""},
		{"in a page", `{"messages":{"data":%s}}`, ""},
		{"under another key", `{"data":%s}`, "thread_data"},
		{"the reply itself", `%s`, "thread_items"},
	} {
		t.Run(c.name, func(t *testing.T) {
			forEach(t, []string{"csv", "sqlite"}, func(w *world) {
				w.fetchThread("t", fmt.Sprintf(c.reply, messages))
				w.publish()
				want := row{"id": "m", "conversation_id": "t", "sid": "m", "body": "SECRET", "status": "sent"}
				w.holds("thread_messages", want)
				if c.alsoIn != "" {
					w.holds(c.alsoIn, want)
				}

				w.Drop = []string{"thread_messages.body"}
				w.publish()
				w.leaks(false)
				delete(want, "body")
				w.holds("thread_messages", want)
			})
		})
	}
}

func TestAMessageWhoseStatusChangesIsOneRow(t *testing.T) {
	for _, c := range []struct{ name, identity string }{
		{"messageId", `"messageId":"m"`},
		{"sid", `"sid":"m"`},
		{"no id", `"createdAt":"2027-01-02T03:04:05Z"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			forEach(t, []string{"csv", "sqlite", "postgres"}, func(w *world) {
				var replies []string
				for _, status := range []string{"queued", "sent", "delivered"} {
					replies = append(replies, fmt.Sprintf(`{"messages":[{%s,"body":"hi","status":%q}]}`, c.identity, status))
					w.fetchThread("t", replies...)
					w.publish()
					equal(w, "statuses", column(w.live("thread_messages"), "status"), []string{status})
				}
			})
		})
	}
}

func column(rows []row, name string) (values []string) {
	for _, r := range rows {
		values = append(values, r[name])
	}
	return values
}

func TestACappedThreadKeepsItsMessagesInTimeOrder(t *testing.T) {
	forEach(t, tabular, func(w *world) {
		var replies []string
		for night := range 3 {
			newestFirst := repeat(3, func(i int) string {
				n := 3*night + 2 - i
				return fmt.Sprintf(`{"id":"%c","body":"%d","createdAt":"2027-01-02T03:04:0%[2]dZ"}`, 'z'-n, n)
			})
			replies = append(replies, `{"messages":[`+newestFirst+`]}`)
			w.fetchThread("t", replies...)
			w.publish()
		}
		rows := w.read(w, "thread_messages", w.manifest().Streams["thread_messages"])
		if w.db != nil {
			rows = w.query(`SELECT * FROM thread_messages ORDER BY "createdAt"`)
		}
		equal(w, "order", strings.Join(column(rows, "body"), ""), "012345678")
		equal(w, "listed", column(rows, "_listed"), slices.Concat(slices.Repeat([]string{"false"}, 6), slices.Repeat([]string{"true"}, 3)))
	})
}

func TestARuleFollowsMessagesThatMove(t *testing.T) {
	forEach(t, []string{"jsonl", "csv", "sqlite"}, func(w *world) {
		w.fetchThread("t", `{"messages":[{"id":"old","body":"SECRET"}]}`)
		w.Drop = []string{"threads.messages.body"}
		w.publish()
		w.fetchThread("u", `{"conversation":{"messages":[{"id":"new","body":"SECRET"}]}}`)
		w.publish()
		w.leaks(false)
	})
}

func TestAnotherFieldSettingKeysTheMessagesAnew(t *testing.T) {
	forEach(t, []string{"csv", "sqlite", "postgres"}, func(w *world) {
		w.fetchThread("t", `{"messages":[{"ref":"r1","body":"hi"}],"log":{"lines":[{"id":"l1","body":"ho"}]}}`)
		w.publish()
		w.Reader = must(record.NewReader([]string{"id=thread_messages.ref"}, nil))
		w.publish()
		equal(w, "ids", column(w.live("thread_messages"), "id"), []string{"r1"})
		w.Reader = must(record.NewReader([]string{"messages=log.lines"}, nil))
		w.publish()
		equal(w, "ids", column(w.live("thread_messages"), "id"), []string{"l1"})
	})
}

func TestARuleForConversationsReachesTheirCopyInTheThread(t *testing.T) {
	const messages = `"messages":[{"id":"m","phone":"kept"}]`
	for _, c := range []struct{ name, reply string }{
		{"under conversation", `{"conversation":{"phone":"SECRET"},` + messages + `}`},
		{"in the reply itself", `{"id":"t","phone":"SECRET",` + messages + `}`},
		{"in a wrapper", `{"data":{"phone":"SECRET",` + messages + `}}`},
		{"known by its id", `{"chat":{"id":"t","phone":"SECRET"},` + messages + `}`},
		{"absent from a bare array", `[{"id":"m","phone":"kept"}]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			forEach(t, []string{"csv", "sqlite"}, func(w *world) {
				w.put("conversations", `{"id":"t","phone":"SECRET"}`)
				w.fetchThread("t", c.reply)
				w.publish()
				w.Hash, w.HashKey = []string{"conversations.phone"}, []byte("key")
				w.publish()
				w.leaks(false)
				w.Hash, w.Drop = nil, w.Hash
				w.publish()
				w.leaks(false)
				w.holds("thread_messages", row{"id": "m", "conversation_id": "t", "phone": "kept"})
			})
		})
	}
}

func TestTheManifestCountsMessagesAndDatesTheStalestThread(t *testing.T) {
	forEach(t, []string{"jsonl", "sqlite"}, func(w *world) {
		stalest := time.Date(2026, 12, 1, 2, 0, 0, 0, time.UTC)
		w.commit("threads", checkpoint.Commit{
			Records: []record.Record{
				{ID: "t", JSON: []byte(`{"id":"t","thread":{"messages":[{"id":"a"},{"id":"b"}]}}`)},
				{ID: "u", JSON: []byte(`{"id":"u","thread":{"messages":[{"id":"c"}]}}`)},
			},
			Threads: []checkpoint.Thread{
				{ID: "t", Under: 1, Messages: 2, AskedAt: stalest.AddDate(0, 0, 9).UnixNano()},
				{ID: "u", Under: 1, Messages: 1, AskedAt: stalest.UnixNano()},
			},
		})
		w.publish()
		threads := w.manifest().Streams["threads"]
		equal(w, "messages", threads.Messages, new(3))
		equal(w, "oldest read", threads.OldestRead, stalest)
	})
}

func TestARuleForTheFieldThatKeysAMessageLeavesOneRowAndNoTrace(t *testing.T) {
	forEach(t, []string{"csv", "sqlite", "postgres"}, func(w *world) {
		w.fetchThread("t", `{"messages":[{"sid":"SECRET1","body":"same"},{"sid":"SECRET2","body":"same"}]}`)
		w.publish()
		w.AllowUnredacted = true
		sid := []string{"thread_messages.sid"}
		for _, c := range []struct {
			name       string
			drop, hash []string
			key        string
		}{
			{"hashed", nil, sid, "key"},
			{"under another key", nil, sid, "another"},
			{"in the clear again", nil, nil, ""},
			{"dropped", sid, nil, ""},
		} {
			w.subtest(c.name, func(w *world) {
				w.Drop, w.Hash, w.HashKey = c.drop, c.hash, []byte(c.key)
				w.publish()
				equal(w, "messages", len(w.live("thread_messages")), 2)
				w.leaks(c.drop == nil && c.hash == nil)
			})
		}
	})
}

func TestInheritedItemsThatRedactionMakesAlikeAllStay(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.fetchThread("t", `{"messages":[{"body":"SECRET1"},{"body":"SECRET2"},{"body":"SECRET3"}]}`)
		w.publish()
		w.loseState()
		w.fetchThread("u", `{"messages":[{"id":"m","body":"x"}]}`)
		w.TakeOver, w.Drop = true, []string{"thread_messages.body"}
		w.publish()
		w.leaks(false)
		digest := w.Reader.ItemID([]byte(`{}`), true)
		equal(w, "ids", column(w.live("thread_messages"), "id"), []string{digest, digest + "#2", digest + "#3", "m"})
	})
}
