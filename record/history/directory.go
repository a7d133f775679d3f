package history

import (
	"cmp"
	"maps"
	"slices"

	"odysync/record"
)

// directory puts names to numbers, and tells the business's own from other people's.
type directory struct {
	numbers numbers
	byID    map[string]*entry
	byPhone map[string][]*entry
	own     map[string]int // how often each was seen on the business's side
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
	d.byID, d.byPhone, d.own = map[string]*entry{}, map[string][]*entry{}, map[string]int{}
	// Where contacts share a number, a live one with a name lends it the name.
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.id, b.id)) })
	for _, e := range entries {
		d.byID[e.id] = e
		for i, phone := range e.phones {
			e.phones[i] = d.numbers.normal(phone)
			d.byPhone[e.phones[i]] = append(d.byPhone[e.phones[i]], e)
		}
	}
}

// ownSide lists the numbers that a record shows to be the business's.
func (d *directory) ownSide(parties record.Parties, direction record.Direction) (own []string) {
	for _, number := range parties.OwnNumbers {
		own = append(own, d.numbers.normal(number))
	}
	switch {
	case direction == record.Outbound && len(parties.From) == 1:
		own = append(own, d.numbers.normal(parties.From[0].Phone))
	case direction == record.Inbound && len(parties.To) == 1: // in a group, the other members are recipients too
		own = append(own, d.numbers.normal(parties.To[0].Phone))
	}
	return own
}

func (d *directory) learnOwn(parties record.Parties, direction record.Direction) {
	for _, number := range d.ownSide(parties, direction) {
		d.own[number]++
	}
}

// learnOwnByShare finds the business's number where no field says which it is:
// it is the one that most exchanges have, each time with someone else.
func (d *directory) learnOwnByShare(exchanges []record.Parties) {
	const fewestPartners = 3
	partners, everyone := map[string]map[string]bool{}, map[string]bool{}
	for _, parties := range exchanges {
		pair := slices.Concat(parties.From, parties.To, parties.Others)
		pair = slices.DeleteFunc(pair, func(p record.Party) bool { return p.Phone == "" })
		for i, party := range pair {
			number := d.numbers.normal(party.Phone)
			everyone[number] = true
			if len(pair) != 2 {
				continue
			}
			if partners[number] == nil {
				partners[number] = map[string]bool{}
			}
			partners[number][d.numbers.normal(pair[1-i].Phone)] = true
		}
	}
	for number, with := range partners {
		others := slices.DeleteFunc(slices.Collect(maps.Keys(with)), func(partner string) bool { return d.own[partner] > 0 })
		if len(others) >= fewestPartners && len(others)*4 >= len(everyone) {
			d.own[number] += len(others)
		}
	}
}

func (d *directory) ownNumbers() []string {
	return slices.SortedFunc(maps.Keys(d.own), func(a, b string) int { return cmp.Or(d.own[b]-d.own[a], cmp.Compare(a, b)) })
}

func (d *directory) isOwn(party record.Party) bool { return d.own[d.numbers.normal(party.Phone)] > 0 }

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
	if direction == record.Outbound {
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
	if holders := d.byPhone[p.Phone]; contact == nil && len(holders) > 0 {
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
