package sync

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

// stage is one stream's part in a run.
type stage struct {
	*fetch
	stream record.Stream

	stored chan struct{} // holds a token when there has been a commit since it was last taken
	done   chan struct{}
	// idle is closed when the stage is done, or is only waiting for others to be.
	idle   chan struct{}
	goIdle func()
	size   atomic.Int64 // live records, as of the last commit

	// Other stages may use these once done is closed.
	mirror         *checkpoint.Mirror  // nil if the stream could not be opened
	progress       checkpoint.Progress // as it is on disk: only store changes it
	finished, held bool
	err            error

	warnedUnnamed bool
}

func newStage(f *fetch, stream record.Stream) *stage {
	s := &stage{fetch: f, stream: stream, stored: make(chan struct{}, 1), done: make(chan struct{}), idle: make(chan struct{})}
	s.goIdle = sync.OnceFunc(func() { close(s.idle) })
	return s
}

func (s *stage) run(ctx context.Context) {
	defer s.goIdle()
	defer close(s.done)
	err := s.open(ctx)
	if err == nil {
		err = readers[s.stream.Kind](s, ctx)
		s.noteFailure(ctx, err)
	}
	if err != nil {
		s.err = fmt.Errorf("%s: %w", s.stream.Name, err)
	}
}

// open loads the stream as it is on disk.
func (s *stage) open(ctx context.Context) (err error) {
	if s.progress, err = s.state.Progress(s.stream.Name); err != nil {
		return err
	}
	if s.mirror, err = s.state.Mirror(ctx, s.stream.Name); err != nil {
		return err
	}
	s.size.Store(int64(s.mirror.Len()))
	return nil
}

// noteFailure makes the stream partial, unless the run was only stopped.
func (s *stage) noteFailure(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil || errors.Is(err, api.ErrOutOfTime) {
		return
	}
	// A commit that reported failure may have reached the file all the same.
	if saved, loadErr := s.state.Progress(s.stream.Name); loadErr == nil {
		saved.Coverage, saved.Reason = checkpoint.Partial, "the last fetch failed: "+err.Error()
		_ = s.state.SaveProgress(ctx, s.stream.Name, saved) // if this fails too, err is the state's own
	}
}

// giveHeadStart waits for the stage's first commit, but not through its retries.
func (s *stage) giveHeadStart() {
	select {
	case <-s.stored:
	case <-s.done:
	case <-time.After(time.Second):
	}
}

func (s *stage) page(ctx context.Context, query ody.Query) (ody.Page, error) {
	page, err := s.client.Page(ctx, s.stream, query)
	if page.Unnamed > 0 && !s.warnedUnnamed {
		s.warnedUnnamed = true
		s.Log.Warn("Ody sent records without an id; they are exported, but an edit to one will look like a delete and an add", "stream", s.stream.Name)
	}
	return page, err
}

// recordsOf gathers pages' records. One that release 0.1.0 stored under a hash of its exact bytes keeps that id.
func recordsOf(mirror *checkpoint.Mirror, pages ...ody.Page) []record.Record {
	records := make([]record.Record, 0, len(pages)*len(pages[0].Records))
	for _, page := range pages {
		for _, r := range page.Records {
			if page.LacksIDField && mirror.Has(ody.DigestID(r.JSON)) {
				r.ID = ody.DigestID(r.JSON)
			}
			records = append(records, r)
		}
	}
	return records
}

func isUnnamed(id string) bool { return strings.HasPrefix(id, record.DigestPrefix) }

// store is the one way into the stream. Every record that was read passes here, changed or not.
func (s *stage) store(ctx context.Context, commit checkpoint.Commit) error {
	commit.Records = s.withoutErased(commit.Records)
	if err := s.mirror.Store(ctx, commit); err != nil {
		return err
	}
	if commit.Progress != nil {
		s.progress = *commit.Progress
	}
	s.size.Store(int64(s.mirror.Len()))
	for _, follower := range []chan struct{}{s.stored, s.anyStored} {
		select {
		case follower <- struct{}{}:
		default:
		}
	}
	return nil
}

func (s *stage) saveProgress(ctx context.Context, p checkpoint.Progress) error {
	return s.store(ctx, checkpoint.Commit{Progress: &p})
}

// finishedRead is p after a read that began at asOf: complete, unless there is a doubt.
func finishedRead(p checkpoint.Progress, asOf time.Time, doubt string) checkpoint.Progress {
	p.Coverage, p.Reason, p.AsOf = checkpoint.Complete, doubt, asOf.UTC().Truncate(time.Second)
	if doubt != "" {
		p.Coverage = checkpoint.Partial
	}
	return p
}

// unfinishedRead is p during a read.
func unfinishedRead(p checkpoint.Progress, reason string) checkpoint.Progress {
	p.Coverage, p.Reason = checkpoint.Partial, reason
	return p
}

// skippedRead is p when the stream cannot be read at all.
func skippedRead(p checkpoint.Progress, reason string) checkpoint.Progress {
	p.Coverage, p.Reason = checkpoint.Skipped, reason
	return p
}

func (s *stage) report(done, total int) {
	if s.Report != nil {
		s.Report(s.stream.Name, done, total)
	}
}
