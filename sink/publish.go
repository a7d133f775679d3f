package sink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"odysync/checkpoint"
	"odysync/record"
)

// destinationsAtOnce keeps memory level however many there are, while a slow one holds up no other.
const destinationsAtOnce = 2

const leftOutByStreams = "left out by --streams"

// Options are the settings of one publish.
type Options struct {
	Run        string
	TakeOver   bool
	Drop, Hash []string
	HashKey    []byte
	// AllowUnredacted lets a run show what the last one hid.
	AllowUnredacted bool
	// AllowMedia publishes the files although there are rules, which cannot reach inside them.
	AllowMedia bool
	// Streams limits the run to these streams. Nil means all that the state holds.
	Streams []string
	// IncludeDeleted gives a destination records that were deleted before it first saw them.
	IncludeDeleted bool
	// Demo says that the records are invented.
	Demo bool
	// TimeZone is for the formats that show a person the time. Nil means the machine's.
	TimeZone *time.Location
	// Reader says what fields mean. Nil has no overrides.
	Reader *record.Reader
	// Rehearse makes every check, and writes neither to a destination nor to the state.
	Rehearse bool
	Log      *slog.Logger // optional
}

// Result is what became of one destination.
type Result struct {
	Destination string
	Manifest    *Manifest // nil unless it was published
	Written     Written
	Notes       []string // for the summary: new columns, changed types
	Attention   []string // what a person must look at
	Err         error
}

// Written says where a run went and how much of it there is. A file destination
// counts files and bytes, and a database counts tables and rows.
type Written struct {
	Place  string // where a person finds the run
	Open   string // the page to open in a browser, if the format has one
	Files  int
	Bytes  int64
	Tables int
	Rows   int // those that were added or changed
}

// String reads as in "sheets/latest/ (5 files, 12 MB)".
func (w Written) String() string {
	if w.Tables > 0 {
		return fmt.Sprintf("%s (%s, %s new or changed)", w.Place, count(w.Tables, "table"), count(w.Rows, "row"))
	}
	return fmt.Sprintf("%s (%s, %s)", w.Place, count(w.Files, "file"), humanize.Bytes(uint64(w.Bytes)))
}

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// Publish writes the state to every sink; the caller holds the publish lock.
// A sink that fails does not stop the others, nor a damaged stream the rest, and the error joins all failures.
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
					results[i].Destination, results[i].Err = s.String(), nameDestination(ctx, s, step(i))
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
	return results, errors.Join(err, snapshot.Damage())
}

// prepare makes every check that needs no write.
func (s *source) prepare(ctx context.Context, to Sink) (*Publication, error) {
	last, err := to.Last(ctx)
	if err != nil {
		return nil, err
	}
	p, err := s.newPublication(ctx, last)
	if err != nil {
		return nil, err
	}
	return p, to.Check(ctx, p)
}

// newPublication describes the run for a destination that holds last, which may be nil.
func (s *source) newPublication(ctx context.Context, last *Manifest) (p *Publication, err error) {
	own, media, err := s.withOwnIndex()
	if err != nil {
		return nil, err
	}
	p = &Publication{source: own, media: media, Last: last, Manifest: &Manifest{
		Format: manifestFormat, Run: s.Options.Run, State: s.state.ID(), Sequence: 1, Demo: s.Options.Demo,
		PublishedAt: time.Now().UTC().Truncate(time.Second), Redaction: s.rules, Streams: map[string]*Entry{},
	}}
	if last != nil {
		if err := p.follow(ctx, last); err != nil {
			return nil, err
		}
	}
	for _, stream := range s.snapshot.Streams {
		if p.Manifest.Streams[stream.Name], err = p.describe(ctx, stream); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Publication) describe(ctx context.Context, stream checkpoint.Stream) (*Entry, error) {
	if !p.Options.includes(stream.Name) {
		return &Entry{Coverage: checkpoint.Skipped, Reason: leftOutByStreams, Counts: &checkpoint.Counts{}}, nil
	}
	if stream.Damaged {
		return &Entry{Coverage: checkpoint.Skipped, Reason: stream.Reason, Counts: &checkpoint.Counts{}}, nil
	}
	counts, err := p.countChanges(ctx, stream.Name)
	return &Entry{
		Records: stream.Records, Coverage: stream.Coverage, Reason: stream.Reason,
		AsOf: stream.AsOf.UTC().Truncate(time.Second), Counts: &counts,
		Messages: stream.Messages, OldestRead: stream.OldestRead, Erased: p.Erasures.Removed(stream.Name),
	}, err
}

func (o Options) includes(stream string) bool {
	return o.Streams == nil || slices.Contains(o.Streams, stream)
}

// follow makes p the successor of the run that its destination holds.
func (p *Publication) follow(ctx context.Context, last *Manifest) error {
	since, known, err := p.Options.Admit(ctx, p.state, last)
	if err != nil {
		return err
	}
	if last.Run == p.Manifest.Run {
		return Refuse("it already holds run %s: check that --to does not name it twice", last.Run)
	}
	// Mending drops records without a trace, so the changes since an earlier run cannot be told. Nor can an id that was erased.
	mendedSince := func(stream checkpoint.Stream) bool { return stream.MendedAt > since }
	if known && !slices.ContainsFunc(p.snapshot.Streams, mendedSince) && !p.erasedIDsSince(since) {
		p.lastVersion, p.Manifest.Previous = since, last.Run
	}
	p.Manifest.Demo = p.Manifest.Demo || known && last.isDemo()
	p.TakesOver, p.Manifest.Sequence = !known, last.Sequence+1

	opened := p.rules.Opens(last.Redaction)
	if len(opened) > 0 && !p.Options.AllowUnredacted {
		return Refuse("it was last written with %s, and this run would show %s: "+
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
	version, known, err = versionOf(ctx, state, last)
	switch {
	case err != nil || known:
		return version, known, err
	case last.isDemo() && !o.Demo:
		return 0, false, Refuse("it holds the demo's invented data, which must not mix with real data: remove it, or choose another destination")
	case o.Demo && !last.isDemo():
		return 0, false, Refuse("it holds real data, which must not mix with the demo's: choose another destination")
	case !o.TakeOver:
		return 0, false, Refuse("it holds run %s, which this state file did not write (the state was lost or restored from a backup, or belongs to another business): "+
			"check --state and --to, or pass --take-over to carry on there", last.Run)
	}
	return 0, false, nil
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
	result.Manifest, result.Written, result.Attention = p.Manifest, p.Written, p.Attention
	result.Notes = append(p.Notes, p.Manifest.columnChanges(p.Last)...)
	if log != nil {
		log.Info("written", "destination", to.String(), "run", p.Manifest.Run, "took", time.Since(began).Round(time.Millisecond))
	}
	return p.state.SaveDestination(ctx, to.String(), p.Manifest.Run)
}

// nameDestination says where an error came from. Drivers each have their own words
// for a cancelled context, so those give way to the cause.
func nameDestination(ctx context.Context, to Sink, err error) error {
	if err == nil {
		return nil
	}
	if deadline, has := ctx.Deadline(); has && !time.Now().Before(deadline) {
		<-ctx.Done() // a socket can notice the deadline before the context does
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("%s: %w", to, err)
}
