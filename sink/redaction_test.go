package sink_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"odysync/record"
)

func (w *world) hashOf(text string) string {
	mac := hmac.New(sha256.New, w.HashKey)
	mac.Write([]byte(text))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func (w *world) leaks(want bool) {
	w.Helper()
	equal(w, "a secret is in the destination", strings.Contains(w.everything(), "SECRET"), want)
}

func TestNewRulesReachEverythingThatWasPublished(t *testing.T) {
	forEach(t, everyKind, func(w *world) {
		w.Open.Changes = true
		w.put("contacts", `{"id":"a","email":"SECRET","age":40,"ssn":"SECRET","phones":[{"n":"SECRET"}]}`, `{"id":"gone","ssn":"SECRET","email":"SECRET"}`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"body":"SECRET","to":"SECRET"}],"notes":[{"x":"SECRET"}]},"earlier":{"messages":[{"id":"m","body":"SECRET","to":"SECRET"}]}}`)
		w.publish()
		w.leaks(true)

		w.delete("contacts", "gone")
		w.Drop = []string{"contacts.ssn", "thread_messages.body", "threads.thread.notes"}
		w.Hash, w.HashKey = []string{"contacts.email", "contacts.age", "contacts.phones[].n", "threads.messages.to"}, []byte("key")
		for range 2 {
			w.publish()
			w.leaks(false)
			secret := w.hashOf("SECRET")
			w.holds("contacts", row{"id": "a", "email": secret, "age": w.hashOf("40"), "phones": `[{"n":"` + secret + `"}]`})
			if w.kind != "jsonl" {
				equal(w, "messages", len(w.live("thread_messages")), 2)
				equal(w, "recipient", w.live("thread_messages")[0], row{"id": "m", "conversation_id": "t", "to": secret, "_listed": "false"})
			}
			w.HashKey = []byte("another key")
		}

		w.Drop, w.Hash, w.AllowUnredacted = nil, nil, true
		w.publish()
		w.holds("contacts", row{"id": "a", "email": "SECRET", "age": "40", "ssn": "SECRET", "phones": `[{"n":"SECRET"}]`})
	})
}

func TestAForgottenRuleIsRefused(t *testing.T) {
	forEach(t, []string{"jsonl", "sqlite"}, func(w *world) {
		w.put("contacts", `{"id":"a","ssn":"SECRET","ssn2":"SECRET","home":{"street":"SECRET"}}`)
		w.Drop, w.Hash, w.HashKey = []string{"contacts.ssn", "contacts.home.street"}, []string{"contacts.ssn2"}, []byte("key")
		w.publish()
		w.Drop, w.Hash = nil, nil
		w.refuses("--drop contacts.home.street --drop contacts.ssn --hash contacts.ssn2,")
		w.leaks(false)

		w.Drop, w.Hash = []string{"contacts.home"}, []string{"contacts.ssn"}
		w.refuses("would show contacts.ssn2")
		w.AllowUnredacted = true
		equal(w, "first note", w.publish().Notes[0], "no longer dropped or hashed: contacts.ssn2")

		w.Drop, w.Hash = nil, nil
		equal(w, "first note", w.publish().Notes[0], "no longer dropped or hashed: contacts.home, contacts.ssn")
		w.AllowUnredacted = false
		equal(w, "notes", w.publish().Notes, nil)
	})
}

func TestNewRulesReachAnItemWhoseKeyIsGone(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m","body":"one","to":"x"},{"id":"m","body":"SECRET","to":"SECRET"}]}}`)
		w.publish()
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m","body":"one","to":"x"}]}}`)
		w.publish()
		w.Hash, w.HashKey = []string{"thread_messages.to"}, []byte("key")
		w.publish()
		w.Drop = []string{"thread_messages.body"}
		w.publish()
		w.leaks(false)
		w.selects(`SELECT "to" FROM thread_messages ORDER BY id`, row{"to": w.hashOf("x")}, row{"to": w.hashOf("SECRET")})
	})
}

