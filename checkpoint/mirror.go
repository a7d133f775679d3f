package checkpoint

import (
	"context"
	"slices"
	"sort"
	"time"

	"odysync/record"

	"github.com/jmoiron/sqlx"
)

// Mirror writes one stream. Its user holds the fetch lock, and calls it from
// one goroutine at a time.
//
// The index changes before the transaction commits, so after a failed write it
// is ahead of the file. The mirror then forgets it and refuses every write.
type Mirror struct {
	state  *State
	stream string
	index  index
	spans  []span // which block holds which of the index's ordinals
	live   int
	body   bodyWriter
	spare  draft // the last one, for its buffers
	blocks blockReader
	failed error
}

type span struct {
	first int
	block int64
}

// Commit is what one transaction does to a stream. Every part is optional.
type Commit struct {
	Records  []record.Record // in the order they were read; those that the mirror holds already are passed over
	Delete   []string        // ids
	Progress *Progress       // if it has a sweep, Records count as seen by that sweep
	Hole     bool            // records older than these are lost to us
	Threads  []ThreadFetch   // the requests behind Records and Delete
}

// Mirror loads a stream's index. Close frees it.
func (s *State) Mirror(ctx context.Context, stream string) (*Mirror, error) {
	m := &Mirror{state: s, stream: stream, blocks: blockReader{state: s, from: s.db.Reader}}
	if err := m.load(ctx); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Mirror) load(ctx context.Context) error {
	var blocks []struct{ ID, Live int64 }
	if err := m.state.db.List(ctx, &blocks, `SELECT id, live FROM blocks WHERE stream = ? ORDER BY id`, m.stream); err != nil {
		return err
	}
	for _, block := range blocks {
		m.live += int(block.Live)
	}
	if err := m.index.reserve(m.live); err != nil {
		return err
	}
	for _, block := range blocks {
		entries, err := m.blocks.entries(block.ID)
		if err != nil {
			return err
		}
		m.spans = append(m.spans, span{first: m.index.len, block: block.ID})
		for i := range entries {
			if err := m.index.add(entries[i].fingerprint); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close frees the index.
func (m *Mirror) Close() { m.index.close() }

// Len is the number of live records.
func (m *Mirror) Len() int { return m.live }

// Has reports whether a live record has this id.
func (m *Mirror) Has(id string) bool {
	ordinal := m.index.find(keyOf(id))
	return ordinal >= 0 && m.index.at(ordinal).live()
}

// Holds reports whether r is live in exactly this form.
func (m *Mirror) Holds(r record.Record) bool {
	f := fingerprintOf(r)
	ordinal := m.index.find(f.key())
	return ordinal >= 0 && *m.index.at(ordinal) == f
}

// Last returns the last stored form of a record, deleted or not, or nil.
func (m *Mirror) Last(id string) (json []byte, err error) {
	ordinal := m.index.find(keyOf(id))
	if ordinal < 0 {
		return nil, nil
	}
	block, slot := m.locate(ordinal)
	err = m.blocks.records(block, func(i int, _ *entry) bool { return i == slot }, func(_ *entry, r record.Record) error {
		json = slices.Clone(r.JSON)
		return nil
	})
	return json, err
}

func (m *Mirror) locate(ordinal int) (block int64, slot int) {
	s := m.spans[sort.Search(len(m.spans), func(i int) bool { return m.spans[i].first > ordinal })-1]
	return s.block, ordinal - s.first
}

// Store applies c, whole or not at all.
func (m *Mirror) Store(ctx context.Context, c Commit) error {
	return m.write(func() error { return m.store(ctx, c) })
}

func (m *Mirror) write(change func() error) error {
	if m.failed != nil {
		return m.failed
	}
	if m.failed = change(); m.failed != nil {
		m.index.close()
		m.live = 0
	}
	return m.failed
}

func (m *Mirror) store(ctx context.Context, c Commit) error {
	d := m.newDraft()
	for _, id := range c.Delete {
		if !m.Has(id) {
			continue
		}
		json, err := m.Last(id)
		if err == nil {
			err = d.bury(record.Record{ID: id, JSON: json})
		}
		if err != nil {
			return err
		}
	}
	seen := make([]byte, 0, keySize*len(c.Records))
	for _, r := range c.Records {
		f := fingerprintOf(r)
		seen = append(seen, f[:keySize]...)
		if err := d.put(r, f); err != nil {
			return err
		}
	}
	return d.commit(ctx, func(tx *sqlx.Tx) error {
		if c.Hole {
			if _, err := tx.Exec(`INSERT INTO holes (stream, found_at) VALUES (?, ?)`, m.stream, time.Now().UTC()); err != nil {
				return err
			}
		}
		if err := saveThreadFetches(tx, c.Threads); err != nil || c.Progress == nil {
			return err
		}
		return saveProgress(tx, m.stream, c.Progress, seen)
	})
}
