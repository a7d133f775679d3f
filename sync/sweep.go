package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

const (
	maxRereads  = 3 // a field such as a signed URL may change on every read
	maxRestarts = 3 // in one run, after stale cursors
	reusableFor = time.Hour
	oldSweep    = 12 * time.Hour

	// Deletes are held if they would take over half of a stream of this many records or more.
	guardedFrom = 20
)

var errStaleCursor = errors.New("the cursor has gone stale")

// sweepList brings a paged list up to date. A sweep reads to the end, rereads
// the front until it is still, and then settles what it missed.
func (s *stage) sweepList(ctx context.Context) error {
	if s.progress.Sweep == nil && !s.Full && time.Now().Before(s.progress.ReusableUntil) {
		s.Log.Info("the interrupted run had finished this list", "stream", s.name)
		s.finishList()
		return nil
	}
	err := s.beginOrResume(ctx)
	for restarts := 0; err == nil && s.progress.Sweep != nil; {
		switch sweep := s.progress.Sweep; {
		case sweep.Ended:
			err = s.settle(ctx)
		case sweep.Reread > 0:
			err = s.reread(ctx)
		default:
			err = s.readToEnd(ctx)
		}
		// Neither kind of cursor is worth resuming from.
		if stale := errors.Is(err, errStaleCursor); stale && restarts < maxRestarts {
			restarts++
			s.Log.Warn("the cursor has gone stale; restarting the list", "stream", s.name, "restart", restarts)
			err = s.begin(ctx, *s.progress.Sweep)
		} else if stale || errors.Is(err, errEndless) {
			err = errors.Join(err, s.begin(ctx, *s.progress.Sweep))
		}
	}
	if err == nil {
		s.finishList()
	}
	return err
}

func (s *stage) finishList() {
	s.report(s.mirror.Len(), s.mirror.Len())
	s.finished = true
}

func (s *stage) beginOrResume(ctx context.Context) error {
	sweep := s.progress.Sweep
	switch {
	case sweep == nil:
		return s.begin(ctx, checkpoint.Sweep{Number: 1, Known: cmp.Or(s.progress.HeldOf, s.mirror.Len()), Full: s.Full})
	case s.Full && (!sweep.Full || time.Since(sweep.Began) > oldSweep):
		return s.begin(ctx, checkpoint.Sweep{Number: 1, Known: sweep.Known, Full: true})
	case sweep.Pages == 0:
		return s.begin(ctx, *sweep)
	}
	s.Log.Info("resuming", "stream", s.name, "pages", sweep.Pages, "records", sweep.Records)
	return nil
}

// begin starts a sweep like the given one at the front of the list.
func (s *stage) begin(ctx context.Context, like checkpoint.Sweep) error {
	sweep := checkpoint.Sweep{Number: like.Number, Known: like.Known, Full: like.Full, Renewed: like.Renewed, Began: like.Began}
	if sweep.Number == 1 { // the second relies on what the first saw, so it is as old as that
		sweep.Began = time.Now().UTC()
	}
	s.progress = checkpoint.Progress{
		Coverage: checkpoint.Partial, Reason: "the list has not been read to its end", AsOf: s.progress.AsOf, MendedAt: s.progress.MendedAt, Sweep: &sweep,
	}
	return s.state.SaveProgress(ctx, s.name, s.progress)
}

// sweptPage is a page, and where the sweep stands once it is stored.
type sweptPage struct {
	ody.Page
	sweep checkpoint.Sweep
}

func (p sweptPage) size() int { return len(p.Body) }

// readToEnd asks for each page while the ones before it are being stored.
func (s *stage) readToEnd(ctx context.Context) error {
	sweep := *s.progress.Sweep
	return pipeline(ctx, func(ctx context.Context, emit func(sweptPage)) error {
		for trail := (trail{}); sweep.Reread == 0 && !sweep.Ended; {
			page, err := s.nextPage(ctx, &sweep, &trail)
			if err != nil {
				return err
			}
			sweep.Records += len(page.Records)
			s.report(sweep.Records, sweep.Known)
			if page.Next == "" {
				sweep.Reread = 1
				sweep.Ended = sweep.Pages == 1 // nothing can move within one reply
			}
			emit(sweptPage{page, sweep})
		}
		return nil
	}, func(batch []sweptPage) error { return s.storePages(ctx, batch...) })
}

