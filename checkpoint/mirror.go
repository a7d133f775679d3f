package checkpoint

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/internal/statedb"
	"odysync/checkpoint/records"
	"odysync/record"
)

// What the block store says of changes, under names that spare its readers a second import.
type (
	// Version orders the changes to the mirror. Zero is before anything was stored.
	Version = records.Version
	// Op is what became of a record between two versions.
	Op = records.Op
	// Change is a record in its last known form, and what became of it.
	Change = records.Change
	// Counts sums up the changes between two versions.
	Counts = records.Counts
)

// The ops.
const (
	Added   = records.Added
	Changed = records.Changed
	Deleted = records.Deleted
	Gone    = records.Gone
)

// Mirror writes one stream's records together with its progress. Its user holds
// the fetch lock, and calls it from one goroutine at a time. After a failed
// write it refuses every other.
type Mirror struct {
	*records.Writer
	state  *State
	stream string
}

// Commit is what one transaction does to a stream. Every part is optional.
type Commit struct {
	Records  []record.Record // in the order they were read; those that the mirror holds already are passed over
	Delete   []string        // ids
	Progress *Progress       // if it has a sweep, Records count as seen by that sweep
	Hole     bool            // records older than these are lost to us
	Threads  []Thread        // the requests behind Records, for threads
}

// Mirror loads a stream's index. It fails if a block of the stream is damaged.
func (s *State) Mirror(ctx context.Context, stream string) (*Mirror, error) {
	writer, err := s.records.Writer(ctx, stream)
	if errors.Is(err, statedb.ErrDamaged) {
		return nil, &DamageError{Path: s.db.Path, Streams: []string{stream}}
	} else if err != nil {
		return nil, err
	}
	return &Mirror{Writer: writer, state: s, stream: stream}, nil
}

// Store applies c, whole or not at all.
func (m *Mirror) Store(ctx context.Context, c Commit) error {
	return m.Write(ctx, c.Delete, c.Records, func(tx *sqlx.Tx) error {
		if c.Hole {
			if err := addHole(tx, m.stream, time.Now()); err != nil {
				return err
			}
		}
		if m.stream == record.Threads {
			if err := saveThreads(tx, c.Threads, c.Delete); err != nil {
				return err
			}
		}
		if c.Progress == nil {
			return nil
		}
		return saveProgress(tx, m.stream, c.Progress, c.Records)
	})
}

// Seen gathers the records that the sweeps in progress have met.
func (m *Mirror) Seen(ctx context.Context) (*records.Seen, error) {
	var commits [][]byte
	if err := m.state.db.List(ctx, &commits, `SELECT keys FROM seen WHERE stream = ?`, m.stream); err != nil {
		return nil, err
	}
	seen := m.NewSeen()
	for _, keys := range commits {
		if err := seen.Add(keys); err != nil {
			return nil, err
		}
	}
	return seen, nil
}

// Compact tidies a stream's blocks. It ends the use of the stream's Mirror.
func (s *State) Compact(ctx context.Context, stream string) error {
	return s.records.Compact(ctx, stream)
}
