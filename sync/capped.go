package sync

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
)

// Calls and search have a cap and no cursor. Their records pile up from run to
// run, and absence deletes none.

const callsInterval = 3 * time.Minute

// readCalls reads the newest calls, and again and again for as long as other stages run.
func (s *stage) readCalls(ctx context.Context) error {
	var failure error
	tick := time.NewTicker(callsInterval)
	defer tick.Stop()
	read := func() {
		// A later read that succeeds makes up for an earlier one: it is compared
		// with what is on disk, so it stores the same calls or finds the gap.
		failure = s.readCallsOnce(ctx)
		s.finished = failure == nil
	}
	read()
	for _, other := range s.stages {
		for running := other != s; running; {
			select {
			case <-other.done:
				running = false
			case <-tick.C:
				read()
			}
		}
	}
	return failure
}

func (s *stage) readCallsOnce(ctx context.Context) error {
	began := time.Now()
	page, err := s.page(ctx, ody.Query{})
	if err != nil {
		return err
	}
	mirror, err := s.state.Mirror(ctx, s.name) // the last one is spent if its write failed
	if err != nil {
		return err
	}
	s.mirror = mirror
	count := len(page.Records)
	s.report(count, count)
	joinsUp := !page.Capped || count > 0 && s.mirror.Has(page.Records[count-1].ID)
	return s.cover(ctx, began, "", checkpoint.Commit{Records: recordsOf(page), Hole: !joinsUp})
}

// search asks once for each term, or once with no term if there are none.
func (s *stage) search(ctx context.Context) error {
	began, terms := time.Now(), s.Search
	if len(terms) == 0 {
		terms = []string{""}
	}
	var capped []string
	var hits int
	for _, term := range terms {
		page, err := s.page(ctx, ody.Query{Term: term})
		if term == "" && (api.StatusOf(err) == http.StatusBadRequest || err == nil && len(page.Records) == 0) {
			s.progress.Coverage, s.progress.Reason = checkpoint.Skipped, "Ody's search needs a term: give one with --search"
			return s.state.SaveProgress(ctx, s.name, s.progress)
		}
		if err != nil {
			return err
		}
		if page.Capped {
			capped = append(capped, term)
		}
		s.progress.Coverage, s.progress.Reason = checkpoint.Partial, "the search is unfinished"
		if err := s.store(ctx, checkpoint.Commit{Records: recordsOf(page), Progress: &s.progress}); err != nil {
			return err
		}
		hits += len(page.Records)
		s.report(hits, hits)
	}
	var doubt string
	if len(capped) > 0 {
		doubt = fmt.Sprintf("Ody's search stops at %d hits", s.list.Limit)
		if len(s.Search) > 0 {
			doubt += fmt.Sprintf(", and reached that for %q", capped)
		}
	}
	err := s.cover(ctx, began, doubt, checkpoint.Commit{})
	s.finished = err == nil
	return err
}
