package checkpoint

import (
	"context"
	"slices"

	"odysync/record"

	"github.com/jmoiron/sqlx"
)

// draft holds the new forms of records on their way into a mirror. Comparing
// and compressing happen as they are put, outside the transaction, so that
// streams wait for each other only while they write.
type draft struct {
	*Mirror
	first    int // the ordinal of entries[0]
	entries  []entry
	replaces []int // for each entry, the ordinal of the record's previous form, or -1
	bodies   []body
}

type body struct {
	end  int // of its entries
	blob []byte
}

func (m *Mirror) newDraft() *draft {
	m.spare = draft{Mirror: m, first: m.index.len, entries: m.spare.entries[:0], replaces: m.spare.replaces[:0], bodies: m.spare.bodies[:0]}
	return &m.spare
}

func (d *draft) bury(r record.Record) error {
	f := fingerprintOf(r)
	f.bury()
	return d.put(r, f)
}

func (d *draft) put(r record.Record, f fingerprint) error {
	previous := d.index.find(f.key())
	if previous >= 0 && *d.index.at(previous) == f {
		return nil
	}
	if err := d.index.add(f); err != nil {
		return err
	}
	if f.live() {
		d.live++
	}
	if previous >= 0 {
		if d.index.at(previous).live() {
			d.live--
		}
		*d.index.at(previous) = fingerprint{}
	}
	d.entries = append(d.entries, entry{fingerprint: f, size: len(r.JSON)})
	d.replaces = append(d.replaces, previous)
	if d.body.add(r); d.body.full() {
		d.cut()
	}
	return nil
}

func (d *draft) cut() {
	if len(d.body.plain) > 0 {
		d.bodies = slices.Grow(d.bodies, 1)[:len(d.bodies)+1]
		last := &d.bodies[len(d.bodies)-1] // its buffer may be an earlier draft's
		last.end, last.blob = len(d.entries), d.body.finish(last.blob[:0])
	}
}

// commit writes the draft, and whatever also adds, in one transaction.
func (d *draft) commit(ctx context.Context, also func(*sqlx.Tx) error) error {
	d.cut()
	return d.state.db.Transact(ctx, d.state.db.Writer, func(tx *sqlx.Tx) error {
		if len(d.entries) == 0 {
			return also(tx)
		}
		if err := d.replacePrevious(tx); err != nil {
			return err
		}
		start := 0
		for _, b := range d.bodies {
			block, err := insertBlock(tx, d.stream, d.entries[start:b.end], b.blob)
			if err != nil {
				return err
			}
			d.spans = append(d.spans, span{first: d.first + start, block: block})
			start = b.end
		}
		return also(tx)
	})
}

// replacePrevious hands each record's history from its old entry to its new one.
func (d *draft) replacePrevious(tx *sqlx.Tx) error {
	var version Version
	if err := tx.Get(&version, `UPDATE state SET version = version + 1 RETURNING version`); err != nil {
		return err
	}
	var newcomer entry // all new records share one history
	newcomer.fingerprint[len(newcomer.fingerprint)-1] = 1
	newcomer.follow(&entry{}, version)

	var stored, drafted []int
	for i, previous := range d.replaces {
		switch {
		case previous < 0:
			d.entries[i].follow(&newcomer, version)
		case previous < d.first:
			stored = append(stored, i)
		default:
			drafted = append(drafted, i)
		}
	}
	succeed := func(i int, old *entry) {
		d.entries[i].follow(old, version)
		*old = entry{size: old.size}
	}
	slices.SortFunc(stored, func(a, b int) int { return d.replaces[a] - d.replaces[b] })
	for reader := (blockReader{state: d.state, from: tx}); len(stored) > 0; {
		block, slot := d.locate(d.replaces[stored[0]])
		first := d.replaces[stored[0]] - slot
		entries, err := reader.entries(block)
		if err != nil {
			return err
		}
		for ; len(stored) > 0 && d.replaces[stored[0]]-first < len(entries); stored = stored[1:] {
			succeed(stored[0], &entries[d.replaces[stored[0]]-first])
		}
		if err := updateBlock(tx, block, entries); err != nil {
			return err
		}
	}
	for _, i := range drafted {
		succeed(i, &d.entries[d.replaces[i]-d.first])
	}
	return nil
}
