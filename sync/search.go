package sync

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
)

// search asks once for each term. Hits pile up from run to run, and absence deletes none.
func (s *stage) search(ctx context.Context) error {
	if len(s.Search) == 0 {
		return s.searchWithoutTerm(ctx)
	}
	began := time.Now()
	var hits int
	for _, term := range s.Search {
		page, err := s.page(ctx, ody.Query{Term: term})
		if err != nil {
			return err
		}
		// The state goes on holding a capped term's hits, so it goes on doubting them.
		progress := unfinishedRead(s.progress, "the search is unfinished")
		progress.CappedTerms = slices.DeleteFunc(slices.Clone(progress.CappedTerms), func(t string) bool { return t == term })
		if page.Capped {
			progress.CappedTerms = append(progress.CappedTerms, term)
		}
		if err := s.store(ctx, checkpoint.Commit{Records: recordsOf(s.mirror, page), Progress: &progress}); err != nil {
			return err
		}
		hits += len(page.Records)
		s.report(hits, hits)
	}
	var doubt string
	if len(s.progress.CappedTerms) > 0 {
		doubt = fmt.Sprintf("%s, and reached that for %q", s.describeCap(), s.progress.CappedTerms)
	}
	err := s.saveProgress(ctx, finishedRead(s.progress, began, doubt))
	s.finished = err == nil
	return err
}

// searchWithoutTerm finds out whether Ody lists every message when it is given no term.
func (s *stage) searchWithoutTerm(ctx context.Context) error {
	began := time.Now()
	page, err := s.page(ctx, ody.Query{})
	if api.StatusOf(err) == http.StatusBadRequest || err == nil && len(page.Records) == 0 {
		return s.saveProgress(ctx, skippedRead(s.progress, "Ody's search needs a term: give one with --search"))
	}
	if err != nil {
		return err
	}
	s.report(len(page.Records), len(page.Records))
	var doubt string
	if page.Capped {
		doubt = s.describeCap()
	}
	progress := finishedRead(s.progress, began, doubt)
	err = s.store(ctx, checkpoint.Commit{Records: recordsOf(s.mirror, page), Progress: &progress})
	s.finished = err == nil
	return err
}

func (s *stage) describeCap() string {
	return fmt.Sprintf("Ody's search stops at %d hits", s.stream.Route.Limit)
}
