package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

const (
	maxRereads  = 3 // a field such as a counter may change on every read
	maxRestarts = 3 // in one run, after stale cursors
	reusableFor = time.Hour
)

var errStaleCursor = errors.New("the cursor to the next page has expired")

// sweepList brings a paged list up to date. A sweep reads to the end, rereads
// the front until it is still, does the same for any status that the list
// hides, and then settles what it missed.
func (s *stage) sweepList(ctx context.Context) error {
	left := time.Until(s.progress.ReusableUntil) // more than reusableFor if the clock ran ahead
	if s.progress.Sweep == nil && !s.Full && 0 < left && left <= reusableFor {
		s.Log.Info("not reading this list again, since the run that was stopped had just finished it", "stream", s.stream.Name)
	} else if err := s.sweep(ctx); err != nil {
		return errors.Join(err, s.noteLongSweep(ctx, err))
	}
	s.report(s.mirror.Len(), s.mirror.Len())
	s.finished = true
	return nil
}

func (s *stage) sweep(ctx context.Context) error {
	err := s.beginOrResume(ctx)
	for restarts := 0; err == nil && s.progress.Sweep != nil; {
		switch sweep := *s.progress.Sweep; {
		case mayWiden(sweep):
			err = s.widen(ctx, sweep)
		case !sweep.Ended && sweep.Reread == 0:
			err = s.readToEnd(ctx, sweep)
		case !sweep.Ended:
			err = s.reread(ctx, sweep)
		case s.nextStatus(sweep) != "":
			err = s.tryStatus(ctx, sweep)
		default:
			err = s.settle(ctx, sweep)
		}
		// Neither kind of cursor is worth resuming from.
		if stale := errors.Is(err, errStaleCursor); stale && restarts < maxRestarts {
			restarts++
			s.Log.Warn("reading the list from the start, since the cursor to its next page has expired", "stream", s.stream.Name, "restart", restarts)
			err = s.begin(ctx, *s.progress.Sweep)
		} else if stale || errors.Is(err, errEndless) {
			err = errors.Join(err, s.begin(ctx, *s.progress.Sweep))
		}
	}
	return err
}

func (s *stage) beginOrResume(ctx context.Context) error {
	sweep := s.progress.Sweep
	switch {
	case sweep == nil:
		return s.begin(ctx, checkpoint.Sweep{Number: 1, Known: cmp.Or(s.progress.HeldOf, s.mirror.Len()), Full: s.Full})
	case s.Full && !sweep.Full:
		return s.begin(ctx, checkpoint.Sweep{Number: 1, Known: sweep.Known, Full: true})
	case sweep.Pages == 0:
		return s.begin(ctx, *sweep)
	}
	s.Log.Info("resuming", "stream", s.stream.Name, "pages", sweep.Pages, "records", sweep.Records)
	return nil
}

// begin starts a sweep like the given one at the front of the list.
func (s *stage) begin(ctx context.Context, like checkpoint.Sweep) error {
	sweep := checkpoint.Sweep{Number: like.Number, Known: like.Known, Full: like.Full, Renewals: like.Renewals, Began: like.Began}
	if sweep.Number == 1 { // the second relies on what the first saw, so it is as old as that
		sweep.Began = time.Now().UTC()
	}
	progress := unfinishedRead(s.progress, "the list has not been read to its end")
	progress.Sweep, progress.HeldOf, progress.ReusableUntil = &sweep, 0, time.Time{}
	return s.saveProgress(ctx, progress)
}

// sweptPage is a page, and where the sweep stands once it is stored.
type sweptPage struct {
	ody.Page
	sweep checkpoint.Sweep
}

// readToEnd asks for each page while the ones before it are being stored.
func (s *stage) readToEnd(ctx context.Context, sweep checkpoint.Sweep) error {
	size := func(p sweptPage) int { return len(p.Body) }
	read := func(ctx context.Context, emit func(sweptPage)) error {
		for trail := newTrail(); sweep.Reread == 0 && !mayWiden(sweep); {
			page, err := s.nextPage(ctx, &sweep, trail)
			if err != nil {
				return err
			}
			advance(&sweep, page)
			s.report(sweep.Records, sweep.Known)
			emit(sweptPage{page, sweep})
		}
		return nil
	}
	return pipeline(ctx, size, read, func(batch []sweptPage) error { return s.storePages(ctx, batch...) })
}

// advance moves a sweep past a page on its way to the end of the list.
func advance(sweep *checkpoint.Sweep, page ody.Page) {
	if page.Next == "" {
		sweep.Reread = 1
		sweep.Ended = sweep.Cursor == "" // nothing can move within one reply
	}
	sweep.Cursor = page.Next
	sweep.Pages++
	sweep.Records += len(page.Records)
}

// reread goes from the front until a page brings nothing. That catches records
// which jumped there, behind the cursor, during the sweep or the last reread.
func (s *stage) reread(ctx context.Context, sweep checkpoint.Sweep) error {
	for trail, number := newTrail(), sweep.Reread; sweep.Reread == number; {
		page, err := s.nextPage(ctx, &sweep, trail)
		if err != nil {
			return err
		}
		changed, err := s.bringsChange(page)
		if err != nil {
			return err
		}
		sweep.Cursor, sweep.Changed = page.Next, sweep.Changed || changed
		sweep.Pages++
		if page.Next == "" || !changed && len(page.Records) > 0 {
			sweep.Ended = !sweep.Changed || number >= maxRereads
			sweep.Reread, sweep.Cursor, sweep.Changed = number+1, "", false
		}
		if err := s.storePages(ctx, sweptPage{page, sweep}); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) bringsChange(page ody.Page) (bool, error) {
	for _, r := range s.withoutErased(recordsOf(s.mirror, page)) {
		if held, err := s.mirror.Holds(r); err != nil || !held {
			return true, err
		}
	}
	return false, nil
}

// nextPage reads the page at the sweep's cursor.
func (s *stage) nextPage(ctx context.Context, sweep *checkpoint.Sweep, trail *trail) (ody.Page, error) {
	page, err := s.page(ctx, ody.Query{Cursor: sweep.Cursor, Status: sweep.Status})
	if sweep.Cursor != "" && api.StatusOf(err) == http.StatusBadRequest {
		return page, fmt.Errorf("%w, also after restarting the list: %w: run again, and report it to Ody if it lasts", errStaleCursor, err)
	}
	if err != nil {
		return page, err
	}
	if s.stream.Name == record.Conversations {
		s.noteStatuses(sweep, page)
	}
	var ends string
	if count := len(page.Records); count > 0 {
		ends = page.Records[0].ID + "\n" + page.Records[count-1].ID
	}
	_, err = trail.follow(sweep.Cursor, page.Next, ends)
	return page, err
}

func (s *stage) storePages(ctx context.Context, batch ...sweptPage) error {
	pages := make([]ody.Page, len(batch))
	for i := range batch {
		pages[i] = batch[i].Page
	}
	progress, sweep := s.progress, batch[len(batch)-1].sweep
	progress.Sweep = &sweep
	return s.store(ctx, checkpoint.Commit{Records: recordsOf(s.mirror, pages...), Progress: &progress})
}
