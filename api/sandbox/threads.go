package sandbox

import (
	"fmt"
	"iter"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// CapSigns lists the ways, short of a cursor that works, in which a capped
// thread can show that it has more. Each is the path of a field in the reply.
var CapSigns = []string{"hasMore", "hasMoreMessages", "meta.pagination.hasMore", "total", "conversation.messageCount", "olderCursor"}

// PagedThreads is the ThreadCapSign that leads to the older messages, as ?cursor=.
const PagedThreads = "nextCursor"

// fromNewest is the place at which a thread's first page ends.
const fromNewest = math.MaxInt

// messageID leaves each conversation far more room than any thread needs.
func (s *Server) messageID(conversation, position int) string {
	return s.shape.messageID(s.lists[Messages].id(conversation*1_000_000 + position))
}

// threadOf returns a conversation's thread. A change to it lasts only after keepThread.
func (s *Server) threadOf(listed record) *Conversation {
	if c := s.threads[listed.id]; c != nil {
		return c
	}
	if s.opts.Shape == Bulk {
		return s.bulkThread(listed)
	}
	return s.conversation(listed.serial)
}

func (s *Server) keepThread(listed record) *Conversation {
	s.threads[listed.id] = s.threadOf(listed)
	return s.threads[listed.id]
}

func (s *Server) showThread(x *exchange) {
	if s.opts.NoThreadRoute {
		noSuchRoute(x)
		return
	}
	listed, found := s.lists[Conversations].find(x.request.PathValue("id"))
	if !found {
		refuseAsOdy(x, http.StatusNotFound, "This workspace has no such conversation.")
		return
	}
	below := fromNewest
	if query := x.request.URL.Query(); query.Has("cursor") && s.opts.ThreadCapSign == PagedThreads {
		var err error
		place, _, _ := strings.Cut(query.Get("cursor"), "+")
		if below, err = strconv.Atoi(place); err != nil || query.Get("cursor") != threadCursor(listed, below) {
			refuseCursor(x)
			return
		}
	}
	x.body = append(x.body, s.threadReply(listed, below)...)
}

// threadCursor has + and = on purpose: a client must escape them.
func threadCursor(listed record, below int) string {
	return fmt.Sprintf("%d+%x=", below, mix(uint64(listed.serial)<<32+uint64(below)))
}

// threadReply holds the newest messages before a position, as many as the cap allows.
func (s *Server) threadReply(listed record, below int) []byte {
	c := s.threadOf(listed)
	if c.verbatim != nil {
		return c.verbatim
	}
	below = min(below, len(c.Messages))
	older := 0
	if s.opts.ThreadCap > 0 {
		older = max(0, below-s.opts.ThreadCap)
	}
	shown := make([]raw, below-older)
	for i := range shown {
		shown[i] = s.shape.message(c, s.asOfToday(c.Messages[older+i]))
	}
	reply := s.shape.thread(listed, shown)

	var value any
	switch sign := s.opts.ThreadCapSign; {
	case sign == "":
		return reply
	case strings.Contains(sign, "hasMore"):
		value = older > 0
	case !strings.HasSuffix(sign, "Cursor"):
		value = len(c.Messages)
	case older > 0:
		value = threadCursor(listed, older)
	}
	return withPath(reply, s.opts.ThreadCapSign, toJSON(value))
}

// matches yields the messages whose text holds term, in any case: first those
// given to Put, then each conversation's, newest first. Like any record, a hit has an id.
func (s *Server) matches(term string) iter.Seq[raw] {
	term = strings.ToLower(term)
	holdsTerm := func(text string) bool { return strings.Contains(strings.ToLower(text), term) }
	return func(yield func(raw) bool) {
		for message := range s.lists[Messages].all() {
			if holdsTerm(fieldText(message.json, "body")) && !yield(message.json) {
				return
			}
		}
		for listed := range s.lists[Conversations].all() {
			c := s.threadOf(listed)
			for _, m := range slices.Backward(c.Messages) {
				if holdsTerm(m.Text) && !yield(withField(s.shape.message(c, s.asOfToday(m)), "id", toJSON(m.ID))) {
					return
				}
			}
		}
	}
}
