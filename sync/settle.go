package sync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"odysync/checkpoint"
	"odysync/record"
)

const (
	// A sweep that began longer ago is followed by a fresh one, but not for ever.
	oldSweep    = 12 * time.Hour
	maxRenewals = 2

	// Deletes are held if they would take over half of a stream of guardedFrom
	// records or more, at once or within guardedFor.
	guardedFrom = 20
	guardedFor  = 7 * 24 * time.Hour

	deletesPerCommit = 4096
)

// settle decides what follows a whole sweep. A record is deleted only when two
// in a row miss it, and a conversation only when Ody then answers 404 for it.
func (s *stage) settle(ctx context.Context, sweep checkpoint.Sweep) error {
	age := time.Since(sweep.Began)
	old := age > oldSweep || age < 0
	if old && sweep.Renewals < maxRenewals && !s.progress.SpansRuns {
		s.Log.Info("reading the list again, since this reading began over 12 hours ago", "stream", s.stream.Name)
		sweep.Number, sweep.Renewals = 1, sweep.Renewals+1
		return s.begin(ctx, sweep)
	}
	foundUnlisted, mentionsDoubt, err := s.askForMentioned(ctx, sweep)
	if err != nil {
		return err
	}
	missed, err := s.missed(ctx, sweep)
	if err != nil {
		return err
	}
	// A conversation that was found by id may only be newer than the sweep.
	if (len(missed) > 0 || foundUnlisted) && sweep.Number == 1 {
		s.Log.Info("reading the list again, to be sure of what it lacks", "stream", s.stream.Name, "missing", len(missed))
		sweep.Number = 2
		return s.begin(ctx, sweep)
	}
	gone, missedDoubt, err := s.confirmGone(ctx, missed)
	if err != nil {
		return err
	}
	progress := finishedRead(s.progress, sweep.Began, cmp.Or(sweep.Doubt, missedDoubt, mentionsDoubt))
	progress.Sweep, progress.SpansRuns, progress.HidesStatus = nil, progress.SpansRuns && old, sweep.HidesStatus
	progress.ReusableUntil = time.Now().Add(reusableFor).UTC()
	return s.deleteUnlessHeld(ctx, gone, sweep.Known, progress)
}

// missed lists the records whose absence from the sweep may mean that they were deleted.
func (s *stage) missed(ctx context.Context, sweep checkpoint.Sweep) ([]string, error) {
	if !s.stream.AbsenceDeletes || sweep.Doubt != "" {
		return nil, nil
	}
	seen, err := s.mirror.Seen(ctx)
	if err != nil {
		return nil, err
	}
	missed, err := seen.Missed()
	if err != nil || s.stream.Name != record.Conversations {
		return missed, err
	}
	return s.withoutKnownHidden(ctx, missed)
}

// confirmGone returns those of the missed records that are to be deleted.
func (s *stage) confirmGone(ctx context.Context, missed []string) (gone []string, doubt string, err error) {
	if s.stream.Name != record.Conversations {
		return missed, "", nil
	}
	if gone, doubt, err = s.askForUnlisted(ctx, missed); err != nil {
		return nil, "", err
	}
	// If their deletes are held, the next sweep must not rely on these 404s.
	return gone, doubt, s.state.RemoveUnlisted(ctx, gone)
}

// noteLongSweep stops the renewals once one of them has not fitted into a run's budget.
func (s *stage) noteLongSweep(ctx context.Context, stoppedBy error) error {
	progress := s.progress
	if !outOfBudget(stoppedBy) || progress.Sweep == nil || progress.Sweep.Renewals == 0 {
		return nil
	}
	progress.SpansRuns = true
	return s.saveProgress(ctx, progress)
}

// deleteUnlessHeld deletes records from a stream that had known records before
// its sweep, unless that looks like a fault at Ody. Either way it saves progress.
func (s *stage) deleteUnlessHeld(ctx context.Context, ids []string, known int, progress checkpoint.Progress) error {
	if len(ids) == 0 {
		return s.saveProgress(ctx, progress)
	}
	// New records must not dilute the guard, unless they are all there is: a first sweep may span two nights.
	if known < guardedFrom {
		known = s.mirror.Len()
	}
	progress.Sizes = withSize(progress.Sizes, known, time.Now().UTC())
	largest, left := progress.Sizes[0].Records, s.mirror.Len()-len(ids)

	var hold string
	switch {
	case s.AllowDeletes:
		progress.Sizes = nil
	case known >= guardedFrom && 2*len(ids) > known:
		hold = fmt.Sprintf("Ody no longer lists %d of %d records", len(ids), known)
	case largest >= guardedFrom && 2*left < largest:
		hold = fmt.Sprintf("Ody no longer lists %d records, which would leave %d of the %d that it had within a week", len(ids), left, largest)
		progress.Sizes = []checkpoint.Size{{At: time.Now().UTC(), Records: largest}} // waiting must not lift the hold
	}
	if hold != "" {
		progress = unfinishedRead(progress, hold+"; they are kept: if they were really deleted, run once with --allow-deletes")
		progress.HeldOf, progress.ReusableUntil = known, time.Time{}
		err := s.saveProgress(ctx, progress)
		s.held = err == nil
		return err
	}
	// After a crash between two of these, the sweep is settled again and finds the rest.
	for some := range slices.Chunk(ids, deletesPerCommit) {
		if err := s.store(ctx, checkpoint.Commit{Delete: some}); err != nil {
			return err
		}
	}
	return s.saveProgress(ctx, progress)
}

// withSize adds a stream's present size to those of the last week. It keeps only
// sizes that may yet be the week's largest, so the first is the largest now.
func withSize(sizes []checkpoint.Size, records int, now time.Time) (kept []checkpoint.Size) {
	for _, size := range sizes {
		if size.At.After(now) { // the clock ran ahead
			size.At = now
		}
		if now.Sub(size.At) <= guardedFor && size.Records > records {
			kept = append(kept, size)
		}
	}
	return append(kept, checkpoint.Size{At: now, Records: records})
}
