package sink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"odysync/checkpoint"
)

// destinationsAtOnce keeps memory level however many there are, while a slow one holds up no other.
const destinationsAtOnce = 2

// Options are the settings of one publish.
type Options struct {
	Run        string
	TakeOver   bool
	Drop, Hash []string
	HashKey    []byte
	// AllowUnredacted lets a run show what the last one hid.
	AllowUnredacted bool
	// Rehearse makes every check, and writes neither to a destination nor to the state.
	Rehearse bool
	Log      *slog.Logger // optional
}

// Result is what became of one destination.
type Result struct {
	Destination string
	Manifest    *Manifest // nil unless it was published
	Notes       []string  // for the summary: new columns, changed types
	Err         error
}

// Publish writes the state to every sink; the caller holds the publish lock.
// A sink that fails does not stop the others, and the error joins all failures.
// If it matches ErrSettings, nothing was written and there are no results.
func Publish(ctx context.Context, state *checkpoint.State, sinks []Sink, o Options) ([]Result, error) {
	snapshot, err := state.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	src, err := newSource(ctx, state, snapshot, o)
	if err != nil {
		return nil, err
	}

	results, publications := make([]Result, len(sinks)), make([]*Publication, len(sinks))
	each := func(step func(i int) error) error {
		var group errgroup.Group
		group.SetLimit(destinationsAtOnce)
		failures := make([]error, len(sinks))
		for i, s := range sinks {
			group.Go(func() error {
				if results[i].Err == nil {
					results[i].Destination, results[i].Err = s.String(), blame(ctx, s, step(i))
				}
				failures[i] = results[i].Err
				return nil
			})
		}
		return errors.Join(group.Wait(), errors.Join(failures...))
	}

	err = each(func(i int) (err error) {
		publications[i], err = src.prepare(ctx, sinks[i])
		return err
	})
	if err = errors.Join(err, src.requireMatches(publications)); errors.Is(err, ErrSettings) || o.Rehearse {
		return nil, err
	}
	if err := state.SaveMark(ctx, o.Run, snapshot.Version); err != nil {
		return nil, err
	}
	err = each(func(i int) error { return write(ctx, sinks[i], publications[i], &results[i], o.Log) })
	return results, err
}

// prepare makes every check that needs no write.
func (s *source) prepare(ctx context.Context, to Sink) (*Publication, error) {
	last, err := to.Last(ctx)
	if err != nil {
		return nil, err
	}
	p := &Publication{source: s, Last: last, Manifest: &Manifest{
		Format: manifestFormat, Run: s.Options.Run, State: s.state.ID(), Sequence: 1,
		PublishedAt: time.Now().UTC().Truncate(time.Second), Redaction: s.rules, Streams: map[string]*Entry{},
	}}
	if last != nil {
		if err := p.follow(ctx, last); err != nil {
			return nil, err
		}
	}
	for _, stream := range s.snapshot.Streams {
		counts, err := s.snapshot.Count(ctx, stream.Name, p.Since)
		if err != nil {
			return nil, err
		}
		p.Manifest.Streams[stream.Name] = &Entry{
			Records: stream.Records, Coverage: stream.Coverage, Reason: stream.Reason, AsOf: stream.AsOf.UTC().Truncate(time.Second), Counts: &counts,
		}
	}
	return p, to.Check(ctx, p)
}

// follow makes p the successor of the run that its destination holds.
func (p *Publication) follow(ctx context.Context, last *Manifest) error {
	since, known, err := p.Options.Admit(ctx, p.state, last)
	if err != nil {
		return err
	}
	if last.Run == p.Manifest.Run {
		return Refuse("it already holds run %s: is it named twice?", last.Run)
	}
	if known {
		p.Since, p.Manifest.Previous = since, last.Run
	}
	p.TakesOver, p.Manifest.Sequence = !known, last.Sequence+1

	opened := p.rules.Opens(last.Redaction)
	if len(opened) > 0 && !p.Options.AllowUnredacted {
		return Refuse("it was last published with %s, and this run would write %s in the clear: "+
			"give all of those rules again, or pass --allow-unredacted", last.Redaction.Flags(), strings.Join(opened, ", "))
	}
	if len(opened) > 0 {
		p.Notes = append(p.Notes, "no longer dropped or hashed: "+strings.Join(opened, ", "))
	}
	return nil
}

// Admit tells which version a destination's last run holds. Short of a take-over,
// it refuses a run that the state did not publish. A nil state has published none.
func (o Options) Admit(ctx context.Context, state *checkpoint.State, last *Manifest) (version checkpoint.Version, known bool, err error) {
	if version, known, err = versionOf(ctx, state, last); err == nil && !known && !o.TakeOver {
		err = Refuse("it holds run %s, which this state did not publish (the state was lost or restored, or is another workspace's): "+
			"check --state and --to, or pass --take-over to carry on there", last.Run)
	}
	return version, known, err
}

func versionOf(ctx context.Context, state *checkpoint.State, run *Manifest) (version checkpoint.Version, known bool, err error) {
	if state == nil || run.State != state.ID() {
		return 0, false, nil
	}
	return state.Mark(ctx, run.Run)
}

func write(ctx context.Context, to Sink, p *Publication, result *Result, log *slog.Logger) error {
	began := time.Now()
	if err := to.Write(ctx, p); err != nil {
		if errors.Is(err, ErrSettings) { // other destinations may be written by now
			return errors.New(err.Error())
		}
		return err
	}
	result.Manifest, result.Notes = p.Manifest, append(p.Notes, p.Manifest.columnChanges(p.Last)...)
	if log != nil {
		log.Info("published", "destination", to.String(), "run", p.Manifest.Run, "took", time.Since(began).Round(time.Millisecond))
	}
	return p.state.SaveDestination(ctx, to.String(), p.Manifest.Run)
}

// blame names the destination in an error. Drivers each have their own words
// for a cancelled context, so those give way to the cause.
func blame(ctx context.Context, to Sink, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("%s: %w", to, err)
}
