package sync

import (
	"context"
	"errors"
	"fmt"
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
	name     string
	list     ody.List
	mirror   *checkpoint.Mirror
	progress checkpoint.Progress

	stored chan struct{} // holds a token when there has been a commit since it was last taken
	done   chan struct{}
	size   atomic.Int64 // live records, as of the last commit

	// Other stages may read these once done is closed.
	finished, held bool
	err            error

	warnedUnnamed bool
}

func newStage(f *fetch, name string, list ody.List) *stage {
	return &stage{fetch: f, name: name, list: list, stored: make(chan struct{}, 1), done: make(chan struct{})}
}

func (s *stage) run(ctx context.Context, read func(*stage, context.Context) error) (err error) {
	defer func() {
		if err != nil {
			s.err = fmt.Errorf("%s: %w", s.name, err)
		}
		close(s.done)
	}()
	if s.progress, err = s.state.Progress(s.name); err != nil {
		return err
	}
	if s.mirror, err = s.state.Mirror(ctx, s.name); err != nil {
		return err
	}
	s.size.Store(int64(s.mirror.Len()))

	if err = read(s, ctx); err == nil || ctx.Err() != nil || errors.Is(err, api.ErrOutOfTime) {
		return err
	}
	// What was committed is the truth: s.progress may be ahead of it.
	if saved, loadErr := s.state.Progress(s.name); loadErr == nil {
		saved.Coverage, saved.Reason = checkpoint.Partial, "the last fetch failed: "+err.Error()
		_ = s.state.SaveProgress(ctx, s.name, saved) // if this fails too, err is the state's own
	}
	return err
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
	page, err := s.client.Page(ctx, s.list, query)
	if page.Unnamed > 0 && !s.warnedUnnamed {
		s.warnedUnnamed = true
		s.Log.Warn("Ody sent records without an id; each is kept under a hash of its JSON", "stream", s.name)
	}
	return page, err
}

func (s *stage) store(ctx context.Context, commit checkpoint.Commit) error {
	err := s.mirror.Store(ctx, commit)
	s.size.Store(int64(s.mirror.Len()))
	select {
	case s.stored <- struct{}{}:
	default:
	}
	return err
}

// cover saves what a finished read has proved: all of the stream, unless there is a doubt.
func (s *stage) cover(ctx context.Context, asOf time.Time, doubt string, commit checkpoint.Commit) error {
	s.progress.Coverage, s.progress.Reason, s.progress.AsOf = checkpoint.Complete, doubt, asOf.UTC().Truncate(time.Second)
	if doubt != "" {
		s.progress.Coverage = checkpoint.Partial
	}
	commit.Progress = &s.progress
	return s.store(ctx, commit)
}

func (s *stage) report(done, total int) {
	if s.Report != nil {
		s.Report(s.name, done, total)
	}
}

func recordsOf(pages ...ody.Page) []record.Record {
	records := make([]record.Record, 0, len(pages)*len(pages[0].Records))
	for _, page := range pages {
		records = append(records, page.Records...)
	}
	return records
}