// reread goes from the front until a page brings nothing. That catches records
// which jumped there, behind the cursor, during the sweep or the last reread.
func (s *stage) reread(ctx context.Context) error {
	sweep := *s.progress.Sweep
	for trail, number := (trail{}), sweep.Reread; sweep.Reread == number && !sweep.Ended; {
		page, err := s.nextPage(ctx, &sweep, &trail)
		if err != nil {
			return err
		}
		news := slices.ContainsFunc(recordsOf(page), func(r record.Record) bool { held, _ := s.mirror.Holds(r); return !held })
		sweep.Stirred = sweep.Stirred || news
		if page.Next == "" || !news && len(page.Records) > 0 {
			sweep.Ended = !sweep.Stirred || number == maxRereads
			sweep.Reread, sweep.Cursor, sweep.Stirred = number+1, "", false
		}
		if err := s.storePages(ctx, sweptPage{page, sweep}); err != nil {
			return err
		}
	}
	return nil
}

// nextPage reads the page at the sweep's cursor and moves the cursor on.
func (s *stage) nextPage(ctx context.Context, sweep *checkpoint.Sweep, trail *trail) (ody.Page, error) {
	asked := time.Now()
	page, err := s.page(ctx, ody.Query{Cursor: sweep.Cursor})
	if sweep.Cursor != "" && api.StatusOf(err) == http.StatusBadRequest {
		return page, fmt.Errorf("%w, also after restarting the list: %w", errStaleCursor, err)
	}
	if err == nil {
		err = trail.follow(sweep.Cursor, page)
	}
	sweep.Cursor = page.Next
	sweep.Pages++
	sweep.Took += time.Since(asked)
	return page, err
}

func (s *stage) storePages(ctx context.Context, batch ...sweptPage) error {
	pages := make([]ody.Page, len(batch))
	for i := range batch {
		pages[i] = batch[i].Page
	}
	s.progress.Sweep = &batch[len(batch)-1].sweep
	return s.store(ctx, checkpoint.Commit{Records: recordsOf(pages...), Progress: &s.progress})
}

// settle decides what follows a whole sweep. A record is deleted only when two in a row miss it.
func (s *stage) settle(ctx context.Context) error {
	sweep := *s.progress.Sweep
	if time.Since(sweep.Began) > oldSweep && (!sweep.Renewed || fitsThisRun(ctx, 2*sweep.Took)) {
		s.Log.Info("the sweep began over 12 hours ago; sweeping again", "stream", s.name)
		sweep.Number, sweep.Renewed = 1, true
		return s.begin(ctx, sweep)
	}
	seen, err := s.mirror.Seen(ctx)
	if err != nil {
		return err
	}
	missed, err := seen.Missed()
	// New records must not dilute the guard, unless they are all there is: a first sweep may span two nights.
	size := sweep.Known
	if size < guardedFrom {
		size = s.mirror.Len()
	}
	var doubt string
	switch {
	case err != nil:
		return err
	case len(missed) > 0 && sweep.Number == 1:
		s.Log.Info("sweeping again to confirm deletes", "stream", s.name, "missing", len(missed))
		sweep.Number = 2
		return s.begin(ctx, sweep)
	case size >= guardedFrom && len(missed)*2 > size && !s.AllowDeletes:
		s.held, s.progress.HeldOf = true, size
		doubt = fmt.Sprintf("Ody no longer lists %d of %d records; they are kept until a run with --allow-deletes", len(missed), size)
	default:
		if err := s.store(ctx, checkpoint.Commit{Delete: missed}); err != nil {
			return err
		}
		s.progress.ReusableUntil = time.Now().Add(reusableFor).UTC()
	}
	s.progress.Sweep = nil
	return s.cover(ctx, sweep.Began, doubt, checkpoint.Commit{})
}

// fitsThisRun tells a sweep that was merely interrupted from one that takes
// several nights, and would never end if it were renewed each time.
func fitsThisRun(ctx context.Context, work time.Duration) bool {
	deadline, bounded := ctx.Deadline()
	return work < time.Hour && (!bounded || work < time.Until(deadline))
}
