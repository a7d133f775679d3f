package sandbox

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// thread is a conversation's messages, oldest first, or else a reply given word for word.
type thread struct {
	messages [][]byte
	verbatim []byte
}

func (s *series) threadLength(serial int) int {
	if s.opts.ThreadLength > 0 {
		return s.opts.ThreadLength
	}
	return 1 + int(mix(uint64(s.dice(serial))+1)%6)
}

func (s *series) messageText(serial, position int) string {
	d := s.dice(serial) + dice(position)<<32
	return d.pick(texts)
}

func (s *Server) newMessage(conversation record, position int, at time.Time) []byte {
	// Far more room for each conversation than any thread needs keeps ids apart.
	id := s.lists[Messages].appendID(append(make([]byte, 0, 320), `{"id":"`...), conversation.serial*1_000_000+position)
	return text(id).add(`","conversationId":`, string(toJSON(conversation.id)), `,"direction":"`, directions[position%2]).
		add(`","body":"`, s.lists[Conversations].messageText(conversation.serial, position)).
		add(`","status":"sent","attachments":[],"createdAt":`).time(at).add("}")
}

// threadOf returns a conversation's thread, which lasts only if it is stored in s.threads.
func (s *Server) threadOf(conversation record) *thread {
	if t := s.threads[conversation.id]; t != nil {
		return t
	}
	l := s.lists[Conversations]
	messages := make([][]byte, l.threadLength(conversation.serial))
	for i := range messages {
		earlier := time.Duration(len(messages)-1-i) * time.Minute
		messages[i] = s.newMessage(conversation, i, l.time(conversation.serial).Add(-earlier))
	}
	return &thread{messages: messages}
}

func (s *Server) appendThread(b []byte, conversation record) []byte {
	t := s.threadOf(conversation)
	if t.verbatim != nil {
		return append(b, t.verbatim...)
	}
	shown, sign := t.messages, ""
	if hidden := len(shown) - s.opts.ThreadCap; s.opts.ThreadCap > 0 && hidden > 0 {
		shown = shown[hidden:]
		switch s.opts.ThreadCapSign {
		case "hasMore":
			sign = `,"hasMore":true`
		case "nextCursor":
			sign = fmt.Sprintf(`,"nextCursor":"before-%d"`, hidden)
		}
	}
	return fmt.Appendf(b, `{"id":%s,"messages":%s%s}`, toJSON(conversation.id), jsonArray(shown), sign)
}

// matches yields the messages whose body holds term, in any case: first those
// given to Put, then each conversation's, newest first.
func (s *Server) matches(term string) iter.Seq[[]byte] {
	term = strings.ToLower(term)
	return func(yield func([]byte) bool) {
		offer := func(message []byte) bool {
			return !strings.Contains(strings.ToLower(gjson.GetBytes(message, "body").Str), term) || yield(message)
		}
		for message := range s.lists[Messages].all() {
			if !offer(message.json) {
				return
			}
		}
		for conversation := range s.lists[Conversations].all() {
			for _, message := range slices.Backward(s.threadOf(conversation).messages) {
				if !offer(message) {
					return
				}
			}
		}
	}
}

func jsonArray(items [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}
