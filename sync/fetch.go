// Package sync owns the fetch pipeline, which brings the state's mirror up to
// date with Ody. It knows no destination.
//
// Its rule: a stream is called complete only when Ody's replies prove it, and
// show no sign to the contrary.
package sync

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
	"odysync/record/erasure"
	"odysync/sync/media"
)

// Options say what to fetch, and which guards to lift.
type Options struct {
	Streams              []string // with each that one of them needs
	Search               []string
	ConversationStatuses []string       // to list, besides those that odysync tries by itself
	Reader               *record.Reader // may be nil
	Full                 bool
	AllowDeletes         bool
	SameWorkspace        bool

	Log *slog.Logger
	// Report, which may be nil, is called by several stages at once. The total is an estimate, or 0.
	Report func(stream string, done, total int)
	// Meter, which may be nil, counts the downloads.
	Meter *media.Meter
}

// Result is what a fetch achieved, also when it failed.
type Result struct {
	Finished []string // streams read to their end
	Held     []string // streams whose deletes wait for AllowDeletes
}

// readers says how each kind of stream is read.
var readers = map[record.Kind]func(*stage, context.Context) error{
	record.PagedList:       (*stage).sweepList,
	record.RecentList:      (*stage).readCalls,
	record.SearchHits:      (*stage).search,
	record.PerConversation: (*stage).readThreads,
	record.LinkedFiles:     (*stage).downloadFiles,
}

// fetch is what the stages of one run share.
type fetch struct {
	Options
	client *ody.Client
	state  *checkpoint.State
	stages []*stage // in the order of record.Streams

	erasures erasure.List // those in force

	anyStored chan struct{} // like a stage's stored, for all of them
}

// Fetch runs a stage for each stream, side by side. One that fails leaves the
// others to finish. The caller holds the state's fetch lock.
func Fetch(ctx context.Context, client *ody.Client, state *checkpoint.State, options Options) (Result, error) {
	f := &fetch{Options: options, client: client, state: state, anyStored: make(chan struct{}, 1)}
	if err := f.prepare(ctx); err != nil {
		return Result{}, err
	}
	var running sync.WaitGroup
	// Calls come first, because every minute pushes one more out of reach.
	for _, s := range f.stages {
		if s.stream.Kind == record.RecentList {
			running.Go(func() { s.run(ctx) })
			s.giveHeadStart()
		}
	}
	for _, s := range f.stages {
		if s.stream.Kind != record.RecentList {
			running.Go(func() { s.run(ctx) })
		}
	}
	running.Wait()
	return f.finish(ctx)
}

func (f *fetch) prepare(ctx context.Context) error {
	for _, stream := range record.Streams {
		switch {
		case !slices.Contains(f.Streams, stream.Name):
		case readers[stream.Kind] == nil:
			return fmt.Errorf("odysync cannot fetch the stream %s: report this as a bug", stream.Name)
		case stream.Needs != "" && !slices.Contains(f.Streams, stream.Needs):
			return fmt.Errorf("the stream %s needs %s: add that to --streams", stream.Name, stream.Needs)
		default:
			f.stages = append(f.stages, newStage(f, stream))
		}
	}
	erasures, err := f.state.Erasures(ctx)
	if err != nil {
		return err
	}
	f.erasures = erasures.InForce()
	keyIsNew, err := CheckWorkspace(ctx, f.client, f.state, f.Options)
	if err == nil && keyIsNew {
		err = f.state.SaveAccount(ctx, f.client.Account())
	}
	for _, s := range f.stages {
		if err == nil && f.Full {
			err = f.state.Mend(ctx, s.stream)
		}
	}
	return err
}

// stageOf returns the stage of a stream that is part of the run.
func (f *fetch) stageOf(name string) *stage {
	return f.stages[slices.IndexFunc(f.stages, func(s *stage) bool { return s.stream.Name == name })]
}

func (f *fetch) finish(ctx context.Context) (Result, error) {
	var result Result
	var errs []error
	for _, s := range f.stages {
		if s.finished {
			result.Finished = append(result.Finished, s.stream.Name)
		}
		if s.held {
			result.Held = append(result.Held, s.stream.Name)
		}
		errs = append(errs, s.err)
		if s.mirror != nil {
			errs = append(errs, f.state.Compact(ctx, s.stream.Name))
		}
	}
	return result, errors.Join(errs...)
}

// outOfBudget reports whether err means that the run has used up its time, or its share of the rate limit.
func outOfBudget(err error) bool {
	if failure, sent := errors.AsType[*api.Error](err); sent {
		return failure.Status == http.StatusTooManyRequests
	}
	return errors.Is(err, api.ErrOutOfTime) || errors.Is(err, api.ErrUnavailable)
}

// failedAlone reports whether err may concern only its own request, so that others are still worth making.
func failedAlone(err error) bool {
	failure, sent := errors.AsType[*api.Error](err)
	return sent && failure.Status != http.StatusUnauthorized && failure.Status != http.StatusTooManyRequests
}

// refused reports whether Ody has turned down one request for what it asked.
func refused(err error) bool { return failedAlone(err) && api.Declined(api.StatusOf(err)) }
