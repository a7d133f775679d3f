package checkpoint

import (
	"context"
	"errors"
	"strings"
	"time"

	"odysync/record"

	"github.com/jmoiron/sqlx"
)

// Snapshot is the mirror at one moment, whatever a fetch does meanwhile.
// It is safe for concurrent use.
type Snapshot struct {
	Version Version
	Streams []Stream // all of them, in the order of StreamNames

	state *State
	tx    *sqlx.Tx
}

// Stream is what the state holds of one stream.
type Stream struct {
	Name     string    `json:"name"`
	Records  int       `json:"records"`
	Coverage Coverage  `json:"coverage"`
	Reason   string    `json:"reason,omitempty"`
	AsOf     time.Time `json:"as_of,omitzero"`
	Holes    []Hole    `json:"holes,omitempty"`
	Sweep    *Sweep    `json:"-"` // where a resume would start
}

// Version is the mirror's present version.
func (s *State) Version(ctx context.Context) (version Version, err error) {
	err = s.db.Get(ctx, &version, `SELECT version FROM state`)
	return version, err
}

// Snapshot opens a snapshot. Close it soon: the state's log cannot shrink until then.
func (s *State) Snapshot(ctx context.Context) (*Snapshot, error) {
	tx, err := s.db.Reader.BeginTxx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, s.db.Explain(err)
	}
	snap := &Snapshot{state: s, tx: tx, Streams: make([]Stream, len(record.StreamNames()))}
	err = tx.Get(&snap.Version, `SELECT version FROM state`)
	for i := 0; err == nil && i < len(record.StreamNames()); i++ {
		snap.Streams[i], err = loadStream(tx, record.StreamNames()[i])
	}
	if err != nil {
		return nil, errors.Join(s.db.Explain(err), snap.Close())
	}
	return snap, nil
}

func loadStream(tx *sqlx.Tx, name string) (Stream, error) {
	p, err := loadProgress(tx, name)
	if err != nil {
		return Stream{}, err
	}
	s := Stream{Name: name, Coverage: p.Coverage, Reason: p.Reason, AsOf: p.AsOf, Sweep: p.Sweep}
	var blocks int
	if err := tx.QueryRow(`SELECT count(*), coalesce(sum(live), 0) FROM blocks WHERE stream = ?`, name).Scan(&blocks, &s.Records); err != nil {
		return s, err
	}
	if err := tx.Select(&s.Holes, `SELECT rowid, * FROM holes WHERE stream = ? ORDER BY rowid`, name); err != nil {
		return s, err
	}
	if len(s.Holes) > 0 {
		s.Coverage, s.Reason = Partial, strings.TrimPrefix(s.Reason+"; "+describeHoles(s.Holes), "; ")
	}
	if name == record.Threads && s.Coverage == Complete {
		var behind bool
		if err := tx.Get(&behind, `SELECT EXISTS (SELECT 1 FROM blocks WHERE stream = ? AND newest > ?)`, record.Conversations, p.Through); err != nil {
			return s, err
		}
		if behind {
			s.Coverage, s.Reason = Partial, "conversations have changed since their threads were fetched"
		}
	}
	if s.Coverage != Complete {
		s.Coverage = Partial
		if blocks == 0 {
			s.Coverage = Skipped
		}
	}
	return s, nil
}

// Close ends the snapshot.
func (s *Snapshot) Close() error { return s.tx.Rollback() }

// Records visits a stream's live records. Their JSON is valid only during the call.
func (s *Snapshot) Records(ctx context.Context, stream string, visit func(record.Record) error) error {
	return s.eachBlock(ctx, stream, 0, func(r *blockReader, block int64) error {
		return r.records(block,
			func(_ int, e *entry) bool { return e.live() },
			func(_ *entry, r record.Record) error { return visit(r) })
	})
}

// Changes visits, once each, the records that were added, changed or deleted
// after a version. Their JSON is valid only during the call.
func (s *Snapshot) Changes(ctx context.Context, stream string, since Version, visit func(Change) error) error {
	return s.eachBlock(ctx, stream, since, func(r *blockReader, block int64) error {
		return r.records(block, func(_ int, e *entry) bool { return e.version > since }, func(e *entry, r record.Record) error {
			change := Change{Record: r, Op: e.op(since)}
			if !e.live() {
				change.DeletedAt = time.Unix(e.deletedAt, 0).UTC()
			}
			return visit(change)
		})
	})
}

// Count counts what Changes would visit, without reading any JSON.
func (s *Snapshot) Count(ctx context.Context, stream string, since Version) (counts Counts, err error) {
	if since == 0 {
		for _, held := range s.Streams {
			if held.Name == stream {
				counts.Added = held.Records
			}
		}
		return counts, nil
	}
	err = s.eachBlock(ctx, stream, since, func(r *blockReader, block int64) error {
		entries, err := r.entries(block)
		for i := range entries {
			if entries[i].version <= since {
				continue
			}
			switch entries[i].op(since) {
			case Added:
				counts.Added++
			case Changed:
				counts.Changed++
			case Deleted:
				counts.Deleted++
			case Gone:
			}
		}
		return err
	})
	return counts, err
}

func (s *Snapshot) eachBlock(ctx context.Context, stream string, since Version, visit func(*blockReader, int64) error) error {
	var blocks []int64
	err := s.tx.Select(&blocks, `SELECT id FROM blocks WHERE stream = ? AND newest > ? ORDER BY id`, stream, since)
	if err != nil {
		return s.state.db.Explain(err)
	}
	reader := blockReader{state: s.state, from: s.tx}
	for _, block := range blocks {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := visit(&reader, block); err != nil {
			return err
		}
	}
	return nil
}