func TestNewRulesReachInheritedRows(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.Hash, w.HashKey = []string{"calls.from"}, []byte("key")
		var calls, messages []string
		for i := range 600 {
			calls = append(calls, fmt.Sprintf(`{"id":"old%d","from":"SECRET","to":"SECRET","seconds":1}`, i))
			messages = append(messages, fmt.Sprintf(`{"id":"old%d","body":"SECRET"}`, i))
		}
		w.put("calls", calls...)
		w.put("threads", `{"id":"t","thread":{"messages":[`+strings.Join(messages, ",")+`]}}`)
		w.publish()

		w.loseState()
		w.put("calls", `{"id":"new","from":"x","to":"y","seconds":"long"}`)
		w.put("threads", `{"id":"u","thread":{"messages":[{"id":"new","body":"z"}]}}`)
		w.TakeOver = true
		w.publish()
		w.Drop = []string{"calls.to", "thread_messages.body"}
		w.publish()
		w.leaks(false)
		equal(w, "inherited call", w.live("calls")[1], row{"id": "old0", "from": w.hashOf("SECRET"), "seconds": "1"})
		equal(w, "messages", len(w.live("thread_messages")), 601)
	})
}

func TestARenamedFieldIsNotPublishedPastItsRule(t *testing.T) {
	forEach(t, []string{"jsonl", "sqlite"}, func(w *world) {
		w.put("contacts", `{"id":"a","ssn":"SECRET"}`)
		w.Drop = []string{"contacts.ssn"}
		w.publish()
		w.put("contacts", `{"id":"a","SSN":"SECRET"}`)
		w.refuses("matches no field")
		w.leaks(false)
		w.Drop, w.AllowUnredacted = []string{"contacts.SSN"}, true
		w.publish()
		w.holds("contacts", row{"id": "a"})
	})
}

func TestARuleMayMatchOnlyInheritedRows(t *testing.T) {
	forEach(t, databases, func(w *world) {
		w.put("calls", `{"id":"old","recording":{"transcript":"SECRET"}}`)
		w.publish()
		w.loseState()
		w.put("calls", `{"id":"new"}`)
		w.TakeOver, w.Drop = true, []string{"calls.recording.transcrypt"}
		w.refuses("matches no field")
		w.Drop = []string{"calls.recording.transcript"}
		w.publish()
		w.leaks(false)
	})
}

func TestTheKeyOfAnItemWithNoIDTellsNothingOfAHiddenField(t *testing.T) {
	const item = `{"phone":"SECRET"}`
	scenario := func(inherited bool) func(*world) {
		return func(w *world) {
			fill := func() { w.put("threads", `{"id":"t","thread":{"people":[`+item+`,{"phone":"2"}]}}`) }
			fill()
			w.publish()
			if w.TakeOver = inherited; inherited {
				w.loseState()
				fill()
			}
			guess := fmt.Sprintf("sha256:%x", sha256.Sum256(record.Comparable([]byte(item))))
			confirmed := func(r row) bool { return r["id"] == guess }
			equal(w, "the guess holds with no rules", slices.ContainsFunc(w.live("thread_people"), confirmed), true)

			w.Hash, w.HashKey = []string{"thread_people.phone"}, []byte("key")
			w.publish()
			people := w.live("thread_people")
			equal(w, "people", len(people), 2)
			equal(w, "the guess holds", slices.ContainsFunc(people, confirmed), false)
		}
	}
	t.Run("own", func(t *testing.T) { forEach(t, append([]string{"csv"}, databases...), scenario(false)) })
	t.Run("inherited", func(t *testing.T) { forEach(t, databases, scenario(true)) })
}

func TestWrongRulesAreRefusedBeforeAnyWrite(t *testing.T) {
	forEach(t, []string{"csv", "sqlite"}, func(w *world) {
		w.put("contacts", `{"id":"a","email":"x"}`)
		w.put("threads", `{"id":"t","thread":{"messages":[{"id":"m"}]}}`)
		for _, c := range []struct{ name, path, saying string }{
			{"a capital", "contacts.Email", "matches no field of any record: did you mean contacts.email?"},
			{"a typo", "contacts.emial", "did you mean contacts.email?"},
			{"a field of a text", "contacts.email.x", "matches no field"},
			{"a stream with no records", "calls.to", "matches no field"},
			{"no such table", "thread_notes.x", "matches no field"},
			{"no such field in a table", "thread_messages.x", "matches no field"},
			{"no stream", "email", "must be a stream"},
			{"no such stream", "contact.email", "must be a stream"},
			{"a record's key", "contacts.id", "key of its rows"},
			{"an item's key", "threads.messages.id", "key of its rows"},
		} {
			w.subtest(c.name, func(w *world) {
				w.Drop = []string{"contacts.email", c.path}
				w.refuses(c.saying)
			})
		}
		w.Drop, w.Hash = nil, []string{"contacts.email"}
		w.refuses("ODYSYNC_HASH_KEY")
		equal(w, "manifest", w.manifest() == nil, true)
	})
}
