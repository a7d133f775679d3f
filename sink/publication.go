package sink

import (
	"context"
	"slices"
	"strings"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/record/erasure"
	"odysync/sink/redact"
	"odysync/sink/table"
)

// Publication is one run on its way to one destination. All the data that it
// hands out is redacted, and valid only during the call that gives it.
type Publication struct {
	*source
	Manifest  *Manifest
	Last      *Manifest // what the destination holds; nil if nothing
	TakesOver bool      // Last is not this state's
	Matched   []string  // those of Unmatched that match the destination's inherited rows
	Notes     []string
	Attention []string // what the run could not do, though it is published
	Written   Written

	lastVersion checkpoint.Version // what Last published; 0 on a first run or a take-over
	media       *mediaIndex
}

// Continues reports whether the destination holds a run of this state.
func (p *Publication) Continues() bool { return p.Last != nil && !p.TakesOver }

// Since is the version up to which the destination has a stream, or 0 if its last run did not give it that stream.
func (p *Publication) Since(stream string) checkpoint.Version {
	if p.Last == nil || p.Last.Streams[stream] == nil || p.Last.Streams[stream].Coverage == checkpoint.Skipped {
		return 0
	}
	return p.lastVersion
}

// RulesChanged reports whether the destination holds a stream under other redaction rules.
func (p *Publication) RulesChanged(stream string) bool {
	if p.Last != nil && stream == record.Media {
		return p.sourcesChanged()
	}
	return p.Last != nil && p.rules.Differ(p.Last.Redaction, stream)
}

// source is what all the destinations of a run share.
type source struct {
	state    *checkpoint.State
	snapshot *checkpoint.Snapshot
	records  records // the snapshot's
	rules    redact.Rules
	layouts  map[string]func() (table.Layout, error)

	Options Options
	// Erasures has the lifted ones too, since a destination may not have had them yet.
	Erasures erasure.List
	// Streams names those that the state holds whole and the run includes.
	Streams []string
	// Unmatched has the paths that match no record of the state, each with how it was typed.
	Unmatched map[string]string
}

// records is how a publication reads the state.
type records interface {
	Records(ctx context.Context, stream string, visit func(record.Record) error) error
	Changes(ctx context.Context, stream string, since checkpoint.Version, visit func(checkpoint.Change) error) error
}

func newSource(ctx context.Context, state *checkpoint.State, snapshot *checkpoint.Snapshot, o Options) (s *source, err error) {
	s = &source{state: state, snapshot: snapshot, records: snapshot, Options: o, layouts: map[string]func() (table.Layout, error){}, Unmatched: map[string]string{}}
	for _, stream := range snapshot.Streams {
		s.layouts[stream.Name] = s.layoutOnce(ctx, stream.Name)
		if stream.Coverage != checkpoint.Skipped && !stream.Damaged && o.includes(stream.Name) {
			s.Streams = append(s.Streams, stream.Name)
		}
	}
	hasRecords := slices.ContainsFunc(s.Streams, func(name string) bool { return s.Stream(name).Records > 0 })
	if !hasRecords && s.StateIsDamaged() { // an empty run would only displace the last whole one
		return nil, snapshot.Damage()
	}
	if len(s.Streams) == 0 && o.Streams != nil {
		return nil, Refuse("the state %s holds nothing to publish of %s: check --streams, or run `odysync fetch` first", state.Path(), strings.Join(o.Streams, ", "))
	}
	if len(s.Streams) == 0 {
		return nil, Refuse("the state %s holds nothing to publish: run `odysync fetch` first", state.Path())
	}
	if s.Erasures, err = state.Erasures(ctx); err != nil {
		return nil, err
	}
	s.rules, err = s.resolveRules(ctx, o)
	return s, err
}

// Published reports whether it was this state that published a run.
func (s *source) Published(ctx context.Context, run *Manifest) (bool, error) {
	_, known, err := versionOf(ctx, s.state, run)
	return known, err
}

// StateIsDamaged reports whether the run leaves out a stream because it cannot be read.
func (s *source) StateIsDamaged() bool { return s.snapshot.Damage() != nil }

// Stream is what the state says of a stream.
func (s *source) Stream(name string) checkpoint.Stream {
	at := slices.IndexFunc(s.snapshot.Streams, func(stream checkpoint.Stream) bool { return stream.Name == name })
	if at < 0 {
		return checkpoint.Stream{}
	}
	return s.snapshot.Streams[at]
}

// Version is the state's version that is being published.
func (s *source) Version() checkpoint.Version { return s.snapshot.Version }

// Records visits a stream's live records.
func (s *source) Records(ctx context.Context, stream string, visit func(record.Record) error) error {
	redactor := s.rules.Stream(stream).Redactor()
	return s.records.Records(ctx, stream, func(r record.Record) error {
		r.JSON = redactor.Apply(r.JSON)
		return visit(r)
	})
}

// Changes visits what turns the destination's last snapshot of a stream into this one.
func (p *Publication) Changes(ctx context.Context, stream string, visit func(checkpoint.Change) error) error {
	if err := p.eachErased(ctx, stream, visit); err != nil {
		return err
	}
	// Under new rules any record may read differently, so all are sent again.
	resend, sent := p.Since(stream) > 0 && (p.RulesChanged(stream) || p.pathsMayDiffer(stream)), map[string]bool{}
	err := p.changes(ctx, stream, func(c checkpoint.Change) error {
		if c.Op == checkpoint.Gone || resend && c.Op == checkpoint.Changed {
			return nil
		}
		if resend {
			sent[strings.Clone(c.ID)] = true
		}
		return visit(c)
	})
	if err != nil || !resend {
		return err
	}
	return p.Records(ctx, stream, func(r record.Record) error {
		if sent[r.ID] {
			return nil
		}
		return visit(checkpoint.Change{Record: r, Op: checkpoint.Changed})
	})
}

// Arrivals visits the changed records, live or not, that were not in this state's last snapshot at the destination.
func (p *Publication) Arrivals(ctx context.Context, stream string, visit func(record.Record) error) error {
	return p.changes(ctx, stream, func(c checkpoint.Change) error {
		if c.Op != checkpoint.Added && c.Op != checkpoint.Gone {
			return nil
		}
		return visit(c.Record)
	})
}

func (p *Publication) changes(ctx context.Context, stream string, visit func(checkpoint.Change) error) error {
	redactor := p.rules.Stream(stream).Redactor()
	return p.records.Changes(ctx, stream, p.Since(stream), func(c checkpoint.Change) error {
		c.JSON = redactor.Apply(c.JSON)
		return visit(c)
	})
}

// Originals visits the records that changed after a version, without redaction: they are for a Splitter.
func (s *source) Originals(ctx context.Context, stream string, since checkpoint.Version, visit func(checkpoint.Change) error) error {
	return s.records.Changes(ctx, stream, since, visit)
}
