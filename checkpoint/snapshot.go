package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/records"
	"odysync/record"
)

// Snapshot is the mirror at one moment, whatever a fetch does meanwhile.
// It is safe for concurrent use.
type Snapshot struct {
	Version Version
	Streams []Stream // all of them, in the order of record.Streams

	state *State
	tx    *sqlx.Tx
	view  *records.View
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
	// Media is set for the stream media, once it has been fetched.
	Media *MediaProgress `json:"media,omitempty"`

	// For threads: how many messages they hold, and when the stalest of them was read.
	Messages   *int      `json:"messages,omitempty"`
	OldestRead time.Time `json:"oldest_read_at,omitzero"`

	// Damaged means that a block fails its checksum. Records and Changes then refuse the
	// stream, since a part of it must not take the place of a whole earlier export.
	Damaged bool `json:"damaged,omitzero"`
	// MendedAt is when damaged records were last dropped. The changes since an
	// earlier version lack any of them that Ody had deleted.
	MendedAt Version `json:"-"`
}

// addDoubt makes the stream partial, and adds to the reason.
func (s *Stream) addDoubt(doubt string) {
	s.Coverage = Partial
	if !strings.Contains(s.Reason, doubt) { // release 0.1.0 saved some doubts that are now worked out here
		s.Reason = strings.TrimPrefix(s.Reason+"; "+doubt, "; ")
	}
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
	snapshot := &Snapshot{state: s, tx: tx}
	if err := snapshot.load(context.WithoutCancel(ctx)); err != nil {
		return nil, errors.Join(s.db.Explain(err), snapshot.Close())
	}
	return snapshot, nil
}

func (s *Snapshot) load(ctx context.Context) (err error) {
	if err := s.tx.Get(&s.Version, `SELECT version FROM state`); err != nil {
		return err
	}
	if s.view, err = s.state.records.View(s.tx); err != nil {
		return err
	}
	for _, declared := range record.Streams {
		stream, err := s.loadStream(ctx, declared)
		if err != nil {
			return err
		}
		s.Streams = append(s.Streams, stream)
	}
	return nil
}

func (s *Snapshot) loadStream(ctx context.Context, declared record.Stream) (Stream, error) {
	name, held := declared.Name, s.view.Summary(declared.Name)
	p, err := loadProgress(s.tx, name)
	if err != nil {
		return Stream{}, err
	}
	stream := Stream{
		Name: name, Records: held.Live, Coverage: p.Coverage, Reason: p.Reason, AsOf: p.AsOf, Sweep: p.Sweep,
		Damaged: held.Damaged, MendedAt: p.MendedAt,
	}
	if err := s.tx.Select(&stream.Holes, `SELECT rowid, * FROM holes WHERE stream = ? ORDER BY rowid`, name); err != nil {
		return Stream{}, err
	}
	if len(stream.Holes) > 0 {
		stream.addDoubt(describeHoles(declared, stream.Holes))
	}
	if declared.Kind == record.PerConversation {
		if err := s.describeThreads(ctx, &stream, p); err != nil {
			return Stream{}, err
		}
	}
	if declared.Kind == record.LinkedFiles {
		s.describeMedia(&stream, p)
	}
	if name == record.Conversations || declared.Kind == record.PerConversation {
		if err := s.describeUnlisted(&stream); err != nil {
			return Stream{}, err
		}
	}
	if held.Damaged {
		stream.addDoubt(fmt.Sprintf("the state is damaged, and %d records cannot be read: %s", held.Lost, damageRemedy))
	}
	if stream.Coverage != Complete {
		stream.Coverage = Partial
		if held.Newest == 0 {
			stream.Coverage = Skipped
		}
	}
	return stream, nil
}

// Close ends the snapshot.
func (s *Snapshot) Close() error { return s.tx.Rollback() }

// Records visits a stream's live records. Their JSON is valid only during the call.
func (s *Snapshot) Records(ctx context.Context, stream string, visit func(record.Record) error) error {
	if err := s.state.damageIn(s.view, stream); err != nil {
		return err
	}
	return s.view.Records(ctx, stream, visit)
}

// Changes visits, once each, the records that were added, changed or deleted
// after a version. Their JSON is valid only during the call.
func (s *Snapshot) Changes(ctx context.Context, stream string, since Version, visit func(Change) error) error {
	if err := s.state.damageIn(s.view, stream); err != nil {
		return err
	}
	return s.view.Changes(ctx, stream, since, visit)
}

// Count counts what Changes would visit, without reading any JSON.
func (s *Snapshot) Count(ctx context.Context, stream string, since Version) (Counts, error) {
	return s.view.Count(ctx, stream, since)
}
