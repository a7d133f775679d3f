package sandbox

import (
	"slices"
	"time"
)

// BusinessNumber is the workspace's own phone number.
const BusinessNumber = "+15125550100"

// Person is a contact, whatever shape Ody gives it. Here and below, numbers are
// in E.164 form, and a file is given by its name (see Server.Open).
type Person struct {
	ID, FirstName, LastName string
	Company, Email          string
	Numbers                 []string
	OptedOut                bool
	Photo                   string

	street, language string
	decoy            string
	created          time.Time
}

// Conversation is a thread of texts between the business and one or more numbers.
type Conversation struct {
	ID       string
	Numbers  []string // of the others; several make a group
	Closed   bool
	Messages []Message // oldest first, whatever a cap hides

	contact  *Person // nil for a group, or a number with no contact
	verbatim []byte  // the reply given to PutThread
}

// Message is one text.
type Message struct {
	ID     string
	Time   time.Time
	From   string // BusinessNumber if the business sent it
	Text   string
	Status string
	Files  []string

	deliveredAt time.Time
}

// Call is one call between the business and a number.
type Call struct {
	ID       string
	Time     time.Time
	Number   string
	Incoming bool
	Seconds  int // 0 if nobody answered

	Recording, Transcript, Voicemail string // files
	VoicemailText                    string

	contact *Person
}

// File is one place where Ody links to a file. Several may link to the same one.
type File struct {
	Name           string
	Stream, Record string // Threads and the conversation's id for a message's file
	Message        string
}

// People returns the live contacts, newest first. The workspace must have a Shape.
func (s *Server) People() []Person {
	return collect(s, Contacts, func(r record) Person { return s.person(r.serial) })
}

// Conversations returns the live conversations, also those that the list hides, newest first.
func (s *Server) Conversations() []Conversation {
	return collect(s, Conversations, func(r record) Conversation {
		c := *s.threadOf(r)
		c.Closed, c.Messages = statusOf(r.json) != open, slices.Clone(c.Messages)
		for i, m := range c.Messages {
			c.Messages[i] = s.asOfToday(m)
		}
		return c
	})
}

// Calls returns every call, whatever the cap hides, newest first. The workspace must have a Shape.
func (s *Server) Calls() []Call {
	return collect(s, Calls, func(r record) Call { return s.call(r.serial) })
}

// Files returns the links of the live contacts, messages and calls. The picture
// in a conversation's list record is its contact's, and is not given again.
func (s *Server) Files() []File {
	if s.opts.Shape == Bulk {
		return nil
	}
	var files []File
	add := func(at File, names ...string) {
		for _, name := range names {
			if at.Name = name; name != "" {
				files = append(files, at)
			}
		}
	}
	for _, p := range s.People() {
		add(File{Stream: Contacts, Record: p.ID}, p.Photo)
	}
	for _, c := range s.Conversations() {
		for _, m := range c.Messages {
			add(File{Stream: Threads, Record: c.ID, Message: m.ID}, m.Files...)
		}
	}
	for _, c := range s.Calls() {
		add(File{Stream: Calls, Record: c.ID}, c.Recording, c.Transcript, c.Voicemail)
	}
	return files
}

// Truth returns a stream's JSON by id, as the workspace holds it now: the live
// contacts or conversations, all calls and all messages whatever the caps hide,
// or the first reply to each conversation's thread request. Where links or the
// order of keys differ from read to read, compare through Comparable.
func (s *Server) Truth(stream string) map[string]string {
	if stream == Messages {
		return s.Matches("")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	truth := map[string]string{}
	if stream == Threads {
		for conversation := range s.lists[Conversations].all() {
			truth[conversation.id] = string(s.threadReply(conversation, fromNewest))
		}
		return truth
	}
	for r := range s.list(stream).all() {
		truth[r.id] = string(r.json)
	}
	return truth
}

// Comparable undoes what differs from read to read, in a record or a message's
// text: each link to a file loses its origin and signature, and keys are sorted.
func Comparable(record string) string {
	value := raw(servedLink.ReplaceAllString(record, storedLink+"$1"))
	_ = value.Format(lenient, sortedKeys) // leaves what is not JSON as it is
	return string(value)
}

// Matches returns by id every message that a search for term would find if it had no cap.
func (s *Server) Matches(term string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	truth := map[string]string{}
	for message := range s.matches(term) {
		truth[fieldText(message, "id")] = string(message)
	}
	return truth
}

// IDs returns the ids of the contacts, conversations or calls in the order that Ody lists them.
func (s *Server) IDs(stream string) []string {
	return collect(s, stream, func(r record) string { return r.id })
}

// Count returns how many contacts, conversations or calls the workspace holds.
func (s *Server) Count(stream string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for _, r := range s.list(stream).slots {
		if r != gone {
			count++
		}
	}
	return count
}

func collect[T any](s *Server, stream string, view func(record) T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []T
	for r := range s.list(stream).all() {
		all = append(all, view(r))
	}
	return all
}
