package sync

import (
	"context"
	"slices"
	"time"

	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

const callsInterval = 3 * time.Minute

// readCalls reads the newest calls, and again and again for as long as other
// stages run. They pile up from run to run, and absence deletes none.
func (s *stage) readCalls(ctx context.Context) error {
	tick := time.NewTicker(callsInterval)
	defer tick.Stop()
	failure := s.readCallsOnce(ctx)
	s.goIdle()
	for _, other := range s.stages {
		for running := other != s; running; {
			select {
			case <-other.idle:
				running = false
			case <-tick.C:
				// A later read makes up for one that failed: it starts from what is on
				// disk, so it stores the same calls or finds the gap.
				err := s.open(ctx)
				if err == nil {
					err = s.readCallsOnce(ctx)
				}
				if !outOfBudget(err) {
					failure = err
				}
			}
		}
	}
	s.finished = failure == nil
	return failure
}

func (s *stage) readCallsOnce(ctx context.Context) error {
	began := time.Now()
	page, err := s.page(ctx, ody.Query{})
	if err != nil {
		return err
	}
	calls := recordsOf(s.mirror, page)
	s.report(len(calls), len(calls))
	var doubt string
	if len(calls) == 0 && s.mirror.Len() > 0 { // the next call will show whether there is a gap
		doubt = "Ody lists no calls now, though it did before"
	}
	progress := finishedRead(s.progress, began, doubt)
	return s.store(ctx, checkpoint.Commit{Records: calls, Hole: s.leavesGap(calls, page.Capped), Progress: &progress})
}

// leavesGap reports whether calls may have passed out of reach between the stored ones and these.
func (s *stage) leavesGap(calls []record.Record, capped bool) bool {
	isStored := func(call record.Record) bool {
		return s.mirror.Has(call.ID) || s.erasures.Removes(s.stream.Name, call.ID)
	}
	switch {
	case len(calls) == 0:
		return capped
	case capped:
		return !isStored(calls[len(calls)-1])
	}
	// A reply that looks whole cannot be, if it lacks every call that Ody listed before.
	return s.mirror.Len() > 0 && !slices.ContainsFunc(calls, isStored)
}
