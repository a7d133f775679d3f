package history

import (
	"context"
	"slices"

	"odysync/record"
)

// EachThread visits every conversation once, in no order, with its messages, oldest first.
// The conversation is a copy, whose People and Time take in what its messages tell.
func (h *History) EachThread(ctx context.Context, visit func(Conversation, []Message) error) error {
	return h.eachThread(ctx, func(*Conversation, []byte) bool { return true }, visit)
}

// eachThread reads only the messages of the threads that wanted picks. It gets nil for a conversation with no thread.
func (h *History) eachThread(ctx context.Context, wanted func(c *Conversation, thread []byte) bool, visit func(Conversation, []Message) error) error {
	unvisited := make(map[string]*Conversation, len(h.Conversations))
	for _, c := range h.Conversations {
		unvisited[c.ID] = c
	}
	visitOne := func(id string, thread []byte) error {
		c := unvisited[id]
		delete(unvisited, id)
		if c == nil || !wanted(c, thread) {
			return nil
		}
		return visit(h.thread(*c, thread))
	}
	err := h.source(ctx, record.Threads, func(stored Stored) error { return visitOne(stored.ID, stored.JSON) })
	for _, c := range h.Conversations {
		if err == nil {
			err = visitOne(c.ID, nil)
		}
	}
	return err
}

func (h *History) thread(c Conversation, thread []byte) (Conversation, []Message) {
	c.People = slices.Clone(c.People)
	items, found := h.reader.ThreadMessages(thread)
	if !found {
		c.Unreadable, _ = record.ThreadParts(thread)
	}
	messages := make([]Message, 0, len(items))
	for _, item := range items {
		message := h.message(&c, Stored{record.Record{ID: item.ID, JSON: item.JSON}, c.Deleted}, place{record.Threads, c.ID, item.ID})
		message.Unlisted = !item.Listed
		messages = append(messages, message)
	}
	messages = h.withHits(&c, messages)
	for i := range messages {
		if m := &messages[i]; m.Direction == record.Inbound && m.From == (Person{}) && len(c.People) == 1 {
			m.From = c.People[0]
		}
	}
	if len(messages) > 0 && messages[len(messages)-1].Time.After(c.Time) {
		c.Time = messages[len(messages)-1].Time
	}
	return c, messages
}

// withHits adds the messages that only a search has found.
func (h *History) withHits(c *Conversation, messages []Message) []Message {
	for _, hit := range c.hits {
		found := h.message(c, hit, place{record.Messages, hit.ID, ""})
		found.SearchHit = true
		if slices.ContainsFunc(messages, found.sameAs) {
			continue
		}
		later := slices.IndexFunc(messages, func(m Message) bool { return m.Time.After(found.Time) })
		if later < 0 {
			later = len(messages)
		}
		messages = slices.Insert(messages, later, found)
	}
	return messages
}

func (m Message) sameAs(other Message) bool {
	return m.ID == other.ID || !m.Time.IsZero() && m.Time.Equal(other.Time) && m.Text == other.Text
}

// message reads a message, and adds to its conversation anyone whom only it names.
func (h *History) message(c *Conversation, stored Stored, at place) Message {
	read := h.reader.Message(stored.JSON)
	m := Message{
		Stored: stored, Time: read.Time, Direction: h.directory.directionOf(read.Parties, read.Direction),
		Text: read.Text, Transcript: read.Transcript, Status: read.Status, Failed: read.Failed, Files: h.filesOf(at, stored.JSON),
	}
	m.Unreadable = !read.HasText && m.Transcript == "" && len(m.Files) == 0
	m.To = h.directory.people(read.Parties, m.Direction)
	for _, person := range m.To {
		if person.Phone != "" || person.ContactID != "" { // a bare name may be a member of staff's
			c.People = withPerson(c.People, person)
		}
	}
	namesItsSender := len(read.From) > 0 || m.Direction == record.Inbound && len(m.To) == 1
	if m.Direction != record.Outbound && len(m.To) > 0 && namesItsSender {
		m.From, m.To = m.To[0], m.To[1:]
	}
	return m
}
