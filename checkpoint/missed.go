package checkpoint

import (
	"context"
	"slices"

	"odysync/record"

	"github.com/jmoiron/sqlx"
)

// Missed are the live records of a stream that its sweeps have not met.
type Missed struct {
	Len    int
	mirror *Mirror
	seen   []uint64 // a bit for each ordinal
}

func (s *Missed) includes(ordinal int) bool {
	return s.seen[ordinal/64]>>(ordinal%64)&1 == 0 && s.mirror.index.at(ordinal).live()
}

// Missed compares the mirror with what the sweeps in progress have seen.
func (m *Mirror) Missed(ctx context.Context) (*Missed, error) {
	result := &Missed{Len: m.live, mirror: m, seen: make([]uint64, m.index.len/64+1)}
	var rows []int64
	if err := m.state.db.List(ctx, &rows, `SELECT rowid FROM seen WHERE stream = ?`, m.stream); err != nil {
		return nil, err
	}
	for _, row := range rows {
		keys, err := m.blocks.blob(`SELECT keys FROM seen WHERE rowid = ?`, row)
		if err != nil {
			return nil, err
		}
		for k := range slices.Chunk(keys, keySize) {
			if ordinal := m.index.find(key(k)); ordinal >= 0 && result.includes(ordinal) {
				result.seen[ordinal/64] |= 1 << (ordinal % 64)
				result.Len--
			}
		}
	}
	return result, nil
}

// Delete marks the missed records as deleted. They keep their last form. It
// commits in steps; after a crash, Missed finds the rest again.
func (s *Missed) Delete(ctx context.Context) error {
	return s.mirror.write(func() error { return s.delete(ctx) })
}

func (s *Missed) delete(ctx context.Context) error {
	m := s.mirror
	d := m.newDraft()
	for ordinal, left := 0, s.Len; left > 0; ordinal++ {
		if !s.includes(ordinal) { // a buried record is no longer included
			continue
		}
		block, slot := m.locate(ordinal)
		err := m.blocks.records(block,
			func(i int, _ *entry) bool { return s.includes(ordinal - slot + i) },
			func(_ *entry, r record.Record) error { left--; return d.bury(r) })
		if err == nil && (left == 0 || len(d.bodies) >= blocksPerStep) {
			err = d.commit(ctx, func(*sqlx.Tx) error { return nil })
			d = m.newDraft()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
