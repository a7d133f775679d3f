// Package history is the plain reading of a workspace: who the people are, and
// what they wrote and said. The archive, the workbook, the vCards, extract and
// forget all stand on it, so they agree with each other.
//
// Conversations and calls are held in memory. Messages are read one thread at a time.
package history

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"odysync/record"
)

// Stored is a record as a Source gives it. Its JSON is valid only during the call.
type Stored struct {
	record.Record
	Deleted bool // Ody no longer has it
}

// Source visits a stream's records. It may be asked for a stream more than once, or for one that it lacks.
type Source func(ctx context.Context, stream string, visit func(Stored) error) error

// Options say how to read a workspace. Both are optional.
type Options struct {
	Reader *record.Reader
	Region string // may be that of the numbers written without +; it counts only if they fit it
}

// History is a workspace's conversations and calls. It is safe for concurrent use.
type History struct {
	Conversations []*Conversation // newest first, as far as their list records tell
	Calls         []*Call         // newest first
	OwnNumbers    []string        // the business's, most used first
	// Unanswered lists the needed fields that could not be found, each with the --field that would mend it.
	Unanswered []record.Finding

	source    Source
	reader    *record.Reader
	directory *directory
	files     map[place][]File
}

// Person is the other side of a conversation, message or call. Any part may be empty.
type Person struct {
	Name      string // the contact's, or else the one that the record gives
	Phone     string // in E.164 form where it can be told
	Email     string
	ContactID string
}

// Label is the best thing to call the person by.
func (p Person) Label() string { return cmp.Or(p.Name, p.Phone, p.Email, "Unknown") }

// Contact is an entry in the address book. Its numbers are in E.164 form where that can be told.
type Contact struct {
	record.Contact
	Stored
	Files []File
}

// Label is the best thing to call the contact by.
func (c Contact) Label() string {
	label := cmp.Or(c.Name, c.Company)
	for _, other := range slices.Concat(c.Phones, c.Emails) {
		label = cmp.Or(label, other.Value)
	}
	return cmp.Or(label, "Contact "+c.ID)
}

// SortContacts puts contacts in the order of an address book, where accents and capitals do not count.
func SortContacts(contacts []Contact) {
	collator, keys := collate.New(language.Und), make(map[string][]byte, len(contacts))
	var buffer collate.Buffer
	for _, c := range contacts {
		keys[c.ID] = collator.KeyFromString(&buffer, c.Label())
	}
	slices.SortFunc(contacts, func(a, b Contact) int { return cmp.Or(bytes.Compare(keys[a.ID], keys[b.ID]), cmp.Compare(a.ID, b.ID)) })
}

// Conversation is a thread's heading.
type Conversation struct {
	Stored    // its JSON lasts; it has none if only search hits tell of the conversation
	Title     string
	People    []Person // all but the business
	OwnNumber string
	Status    string
	Time      time.Time // of its last activity; may be zero
	Calls     []*Call   // with its one person, newest first
	// Unreadable is Ody's reply, if no messages can be found in it. EachThread sets it, for the length of its call.
	Unreadable []byte

	hits []Stored // from the stream of search hits
}

// Label is the best thing to call the conversation by.
func (c *Conversation) Label() string {
	var names []string
	for _, person := range c.People {
		names = append(names, person.Label())
	}
	if len(c.People) == 1 && c.People[0].Name != "" {
		return names[0]
	}
	return cmp.Or(c.Title, strings.Join(names, ", "), "Conversation "+c.ID)
}

// Message is one text or picture message.
type Message struct {
	Stored     // its JSON is valid only during the call that gives it
	Time       time.Time
	Direction  record.Direction
	From       Person   // empty for one that the business sent, or if it cannot be told
	To         []Person // all but the business, as far as the message itself names them
	Text       string
	Transcript string
	Status     string
	Files      []File
	Failed     bool // it did not arrive
	SearchHit  bool // only a search has found it
	Unlisted   bool // Ody no longer returns it with its thread
	Unreadable bool // no text, transcript or file was found, so its fields should be shown instead
}

// Call is one phone call.
type Call struct {
	Stored       // its JSON lasts
	Time         time.Time
	Direction    record.Direction
	People       []Person // all but the business
	OwnNumber    string
	Duration     time.Duration
	Status       string
	Missed       bool // nobody answered
	Summary      string
	Transcript   string
	Files        []File
	Conversation *Conversation // the one whose Calls has it; may be nil
}

// Voicemail reports whether the caller left a message.
func (c *Call) Voicemail() bool {
	return slices.ContainsFunc(c.Files, func(f File) bool { return f.Kind() == "Voicemail" }) || c.Missed && c.Transcript != ""
}

// File is a picture, recording or other file that Ody attached.
type File struct {
	Field   string
	Type    string
	Bytes   int64
	Path    string // from the top of the destination; empty if it is not there
	Problem string // why it could not be saved
}

// PhonesOf is the person's number or, if a record names only their contact, every number of that.
func (h *History) PhonesOf(p Person) []string {
	if contact := h.directory.byID[p.ContactID]; p.Phone == "" && contact != nil {
		return contact.phones
	}
	return withValue(nil, p.Phone)
}

// EachContact visits the contacts, in no order.
func (h *History) EachContact(ctx context.Context, visit func(Contact) error) error {
	return h.source(ctx, record.Contacts, func(stored Stored) error {
		contact := Contact{Contact: h.reader.Contact(stored.JSON), Stored: stored, Files: h.filesOf(place{record.Contacts, stored.ID, ""}, stored.JSON)}
		for i, phone := range contact.Phones {
			contact.Phones[i].Value = h.directory.numbers.dialable(phone.Value)
		}
		return visit(contact)
	})
}
