package records

import (
	"slices"

	"odysync/checkpoint/internal/statedb"
	"odysync/record"
)

// Keys names records in ten bytes each, for a Seen to read later.
func Keys(records []record.Record) []byte {
	blob := make([]byte, 0, len(key{})*(len(records)+1))
	for _, r := range records {
		k := keyOf(r.ID)
		blob = append(blob, k[:]...)
	}
	return seal(blob)
}

// Seen is a set of a Writer's records. It is valid until the Writer's next write.
type Seen struct {
	writer *Writer
	slots  []bool
}

// NewSeen returns an empty set.
func (w *Writer) NewSeen() *Seen { return &Seen{writer: w, slots: make([]bool, w.slots)} }

// Add takes what Keys returned.
func (s *Seen) Add(keys []byte) error {
	blob, intact := unseal(keys)
	if !intact {
		return s.writer.store.db.Explain(statedb.ErrDamaged)
	}
	for k := range slices.Chunk(blob, len(key{})) {
		if p, known := s.writer.index[key(k)]; known {
			s.slots[p.slot()] = true
		}
	}
	return nil
}

// Has reports whether the set has the record with this id.
func (s *Seen) Has(id string) bool {
	p, known := s.writer.index[keyOf(id)]
	return known && s.slots[p.slot()]
}

// Missed lists the ids of the live records that are not in the set.
func (s *Seen) Missed() ([]string, error) {
	var slots []uint32
	for _, p := range s.writer.index {
		if p.digest.live() && !s.slots[p.slot()] {
			slots = append(slots, p.slot())
		}
	}
	slices.Sort(slots) // so that each block is unpacked once
	ids := make([]string, len(slots))
	for i, slot := range slots {
		stored, err := s.writer.itemAt(slot)
		if err != nil {
			return nil, err
		}
		ids[i] = string(stored.id)
	}
	return ids, nil
}
