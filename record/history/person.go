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
	// SharedPhones are their other numbers, which someone else has too. A record counts only if it names their contact.
	SharedPhones []string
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
	if len(m.Phones) == 0 { // they have no line but a shared one
		m.Phones, m.SharedPhones = m.SharedPhones, nil
	}
	m.SharedPhones = slices.DeleteFunc(m.SharedPhones, m.HasPhone)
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
	var address string
	switch {
	case strings.Contains(given, "@"):
		address = strings.ToLower(given)
		m.Emails = withValue(m.Emails, address)
	case !record.IsPhone(given):
		return errors.New("no contact has that id: give a phone number, an e-mail address or a contact's id")
	case !strings.Contains(given, "+") && region == "":
		return errors.New("the number has no country code: start it with +, or pass --region, as in --region US")
	default:
		if address = (&numbers{region: region}).parse(given); d.own[address] > 0 {
			return errOwnNumber
		}
		m.Phones = withValue(m.Phones, address)
	}
	var ids []string
	for _, contact := range d.holders[address] {
		if ids = withValue(ids, contact.id); !d.shared[address] {
			m.addContact(contact)
		}
	}
	if d.shared[address] && !slices.ContainsFunc(ids, m.hasContact) {
		slices.Sort(ids)
		return fmt.Errorf("contacts with different names share it: add --person with the id of each one who is meant, from %s", strings.Join(ids, ", "))
	}
	return nil
}

func (m *Match) hasContact(id string) bool { return slices.Contains(m.ContactIDs, id) }

// addContact also takes in the person's other contacts, which have a number or an address in common with this one.
func (m *Match) addContact(contact *entry) {
	if m.hasContact(contact.id) {
		return
	}
	d := m.history.directory
	m.ContactIDs, m.Names = append(m.ContactIDs, contact.id), withValue(m.Names, contact.name)
	for _, address := range slices.Concat(contact.phones, contact.emails) {
		switch isEmail := strings.Contains(address, "@"); {
		case d.own[address] > 0:
			continue
		case isEmail && !d.shared[address]:
			m.Emails = withValue(m.Emails, address)
		case !isEmail && !d.shared[address]:
			m.Phones = withValue(m.Phones, address)
		case !isEmail:
			m.SharedPhones = withValue(m.SharedPhones, address)
		}
		for _, other := range d.holders[address] {
			if !d.shared[address] || other.name != "" && m.hasName(other.name) {
				m.addContact(other)
			}
		}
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
			m.Threads = append(m.Threads, Thread{c, messages})
			if person := c.People[at]; !h.directory.shared[person.Phone] {
				m.Names = withValue(m.Names, person.Name)
			}
		}
		return nil
	})
}

// Caveat says what was passed over because it may be someone else's, or is empty.
func (m *Match) Caveat() string {
	if len(m.SharedPhones) == 0 {
		return ""
	}
	return "Their contact has a number that someone else has too. What was exchanged with it counts only where Ody names their contact. " +
		"To take in the rest, add --person with that number, and with their contact's id."
}

// Is reports whether a party to a conversation, message or call is the person.
func (m *Match) Is(p Person) bool {
	if d := m.history.directory; d.shared[p.Phone] && d.byID[p.ContactID] != nil {
		return m.hasContact(p.ContactID)
	}
	return slices.Contains(m.Phones, p.Phone) || m.hasContact(p.ContactID) || slices.Contains(m.Emails, strings.ToLower(p.Email))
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
