package sandbox

import (
	"fmt"
	"slices"
)

// The methods here let a test put its own people, words and files into a
// workspace with a Shape. Each chooses the id, and returns it. A zero time means now.

// additions holds what does not follow from the seed.
type additions struct {
	people map[int]Person // by serial number
	calls  map[int]Call
	files  map[string][]byte
}

// AddPerson makes a new contact.
func (s *Server) AddPerson(p Person) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.add(s.lists[Contacts])
	p.ID, p.created = r.id, s.clock
	s.added.people[r.serial] = p
	return r.id
}

// AddConversation makes a new conversation, with at least one number and one message.
func (s *Server) AddConversation(c Conversation) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.add(s.lists[Conversations])
	kept := &Conversation{ID: r.id, Numbers: c.Numbers, Closed: c.Closed}
	if len(c.Numbers) == 1 {
		kept.contact = s.contactWith(c.Numbers[0])
	}
	for _, m := range c.Messages {
		s.appendMessage(r, kept, m)
	}
	s.threads[r.id] = kept
	return r.id
}

// AddMessage adds to a conversation, which moves to the front.
func (s *Server) AddMessage(conversation string, m Message) (id string) {
	s.change(Conversations, conversation, func(l *list, r record) {
		s.post(l, r, m)
		id = s.threadOf(r).newest().ID
	})
	return id
}

// AddCall makes a new call.
func (s *Server) AddCall(c Call) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.add(s.lists[Calls])
	c.ID, c.Time, c.contact = r.id, either(c.Time.IsZero(), s.clock, c.Time.UTC()), s.contactWith(c.Number)
	s.added.calls[r.serial] = c
	return r.id
}

// AddFile returns the name under which content is served, for a Person, Message
// or Call to link to. The extension, such as ".jpg", gives its type.
func (s *Server) AddFile(extension string, content []byte) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := fmt.Sprintf("%016x%s", mix(uint64(len(s.added.files))), extension)
	s.added.files[name] = content
	return name
}

func (s *Server) contactWith(number string) *Person {
	for r := range s.lists[Contacts].all() {
		if p := s.person(r.serial); slices.Contains(p.Numbers, number) {
			return &p
		}
	}
	return nil
}

func (s *Server) appendMessage(listed record, c *Conversation, m Message) {
	m.ID, m.Time = s.messageID(listed.serial, len(c.Messages)), either(m.Time.IsZero(), s.tick(), m.Time.UTC())
	c.Messages = append(c.Messages, m)
}

// post adds a message, and shows it in the conversation's list record.
func (s *Server) post(l *list, r record, m Message) {
	c := s.keepThread(r)
	s.appendMessage(r, c, m)
	for pair := range slices.Chunk(s.shape.activity(c), 2) {
		r = r.with(pair[0].(string), pair[1])
	}
	l.push(r.with(s.shape.updated(s.clock)))
}
