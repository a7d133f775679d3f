package sink

import (
	"cmp"
	"context"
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

// eachStored is a history.Source.
func (s *source) eachStored(ctx context.Context, stream string, visit func(history.Stored) error) error {
	switch {
	case !slices.Contains(s.Streams, stream):
		return nil
	case !s.Options.IncludeDeleted:
		return s.Records(ctx, stream, func(r record.Record) error { return visit(history.Stored{Record: r}) })
	}
	redactor := s.rules.Stream(stream).Redactor()
	return s.records.Changes(ctx, stream, 0, func(c checkpoint.Change) error {
		c.JSON = redactor.Apply(c.JSON)
		return visit(history.Stored{Record: c.Record, Deleted: !c.DeletedAt.IsZero()})
	})
}
