package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink"
	"odysync/sync"
)

// The commands whose runs make up an export, as the history of runs and the metrics name them.
const (
	ExportCommand  = "export"
	FetchCommand   = "fetch"
	PublishCommand = "publish"
)

// Export is a fetch, a publish, or a fetch and then a publish.
type Export struct {
	Fetch   *Fetch   // nil to publish what the state holds
	Publish *Publish // nil to fetch only
	// MustBeComplete names streams for which any other coverage needs attention.
	MustBeComplete []string
}

// Fetch is the half of an export that brings the state up to date.
type Fetch struct {
	Client  *ody.Client
	Options sync.Options
	// Watch, if set, is called as the fetch begins, and what it returns as the fetch ends.
	Watch func() (stop func())
}

// Publish is the half of an export that writes the state to destinations.
type Publish struct {
	Sinks   []sink.Sink
	Options sink.Options // Run and Demo are filled in
}

func (e Export) task() Task {
	switch {
	case e.Publish == nil:
		return Task{Command: FetchCommand, Locks: []string{FetchLock}, CreateState: true}
	case e.Fetch == nil:
		return Task{Command: PublishCommand, Locks: []string{PublishLock}}
	}
	return Task{Command: ExportCommand, Locks: []string{FetchLock, PublishLock}, CreateState: true}
}

// exportRun is an export under way.
type exportRun struct {
	Export
	*Run
	summary Summary
	before  checkpoint.Version // the state's version as the run began
	fetched sync.Result
}

// Export runs e, and reports how it ended.
func (r Runner) Export(ctx context.Context, e Export) error {
	task := e.task()
	x := &exportRun{Export: e, summary: Summary{Command: task.Command, Started: time.Now()}}
	limited, cancel := r.Limit(ctx)
	defer cancel()
	ending := context.WithoutCancel(ctx) // an interrupted run is recorded and reported like any other

	var err error
	if x.Run, err = r.begin(limited, task); err == nil {
		err = x.work(ctx, limited)
		err = errors.Join(err, x.conclude(ending, err))
		err = errors.Join(err, r.recordEnd(ending, x.Run, err))
	}
	x.summary.RunID, x.summary.Err = x.ID, err
	r.report(ending, x.State, x.summary)

	// A gap is marked last, and only if it decided the exit code, so that neither a kill nor a worse error can hide it.
	if gaps := x.newGaps(); len(gaps) > 0 && ExitCode(err) == ExitAttention {
		err = errors.Join(err, x.State.MarkReported(ending, gaps[len(gaps)-1]))
	}
	if x.newFileProblems() != nil && ExitCode(err) == ExitAttention {
		err = errors.Join(err, x.State.MarkFilesReported(ending))
	}
	return errors.Join(err, x.close())
}

// work fetches and publishes. Only a signal ends ctx; limited also ends after MaxDuration.
func (x *exportRun) work(ctx, limited context.Context) (err error) {
	if x.before, err = x.State.Version(ctx); err != nil {
		return err
	}
	if x.Fetch == nil {
		return x.publish(limited)
	}
	err = x.fetch(limited)
	nothingNew := err != nil && len(x.fetched.Finished) == 0
	if x.Publish == nil || nothingNew || ctx.Err() != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	// The streams that finished are published, even if others failed or ran out of time.
	return errors.Join(err, x.publish(ctx))
}

func (x *exportRun) fetch(ctx context.Context) (err error) {
	if err := CheckDemo(ctx, x.State, x.Fetch.Client); err != nil {
		return err
	}
	if x.Fetch.Watch != nil {
		stop := x.Fetch.Watch()
		defer stop()
	}
	x.fetched, err = sync.Fetch(ctx, x.Fetch.Client, x.State, x.Fetch.Options)
	x.summary.Requests = x.Fetch.Client.Stats()
	return err
}

func (x *exportRun) publish(ctx context.Context) (err error) {
	options := x.Publish.Options
	options.Run = x.ID
	if options.Demo, err = HoldsDemo(ctx, x.State); err != nil {
		return err
	}
	x.summary.Published, err = sink.Publish(ctx, x.State, x.Publish.Sinks, options)
	return err
}

// conclude sums up work that ended in outcome, and returns what it has to add to that.
func (x *exportRun) conclude(ctx context.Context, outcome error) (err error) {
	if ExitCode(outcome) != ExitSettings {
		x.summary.Streams, err = summarizeStreams(ctx, x.State, x.before)
		err = errors.Join(err, x.attention(), unfinishedErasure(ctx, x.State))
	}
	// Only a run that resumes an interrupted one may pass over the lists which that one finished.
	if x.Fetch != nil && !interrupted(outcome) {
		err = errors.Join(err, x.State.ExpireReusable(ctx, x.Fetch.Options.Streams))
	}
	return err
}

// newGaps lists the gaps in the call history for which no run has exited 4 yet.
func (x *exportRun) newGaps() []checkpoint.Hole {
	var gaps []checkpoint.Hole
	for _, stream := range x.summary.Streams {
		gaps = append(gaps, stream.Holes...)
	}
	return slices.DeleteFunc(gaps, func(gap checkpoint.Hole) bool { return gap.Reported })
}

// attention lists what a person must look at, though nothing has failed.
func (x *exportRun) attention() error {
	errs := []error{x.newFileProblems()}
	if len(x.newGaps()) > 0 {
		errs = append(errs, errors.New(record.Calls+": some older calls are out of reach, as Ody lists only the newest 200: "+
			"this is normal on a first run; later, run `odysync fetch --streams calls,media` more often"))
	}
	for _, published := range x.summary.Published {
		for _, problem := range published.Attention {
			errs = append(errs, fmt.Errorf("%s: %s", published.Destination, problem))
		}
	}
	for _, stream := range x.summary.Streams {
		switch {
		case slices.Contains(x.fetched.Held, stream.Name):
			errs = append(errs, fmt.Errorf("%s: %s", stream.Name, stream.Reason))
		case slices.Contains(x.MustBeComplete, stream.Name) && stream.Coverage != checkpoint.Complete:
			errs = append(errs, fmt.Errorf("%s: --require-complete, but its coverage is %s: %s", stream.Name, stream.Coverage, stream.Reason))
		}
	}
	return WithExit(ExitAttention, errors.Join(errs...))
}
