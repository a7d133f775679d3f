package records

import (
	"cmp"
	"slices"

	"github.com/jmoiron/sqlx"

	"odysync/record"
)

// draft is the new forms of records, ready to be written. Comparing and
// compressing happen outside the transaction, so that streams wait for each
// other only while they write.
type draft struct {
	entries  []entry
	bodies   []body
	replaces []replacement // in the order of their slots
	growth   int           // in live records
}

// replacement pairs an entry of a draft with the slot of its record's last form.
type replacement struct {
	entry int
	slot  uint32
}

// edit is a form that a record may be given.
type edit struct {
	record.Record
	key       key
	digest    digest
	last      place
	known     bool // the record has a last form
	unchanged bool
}

func (w *Writer) newDraft(deletes []string, puts []record.Record) (*draft, error) {
	edits := w.lastEdits(deletes, puts)
	if err := w.compare(edits); err != nil {
		return nil, err
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool { return e.unchanged })
	d := &draft{entries: make([]entry, len(edits))}
	records := make([]record.Record, len(edits))
	for i, e := range edits {
		d.entries[i], records[i] = entry{key: e.key, digest: e.digest, size: len(e.JSON)}, e.Record
		if e.known {
			d.replaces = append(d.replaces, replacement{i, e.last.slot()})
		}
		if e.digest.live() {
			d.growth++
		}
		if e.last.digest.live() {
			d.growth--
		}
	}
	slices.SortFunc(d.replaces, func(a, b replacement) int { return cmp.Compare(a.slot, b.slot) })
	d.bodies = encodeBodies(records)
	return d, nil
}

// lastEdits keeps, of several edits to one record, only the last.
func (w *Writer) lastEdits(deletes []string, puts []record.Record) []edit {
	edits := make([]edit, 0, len(deletes)+len(puts))
	positions := make(map[key]int, cap(edits))
	add := func(r record.Record, d digest) {
		e := edit{Record: r, key: keyOf(r.ID), digest: d}
		e.last, e.known = w.index[e.key]
		if at, again := positions[e.key]; again {
			edits[at] = e
			return
		}
		positions[e.key] = len(edits)
		edits = append(edits, e)
	}
	for _, id := range deletes {
		add(record.Record{ID: id}, digest{})
	}
	for _, r := range puts {
		add(r, digestOf(r.JSON))
	}
	return edits
}

// compare finds the edits that change nothing, and gives each delete its record's last form.
func (w *Writer) compare(edits []edit) error {
	var differing []*edit
	for i := range edits {
		e := &edits[i]
		e.unchanged = e.digest == e.last.digest
		if !e.unchanged && e.last.digest.live() {
			differing = append(differing, e)
		}
	}
	// In this order, each block is unpacked once.
	slices.SortFunc(differing, func(a, b *edit) int { return cmp.Compare(a.last.slot(), b.last.slot()) })
	for _, e := range differing {
		var err error
		if e.digest.live() {
			e.unchanged, err = w.holdsAt(e.last, e.JSON, e.digest)
		} else {
			e.JSON, err = w.Last(e.ID)
			e.JSON = slices.Clone(e.JSON) // or it would keep its whole block in memory
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeDraft hands each record's history from its old entry to its new one, and returns the new blocks.
func (w *Writer) writeDraft(tx *sqlx.Tx, d *draft) ([]int64, error) {
	if len(d.entries) == 0 {
		return nil, nil
	}
	version, err := nextVersion(tx)
	if err != nil {
		return nil, err
	}
	for rest := d.replaces; len(rest) > 0; {
		s := w.spanOf(rest[0].slot)
		old, err := w.store.readEntries(tx, s.block)
		if err != nil {
			return nil, err
		}
		for ; len(rest) > 0 && w.spanOf(rest[0].slot) == s; rest = rest[1:] {
			d.entries[rest[0].entry].succeed(&old[rest[0].slot-s.first], version)
		}
		if err := updateBlock(tx, s.block, old); err != nil {
			return nil, err
		}
	}
	for i := range d.entries {
		if e := &d.entries[i]; e.version != version {
			e.succeed(&entry{}, version)
		}
	}
	return w.store.insertBlocks(tx, w.stream, d.entries, d.bodies)
}

func nextVersion(tx *sqlx.Tx) (version Version, err error) {
	err = tx.Get(&version, `UPDATE state SET version = version + 1 RETURNING version`)
	return version, err
}
