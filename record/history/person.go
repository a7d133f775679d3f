package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"odysync/record"
)

// ErrNoSuchPerson matches every reason why --person does not pick out someone in the state.
var ErrNoSuchPerson = errors.New("--person")

// Match is one person, and every record that has them as a party.
type Match struct {
	Phones, Emails, ContactIDs []string // all that they are known by
	Names                      []string
	Threads                    []Thread // those that they are in, alone or in a group
	Calls                      []*Call
	// ThreadRecords has, by id, the record of each of Threads, and of any other thread that may mention them.
	ThreadRecords map[string][]byte

	history *History
}

// Thread is a conversation with its messages, oldest first. Their JSON lasts.
type Thread struct {
	Conversation
	Messages []Message
}

// Find looks a person up by phone numbers in any spelling, e-mail addresses and contacts' ids.
// It also finds them under their contact's other numbers. Region is that of a number without +.
func (h *History) Find(ctx context.Context, who []string, region string) (*Match, error) {
	m := &Match{history: h, ThreadRecords: map[string][]byte{}}
	// Ids go first, since they settle whose a shared number is.
	who = slices.DeleteFunc(slices.Clone(who), func(given string) bool {
		contact := h.directory.byID[strings.TrimSpace(given)]
		if contact != nil {
			m.addContact(contact)
		}
		return contact != nil
	})
	for _, given := range who {
		if err := m.add(strings.TrimSpace(given), region); err != nil {
			return nil, fmt.Errorf("%w %s: %w", ErrNoSuchPerson, given, err)
		}
	}
	m.addDuplicates()
	if err := m.findRecords(ctx); err != nil {
		return nil, err
	}
	if len(m.ContactIDs)+len(m.Threads)+len(m.Calls) == 0 {
		return nil, fmt.Errorf("%w: no contact, conversation or call in the state is theirs: check the spelling, and that an export has run", ErrNoSuchPerson)
	}
	return m, nil
}

var errOwnNumber = errors.New("that is the business's own number, which every conversation has: give the other person's")

func (m *Match) add(given, region string) error {
	d := m.history.directory
	var holders []*entry
	switch {
	case strings.Contains(given, "@"):
		m.Emails = withValue(m.Emails, strings.ToLower(given))
		for _, contact := range d.byID {
			if slices.ContainsFunc(contact.emails, func(email string) bool { return strings.EqualFold(email, given) }) {
				holders = append(holders, contact)
			}
		}
	case !record.IsPhone(given):
		return errors.New("no contact has that id: give a phone number, an e-mail address or a contact's id")
	case !strings.Contains(given, "+") && region == "":
		return errors.New("the number has no country code: start it with +, or pass --region, as in --region US")
	default:
		phone := (&numbers{region: region}).parse(given)
		if d.own[phone] > 0 {
			return errOwnNumber
		}
		m.Phones, holders = withValue(m.Phones, phone), d.byPhone[phone]
	}
	return m.addHolders(holders)
}

// addHolders takes the contacts that have a number or address to be one person only if their names agree.
func (m *Match) addHolders(holders []*entry) error {
	var ids []string
	var longest string
	for _, contact := range holders {
		ids = append(ids, contact.id)
		if len(contact.name) > len(longest) {
			longest = strings.ToLower(contact.name)
		}
	}
	if slices.ContainsFunc(holders, func(contact *entry) bool { return !strings.Contains(longest, strings.ToLower(contact.name)) }) {
		if slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(m.ContactIDs, id) }) {
			return nil
		}
		slices.Sort(ids)
		return fmt.Errorf("contacts with different names share it: add --person with the id of each one who is meant, from %s", strings.Join(ids, ", "))
	}
	for _, contact := range holders {
		m.addContact(contact)
	}
	return nil
}

func (m *Match) addContact(contact *entry) {
	m.ContactIDs, m.Names = withValue(m.ContactIDs, contact.id), withValue(m.Names, contact.name)
	for _, phone := range contact.phones {
		if m.history.directory.own[phone] == 0 {
			m.Phones = withValue(m.Phones, phone)
		}
	}
	for _, email := range contact.emails {
		m.Emails = withValue(m.Emails, strings.ToLower(email))
	}
}

func withValue(values []string, value string) []string {
	if value == "" || slices.Contains(values, value) {
		return values
	}
	return append(values, value)
}

func (m *Match) findRecords(ctx context.Context) error {
	h := m.history
	for _, call := range h.Calls {
		if slices.ContainsFunc(call.People, m.Is) {
			m.Calls = append(m.Calls, call)
		}
	}
	wanted := func(c *Conversation, thread []byte) bool {
		likely := slices.ContainsFunc(c.People, m.Is) || m.MayAppearIn(thread) ||
			slices.ContainsFunc(c.hits, func(hit Stored) bool { return m.MayAppearIn(hit.JSON) })
		if likely {
			m.ThreadRecords[c.ID] = slices.Clone(thread)
		}
		return likely
	}
	return h.eachThread(ctx, wanted, func(c Conversation, messages []Message) error {
		// A line that the business seldom uses may have escaped the sample that OwnNumbers comes from.
		for _, message := range messages {
			read := h.reader.Message(message.JSON)
			if slices.ContainsFunc(h.directory.ownSide(read.Parties, read.Direction), m.HasPhone) {
				return fmt.Errorf("%w: %w", ErrNoSuchPerson, errOwnNumber)
			}
		}
		if at := slices.IndexFunc(c.People, m.Is); at >= 0 {
			c.Unreadable = slices.Clone(c.Unreadable)
			for i := range messages {
				messages[i].Stored = lasting(messages[i].Stored)
			}
			m.Threads, m.Names = append(m.Threads, Thread{c, messages}), withValue(m.Names, c.People[at].Name)
		}
		return nil
	})
}

// Is reports whether a party to a conversation, message or call is the person.
func (m *Match) Is(p Person) bool {
	return slices.Contains(m.Phones, p.Phone) || slices.Contains(m.ContactIDs, p.ContactID) || slices.Contains(m.Emails, strings.ToLower(p.Email))
}

// HasPhone reports whether a number, in any spelling, is one of the person's.
func (m *Match) HasPhone(spelling string) bool {
	return slices.Contains(m.Phones, m.history.directory.numbers.normal(spelling))
}

// MayAppearIn is a quick test: it is false only if the JSON has none of the person's numbers, addresses and ids.
func (m *Match) MayAppearIn(json []byte) bool {
	for _, id := range m.ContactIDs {
		if bytes.Contains(json, []byte(id)) {
			return true
		}
	}
	if len(m.Emails) > 0 && bytes.IndexByte(json, '@') >= 0 {
		lower := bytes.ToLower(json)
		if slices.ContainsFunc(m.Emails, func(email string) bool { return bytes.Contains(lower, []byte(email)) }) {
			return true
		}
	}
	// Every spelling of a number ends in the same digits, whatever stands between them.
	digits := make([]byte, 0, len(json)/4)
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case '0' <= c && c <= '9':
			digits = append(digits, c)
		case c == '\\' && i+1 < len(json) && json[i+1] == 'u':
			i += len("u00a0") // an escaped space or dash
		}
	}
	return slices.ContainsFunc(m.Phones, func(phone string) bool {
		phone = strings.TrimPrefix(phone, "+")
		return bytes.Contains(digits, []byte(phone[max(len(phone)-shortestNational, 0):]))
	})
}
