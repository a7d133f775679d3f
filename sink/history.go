package sink

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/record/history"
)

// History is the plain reading of what the run publishes, for the formats that people read.
func (s *source) History(ctx context.Context) (*history.History, error) {
	return history.Read(ctx, s.eachStored, history.Options{Reader: s.Options.Reader})
}

// TimeZone is the zone in which people are shown times.
func (s *source) TimeZone() *time.Location { return cmp.Or(s.Options.TimeZone, time.Local) }

func (s *source) eachStored(ctx context.Context, stream string, visit func(history.Stored) error) error {
	redact := s.Redactor(stream)
	return s.Unredacted(ctx, stream, func(stored history.Stored) error {
		stored.JSON = redact(stored.JSON)
		return visit(stored)
	})
}

// Unredacted is a history.Source of the records as Ody sent them. They are for choosing
// from: what is chosen must pass through Redactor before it is written anywhere.
func (s *source) Unredacted(ctx context.Context, stream string, visit func(history.Stored) error) error {
	switch {
	case !slices.Contains(s.Streams, stream):
		return nil
	case !s.Options.IncludeDeleted:
		return s.records.Records(ctx, stream, func(r record.Record) error { return visit(history.Stored{Record: r}) })
	}
	return s.records.Changes(ctx, stream, 0, func(c checkpoint.Change) error {
		return visit(history.Stored{Record: c.Record, Deleted: !c.DeletedAt.IsZero()})
	})
}

// Redactor applies the run's rules to a stream's records. Each result is valid until the next.
func (s *source) Redactor(stream string) func(json []byte) []byte {
	return s.rules.Stream(stream).Redactor().Apply
}

// View gives use a publication that goes to no destination, and leaves no mark in the state.
func View(ctx context.Context, state *checkpoint.State, o Options, use func(*Publication) error) error {
	snapshot, err := state.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	o.Rehearse = true
	src, err := newSource(ctx, state, snapshot, o)
	if err != nil {
		return err
	}
	p, err := src.newPublication(ctx, nil)
	if err = errors.Join(err, src.requireMatches(nil)); err != nil {
		return err
	}
	return use(p)
}

// Narrow leaves out every stream but one, and says why in the manifest.
func (p *Publication) Narrow(only, reason string) {
	for name := range p.Manifest.Streams {
		if name != only {
			p.Manifest.Streams[name] = &Entry{Coverage: checkpoint.Skipped, Reason: reason, Counts: &checkpoint.Counts{}}
		}
	}
	p.Streams = slices.DeleteFunc(slices.Clone(p.Streams), func(name string) bool { return name != only })
}
