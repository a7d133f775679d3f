package sync

import (
	"context"
	"fmt"
	"slices"

	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

// Ody's plain list may show only the open conversations. So a sweep looks for others by their status.

const allStatuses = "all"

// guessedStatuses end with the widest, which need not be swept if the others find all that it shows.
var guessedStatuses = []string{"closed", "done", "archived", allStatuses}

// noteStatuses samples the front of the plain list.
func (s *stage) noteStatuses(sweep *checkpoint.Sweep, page ody.Page) {
	if sweep.Status != "" || sweep.Cursor != "" {
		return
	}
	for _, r := range page.Records {
		if status := s.Reader.Conversation(r.JSON).Status; status != "" && !slices.Contains(sweep.Shown, status) {
			sweep.Shown = append(slices.Clip(sweep.Shown), status)
		}
	}
}

// looksFiltered reports whether the plain list shows only one status, or several and none that means closed.
func looksFiltered(sweep checkpoint.Sweep) bool {
	return len(sweep.Shown) == 1 || len(sweep.Shown) > 1 && !slices.ContainsFunc(sweep.Shown, record.MeansClosed)
}

// nextStatus is the next status to ask for, or empty.
func (s *stage) nextStatus(sweep checkpoint.Sweep) string {
	if s.stream.Name != record.Conversations {
		return ""
	}
	statuses := s.ConversationStatuses
	// Records goes on to count what the filters find, so a list that was empty is known by their having been tried.
	wasEmpty := len(sweep.Shown) == 0 && (sweep.Records == 0 || len(sweep.Tried) > 0)
	lacksSome := sweep.Number == 2 || s.progress.HidesStatus
	if looksFiltered(sweep) || wasEmpty || lacksSome {
		statuses = slices.Concat(statuses, guessedStatuses)
	}
	for _, status := range statuses {
		if !slices.Contains(sweep.Tried, status) {
			return status
		}
	}
	return ""
}

// tryStatus asks for the first page of the next status, and starts a pass over it if that is worthwhile.
func (s *stage) tryStatus(ctx context.Context, sweep checkpoint.Sweep) error {
	status := s.nextStatus(sweep)
	named := slices.Contains(s.ConversationStatuses, status)
	sweep.Tried = append(slices.Clip(sweep.Tried), status)

	page, err := s.page(ctx, ody.Query{Status: status})
	switch {
	case refused(err) && !named:
	case failedAlone(err):
		sweep.Doubt = fmt.Sprintf("the conversations with the status %q could not be listed: %v", status, err)
	case err != nil:
		return err
	default:
		showsMore, err := s.showsUnseen(ctx, page)
		if err != nil {
			return err
		}
		sweep.HidesStatus = sweep.HidesStatus || showsMore
		if showsMore || named {
			return s.beginPass(ctx, sweep, status, page)
		}
	}
	return s.storePages(ctx, sweptPage{sweep: sweep})
}

func (s *stage) showsUnseen(ctx context.Context, page ody.Page) (bool, error) {
	seen, err := s.mirror.Seen(ctx)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(s.withoutErased(recordsOf(s.mirror, page)), func(r record.Record) bool { return !seen.Has(r.ID) }), nil
}

// beginPass goes on with the list of a status, from its first page.
func (s *stage) beginPass(ctx context.Context, sweep checkpoint.Sweep, status string, first ody.Page) error {
	sweep.Status, sweep.Cursor, sweep.Reread, sweep.Ended = status, "", 0, false
	advance(&sweep, first)
	return s.storePages(ctx, sweptPage{first, sweep})
}

// mayWiden reports whether a sweep has just read the first page of a list that seems to be filtered.
func mayWiden(sweep checkpoint.Sweep) bool {
	return sweep.Pages == 1 && looksFiltered(sweep) && !sweep.Widened
}

// widen reads status=all in place of the plain list, where Ody heeds that parameter.
// What the list hides may lie past any first page, and this finds it at no cost.
func (s *stage) widen(ctx context.Context, sweep checkpoint.Sweep) error {
	sweep.Widened = true
	heeded, err := s.heedsStatus(ctx, &sweep)
	if err == nil && heeded {
		var page ody.Page
		if page, err = s.page(ctx, ody.Query{Status: allStatuses}); err == nil || refused(err) {
			sweep.Tried = append(slices.Clip(sweep.Tried), allStatuses)
		}
		if err == nil && len(page.Records) > 0 {
			return s.beginPass(ctx, sweep, allStatuses, page)
		}
	}
	if err != nil && !failedAlone(err) { // a status that failed is tried again after the plain list
		return err
	}
	return s.storePages(ctx, sweptPage{sweep: sweep})
}

// heedsStatus asks for the first guess, and reports whether the answer differs from the plain list.
func (s *stage) heedsStatus(ctx context.Context, sweep *checkpoint.Sweep) (bool, error) {
	status := guessedStatuses[0]
	page, err := s.page(ctx, ody.Query{Status: status})
	if err != nil && !refused(err) {
		return false, err
	}
	showsMore, err := s.showsUnseen(ctx, page)
	if !showsMore && !slices.Contains(s.ConversationStatuses, status) {
		sweep.Tried = append(slices.Clip(sweep.Tried), status)
	}
	return showsMore || len(page.Records) == 0, err
}
