package history

import (
	"cmp"
	"maps"
	"slices"

	"odysync/record"
)

// A customer who is taken for the business vanishes from their own conversations.
// So, unless a field says that a number is the business's, one record is not enough.

// ends are the business's end of a message or call, and the other, as far as its direction tells.
func (d *directory) ends(parties record.Parties, direction record.Direction) (near, far string) {
	only := func(side []record.Party) string {
		if len(side) != 1 { // in a group, the other members are recipients too
			return ""
		}
		return d.numbers.normal(side[0].Phone)
	}
	switch direction {
	case record.Outbound:
		return only(parties.From), only(parties.To)
	case record.Inbound:
		return only(parties.To), only(parties.From)
	}
	return "", ""
}

// ownSide lists the numbers that a record shows to be the business's.
func (d *directory) ownSide(parties record.Parties, direction record.Direction) (own []string) {
	for _, number := range parties.OwnNumbers {
		own = append(own, d.numbers.normal(number))
	}
	if near, _ := d.ends(parties, direction); near != "" && !d.theirs[near] {
		own = append(own, near)
	}
	return own
}

// learnOwn goes by the end at which a number is mostly found: a forwarded call goes out from its caller's.
func (d *directory) learnOwn(exchanges []exchange) {
	nearness := map[string]int{}
	for _, e := range exchanges {
		near, far := d.ends(e.parties, e.direction)
		nearness[near]++
		nearness[far]--
	}
	for number, lead := range nearness {
		if lead <= 0 && number != "" && d.own[number] == 0 {
			d.theirs[number] = true
		}
	}
	for _, e := range exchanges {
		for _, number := range d.ownSide(e.parties, e.direction) {
			d.own[number]++
		}
	}
}

// learnOwnByShare finds the business's number where no field says which it is:
// it is one that many of a stream's exchanges have, each time with one other person.
func (d *directory) learnOwnByShare(exchanges []exchange) {
	const fewestPartners, smallestShare = 3, 0.25
	partners := map[string][]string{}
	var single, several int // exchanges, by how many numbers they have
	for _, e := range exchanges {
		var numbers []string
		for _, party := range slices.Concat(e.parties.From, e.parties.To, e.parties.Others) {
			numbers = withValue(numbers, d.numbers.normal(party.Phone))
		}
		if len(numbers) == 1 {
			single++
		} else if len(numbers) > 1 {
			several++
		}
		if len(numbers) == 2 {
			a, b := numbers[0], numbers[1]
			partners[a], partners[b] = append(partners[a], b), append(partners[b], a)
		}
	}
	if several <= single { // the stream leaves the business out, so two numbers are a group
		return
	}
	busiestFirst := func(a, b string) int { return cmp.Or(len(partners[b])-len(partners[a]), cmp.Compare(a, b)) }
	for _, number := range slices.SortedFunc(maps.Keys(partners), busiestFirst) {
		others := slices.DeleteFunc(slices.Sorted(slices.Values(partners[number])), func(partner string) bool { return d.own[partner] > 0 })
		if !d.theirs[number] && float64(len(others)) >= smallestShare*float64(several) && len(slices.Compact(others)) >= fewestPartners {
			d.own[number] += len(others)
		}
	}
}

func (d *directory) ownNumbers() []string {
	return slices.SortedFunc(maps.Keys(d.own), func(a, b string) int { return cmp.Or(d.own[b]-d.own[a], cmp.Compare(a, b)) })
}

func (d *directory) isOwn(party record.Party) bool { return d.own[d.numbers.normal(party.Phone)] > 0 }
