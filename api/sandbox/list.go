package sandbox

import "iter"

// record is one item of a list.
type record struct {
	id     string
	serial int    // its number in the seeded series; a conversation's thread follows from it
	json   []byte // nil in a slot until the record is changed: it is written when asked for
}

// gone marks the slot of a record that was deleted or has moved to the front.
var gone = &record{}

// list holds a stream's records, oldest first. Slots are only ever added, so a
// slot's number is a keyset position that no later change can shift.
type list struct {
	series
	slots  []*record      // nil is the seeded record of that number, rendered when asked for
	slotOf map[string]int // built on first use, which paging never makes
}

// appendPage appends the newest records below a slot as a JSON array, only those
// with a status if one is given. It returns where the next page starts, or 0 if there is none.
func (l *list) appendPage(b []byte, below, limit int, status string) ([]byte, int) {
	b = append(b, '[')
	for taken := 0; below > 0; below-- {
		r := l.slots[below-1]
		if r == gone || status != "" && statusOf(l.at(below-1).json) != status {
			continue
		}
		if taken == limit {
			break
		}
		if taken++; taken > 1 {
			b = append(b, ',')
		}
		if r == nil {
			b = l.appendRecord(b, below-1)
		} else {
			b = append(b, l.at(below-1).json...)
		}
	}
	return append(b, ']'), below
}

// prerender lays the seeded records out in memory in the order that pages read them.
func (l *list) prerender() {
	const arenaSize = 16 << 20
	records := make([]record, len(l.slots))
	var arena []byte
	for i := range records {
		if cap(arena) < 1<<16+l.opts.Padding {
			arena = make([]byte, 0, arenaSize)
		}
		slot := len(records) - 1 - i
		json := l.appendRecord(arena, slot)
		records[i] = record{id: l.id(slot), serial: slot, json: json[:len(json):len(json)]}
		l.slots[slot], arena = &records[i], json[len(json):]
	}
}

func (l *list) at(slot int) record {
	switch r := l.slots[slot]; {
	case r == nil:
		return l.seeded(slot)
	case r.json == nil:
		return l.seeded(r.serial)
	default:
		return *r
	}
}

// all yields the records, newest first.
func (l *list) all() iter.Seq[record] {
	return func(yield func(record) bool) {
		for slot := len(l.slots) - 1; slot >= 0; slot-- {
			if l.slots[slot] != gone && !yield(l.at(slot)) {
				return
			}
		}
	}
}

func (l *list) index() map[string]int {
	if l.slotOf == nil {
		l.slotOf = make(map[string]int, len(l.slots))
		for slot, r := range l.slots { // every change comes here first, so all are still as seeded
			if r == nil {
				l.slotOf[l.id(slot)] = slot
			} else {
				l.slotOf[r.id] = slot
			}
		}
	}
	return l.slotOf
}

func (l *list) find(id string) (record, bool) {
	slot, found := l.index()[id]
	if !found {
		return record{}, false
	}
	return l.at(slot), true
}

// replace changes a record where it stands.
func (l *list) replace(r record) { l.slots[l.index()[r.id]] = &r }

// push puts a record at the front, in place of any other with its id.
func (l *list) push(r record) {
	l.remove(r.id)
	if r.id != "" {
		l.slotOf[r.id] = len(l.slots)
	}
	l.slots = append(l.slots, &r)
}

func (l *list) remove(id string) {
	if slot, found := l.index()[id]; found {
		l.slots[slot] = gone
		delete(l.slotOf, id)
	}
}
