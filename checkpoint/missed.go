package checkpoint

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"
)

// Missed are the live records of a stream that its sweeps have not met.
type Missed struct {
	Len    int
	mirror *Mirror
	missed []bool // by ordinal
}

// Missed compares the mirror with what the sweeps in progress have seen.
func (m *Mirror) Missed(ctx context.Context) (*Missed, error) {
	result := &Missed{Len: m.live, mirror: m, missed: make([]bool, m.index.len)}
	for ordinal := range result.missed {
		result.missed[ordinal] = m.index.at(ordinal).live()
	}
	var rows []int64
	if err := m.state.list(ctx, &rows, `SELECT rowid FROM seen WHERE stream = ?`, m.stream); err != nil {
		return nil, err
	}
	for _, row := range rows {
		keys, err := m.blocks.blob(`SELECT keys FROM seen WHERE rowid = ?`, row)
		if err != nil {
			return nil, err
		}
		for k := range slices.Chunk(keys, keySize) {
			if ordinal := m.index.find(key(k)); ordinal >= 0 && result.missed[ordinal] {
				result.missed[ordinal] = false
				result.Len--
			}
		}
	}
	return result, nil
}

// Delete marks the missed records as deleted. They keep their last form. It
// commits in steps; after a crash, Missed finds the rest again.
func (s *Missed) Delete(ctx context.Context) error {
	m := s.mirror
	d := draft{Mirror: m, first: m.index.len}
	for ordinal := 0; ; {
		next := slices.Index(s.missed[ordinal:], true)
		if next < 0 || len(d.bodies) >= blocksPerStep {
			if err := d.commit(ctx, func(*sqlx.Tx) error { return nil }); err != nil || next < 0 {
				return err
			}
			d = draft{Mirror: m, first: m.index.len}
		}
		block, slot := m.locate(ordinal + next)
		first := ordinal + next - slot
		err := m.blocks.records(block,
			func(i int, _ *entry) bool { ordinal = first + i + 1; return s.missed[first+i] },
			func(_ *entry, r Record) error { return d.bury(r) })
		if err != nil {
			return err
		}
	}
}
