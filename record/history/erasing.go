package history

import (
	"slices"
	"strings"

	"odysync/record"
)

// Region is the country of the numbers that the records write without +.
func (h *History) Region() string { return h.directory.numbers.region }

// NumberForms returns a function that gives every spelling of a phone number the form that a Person has.
func NumberForms(region string) func(spelling string) string {
	return (&numbers{region: region}).normal
}

// Hits are the search hits that belong to the conversation, also those that its thread has too.
func (c *Conversation) Hits() []Stored { return c.hits }

// IsAlone reports whether nobody but the person is among the people of a record, whose own word is parties.
func (m *Match) IsAlone(people []Person, parties record.Parties) bool {
	others := slices.DeleteFunc(slices.Clone(people), func(p Person) bool {
		return m.Is(p) || p.Phone == "" && p.ContactID == "" // a bare name may be a member of staff's
	})
	if len(others) != 1 {
		return len(others) == 0
	}
	// Beside their number, a record may name a contact that they once had, and that was gone before the first fetch.
	other, numbered := others[0], slices.Concat(parties.From, parties.To, parties.Others)
	return other.Phone == "" && m.history.directory.byID[other.ContactID] == nil && (other.Name == "" || m.hasName(other.Name)) &&
		slices.ContainsFunc(numbered, func(p record.Party) bool { return m.HasPhone(p.Phone) })
}

func (m *Match) hasName(name string) bool {
	return slices.ContainsFunc(m.Names, func(known string) bool { return strings.EqualFold(known, name) })
}

// Wrote reports whether the person is a message's sender.
func (m *Match) Wrote(message []byte) bool {
	from := m.history.message(&Conversation{}, Stored{Record: record.Record{JSON: message}}, place{}).From
	onlyNamed := from == Person{Name: from.Name}
	return m.Is(from) || onlyNamed && m.hasName(from.Name)
}
