// Package sync owns the fetch pipeline, which brings the state's mirror up to
// date with Ody. It knows no destination.
//
// Its rule: a stream is called complete only when Ody's replies prove it.
package sync

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"golang.org/x/sync/errgroup"

	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

// streams is the pipeline: each stream's route, and the stage that reads it.
// Calls come first because every minute pushes one more out of reach.
var streams = []struct {
	name string
	list ody.List
	read func(*stage, context.Context) error
}{
	{record.Calls, ody.Calls, (*stage).readCalls},
	{record.Contacts, ody.Contacts, (*stage).sweepList},
	{record.Conversations, ody.Conversations, (*stage).sweepList},
	{record.Messages, ody.Search, (*stage).search},
	{record.Threads, ody.List{}, (*stage).readThreads},
}

// Options say what to fetch, and which guards to lift.
type Options struct {
	Streams       []string // threads need conversations among them
	Search        []string
	Full          bool
	AllowDeletes  bool
	SameWorkspace bool

	Log *slog.Logger
	// Report, which may be nil, is called by several stages at once. The total is a guess, or 0.
	Report func(stream string, done, total int)
}

// Result is what a fetch achieved, also when it failed.
type Result struct {
	Finished []string // streams read to their end
	Held     []string // streams whose deletes wait for AllowDeletes
}

// fetch is what the stages of one run share.
type fetch struct {
	Options
	client *ody.Client
	state  *checkpoint.State
	stages map[string]*stage
}

// Fetch runs a stage for each stream, side by side. One that fails leaves the
// others to finish. The caller holds the state's fetch lock.
func Fetch(ctx context.Context, client *ody.Client, state *checkpoint.State, options Options) (Result, error) {
	keyIsNew, err := CheckWorkspace(ctx, client, state, options)
	if err == nil && keyIsNew {
		err = state.SaveAccount(ctx, client.Account())
	}
	if err != nil {
		return Result{}, err
	}
	f := &fetch{Options: options, client: client, state: state, stages: map[string]*stage{}}
	for _, stream := range streams {
		if slices.Contains(f.Streams, stream.name) {
			f.stages[stream.name] = newStage(f, stream.name, stream.list)
		}
	}
	var group errgroup.Group
	for _, stream := range streams {
		if s := f.stages[stream.name]; s != nil {
			group.Go(func() error { return s.run(ctx, stream.read) })
			if s.name == record.Calls {
				s.giveHeadStart()
			}
		}
	}
	_ = group.Wait() // each stage keeps its own error
	return f.finish(ctx)
}

func (f *fetch) finish(ctx context.Context) (Result, error) {
	var result Result
	var errs []error
	for _, name := range record.StreamNames() {
		s := f.stages[name]
		if s == nil {
			continue
		}
		if s.finished {
			result.Finished = append(result.Finished, name)
		}
		if s.held {
			result.Held = append(result.Held, name)
		}
		errs = append(errs, s.err, f.state.Compact(ctx, name))
	}
	return result, errors.Join(errs...)
}
