package history

import (
	"cmp"
	"slices"
	"strings"

	"odysync/record"
)

// directory puts names to numbers, and tells the business's own from other people's.
type directory struct {
	numbers numbers
	byID    map[string]*entry
	holders map[string][]*entry // by phone number, and by e-mail address in lower case
	shared  map[string]bool     // those of them that different people hold
	own     map[string]int      // how often each was seen on the business's side
	theirs  map[string]bool     // numbers that are known to be other people's
}

// entry is as much of a contact as it takes to recognise and name them.
type entry struct {
	id, name       string
	phones, emails []string
	deleted        bool
}

func (e *entry) rank() int {
	switch {
	case e.name == "":
		return 2
	case e.deleted:
		return 1
	}
	return 0
}

func (d *directory) index(entries []*entry) {
	d.byID, d.holders, d.shared = map[string]*entry{}, map[string][]*entry{}, map[string]bool{}
	// Where a person has several contacts, a live one with a name lends them the name.
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.id, b.id)) })
	for _, e := range entries {
		d.byID[e.id] = e
		for i, phone := range e.phones {
			e.phones[i] = d.numbers.normal(phone)
		}
		for _, address := range slices.Concat(e.phones, e.emails) {
			d.holders[address] = append(d.holders[address], e)
		}
	}
	for address, holders := range d.holders {
		if len(holders) > 1 && !areOnePerson(holders) {
			d.shared[address] = true
		}
	}
}

// areOnePerson takes Ann for Ann Lee, but not for Joanne.
func areOnePerson(contacts []*entry) bool {
	longest := slices.MaxFunc(contacts, func(a, b *entry) int { return len(a.name) - len(b.name) })
	fullName := strings.Fields(strings.ToLower(longest.name))
	for _, contact := range contacts {
		for word := range strings.FieldsSeq(strings.ToLower(contact.name)) {
			if !slices.Contains(fullName, word) {
				return false
			}
		}
	}
	return true
}

// ownNumberIn is the business's number in a record, if it has one.
func (d *directory) ownNumberIn(parties record.Parties) string {
	if len(parties.OwnNumbers) > 0 {
		return d.numbers.normal(parties.OwnNumbers[0])
	}
	for _, party := range slices.Concat(parties.From, parties.To, parties.Others) {
		if d.isOwn(party) {
			return d.numbers.normal(party.Phone)
		}
	}
	return ""
}

// directionOf falls back on which side the business's number is.
func (d *directory) directionOf(parties record.Parties, stated record.Direction) record.Direction {
	switch {
	case stated != "":
		return stated
	case slices.ContainsFunc(parties.From, d.isOwn):
		return record.Outbound
	case slices.ContainsFunc(parties.To, d.isOwn), len(parties.From) > 0 && len(d.own) > 0:
		return record.Inbound
	}
	return ""
}

// people lists everyone in a record but the business, senders first, each once.
func (d *directory) people(parties record.Parties, direction record.Direction) (people []Person) {
	all, ownSide := slices.Concat(parties.From, parties.To, parties.Others), d.ownSide(parties, direction)
	if direction == record.Outbound && len(parties.From) > 0 && !d.theirs[d.numbers.normal(parties.From[0].Phone)] {
		all = all[len(parties.From):]
	}
	all = slices.DeleteFunc(all, func(p record.Party) bool { return d.isOwn(p) || slices.Contains(ownSide, d.numbers.normal(p.Phone)) })
	for _, party := range all {
		people = withPerson(people, d.person(party))
	}
	return people
}

func (d *directory) person(party record.Party) Person {
	p := Person{Name: party.Name, Phone: d.numbers.normal(party.Phone), Email: party.Email, ContactID: party.ContactID}
	contact := d.byID[p.ContactID]
	switch holders := d.holders[p.Phone]; {
	case contact != nil, len(holders) == 0:
	case d.shared[p.Phone]:
		p.Name = cmp.Or(p.Name, anyOf(holders))
	default:
		contact = holders[0]
	}
	if contact != nil {
		p.Name, p.ContactID = cmp.Or(contact.name, p.Name), contact.id
		if p.Phone == "" && len(contact.phones) == 1 {
			p.Phone = contact.phones[0]
		}
	}
	return p
}

// anyOf names the people who share a line, unless they are many.
func anyOf(holders []*entry) string {
	const most = 3
	var names []string
	for _, holder := range holders {
		if names = withValue(names, holder.name); len(names) > most {
			return ""
		}
	}
	return strings.Join(names, " or ")
}

// withPerson adds a person, or what more is known of one who is there already.
func withPerson(people []Person, p Person) []Person {
	at := slices.IndexFunc(people, func(known Person) bool {
		return p.Phone != "" && p.Phone == known.Phone || p.ContactID != "" && p.ContactID == known.ContactID
	})
	// A record may give its one person's number in one field, and their name or contact in another.
	if at < 0 && len(people) == 1 && (p.Phone == "" || people[0].Phone == "") && (p.ContactID == "" || people[0].ContactID == "") &&
		(p.Phone != "" || people[0].Phone != "") {
		at = 0
	}
	if at < 0 {
		return append(people, p)
	}
	known := people[at]
	people[at] = Person{cmp.Or(known.Name, p.Name), cmp.Or(known.Phone, p.Phone), cmp.Or(known.Email, p.Email), cmp.Or(known.ContactID, p.ContactID)}
	return people
}
