package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"odysync/api"
	"odysync/checkpoint/ledger"
	"odysync/internal/breaker"
)

// How many rows, one after another, show that the trouble is not theirs. The rest
// are then left pending: one bad row stops nothing, and a dead API leaves few unknown.
const (
	outage         = 3  // spent their retries
	replaysInARow  = 3  // had been submitted from somewhere else
	refusalsInARow = 10 // met a status that may concern one row or all
)

// Run submits the plan's rows, then collects their results if they have any.
// What became of each row is in the ledger, not in the error.
func (p *Plan) Run(ctx context.Context) error {
	tally, err := p.Tally(ctx)
	if err == nil {
		err = p.rows.Admit(ctx, p.terms.client.Account())
	}
	if err != nil {
		return err
	}
	if tally.ToSubmit > 0 {
		defer p.noteList(ctx)()
	}
	err = p.submitAll(ctx, tally.ToSubmit)
	// Checks that are paid for have results, whatever Toden answered to new ones, so long as it takes the key.
	status := api.StatusOf(err)
	if err == nil || status != 0 && status != http.StatusUnauthorized {
		return errors.Join(err, p.Kind.collect(ctx, p))
	}
	return err
}

// noteList notes the list before any of it goes. The function that it returns takes that back if none did.
func (p *Plan) noteList(ctx context.Context) (atEnd func()) {
	remove, err := p.Notes.add(p.note())
	if err != nil {
		p.Log.Info("cannot note which state this list goes out with, so a run from another folder will not be stopped", "cause", err)
	}
	return func() {
		if tally, err := p.Tally(ctx); err == nil && tally.Tried == tally.KeysTaken {
			remove()
		}
	}
}

// run is the submitting of one plan.
type run struct {
	*Plan
	journal *journal
	pace    *pace
	spacing *spacing
	began   time.Time
	stop    context.CancelCauseFunc

	outage, replays, refusals *breaker.Breaker

	mu       sync.Mutex
	finished map[int]bool // has each row that this run is done with, and says whether later runs are
	reopens  time.Time    // when the first row that waits for its hours may go
	failure  error        // of the first row that spent its retries
}

func (p *Plan) submitAll(parent context.Context, total int) error {
	spacing, err := p.newSpacing(parent)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	r := &run{
		Plan: p, journal: p.openJournal(parent), pace: p.newPace("submitting", total), spacing: spacing, began: time.Now(), stop: stop,
		outage: breaker.New(outage), replays: breaker.New(replaysInARow), refusals: breaker.New(refusalsInARow), finished: map[int]bool{},
	}
	for r.pass(ctx); ctx.Err() == nil && !r.reopens.IsZero(); r.pass(ctx) {
		when := r.reopens.Local().Format(FinishLayout)
		p.Log.Info(fmt.Sprintf("outside --hours: %s must wait, the first until %s", Count(total-len(r.finished), "row"), when))
		if err := sleepUntil(ctx, r.reopens, "--hours lets the next row go only at "+when); err != nil {
			stop(err)
		}
	}
	err = cmp.Or(context.Cause(ctx), r.failure)
	p.sentBefore = errors.Is(err, ErrSentBefore)
	if unwritten := r.journal.close(); !errors.Is(err, unwritten) {
		return errors.Join(err, unwritten)
	}
	return err
}

// pass goes through the list once, and submits the rows whose hours have come.
func (r *run) pass(ctx context.Context) {
	r.reopens = time.Time{}
	lanes := newLanes()
	var workers errgroup.Group
	workers.SetLimit(r.terms.client.Concurrency)
	for row, err := range r.toSubmit(ctx, r.rows.Rows) {
		if err != nil {
			r.stop(err)
		}
		if ctx.Err() != nil {
			break
		}
		r.mu.Lock()
		finished, tried := r.finished[row.Row]
		r.mu.Unlock()
		switch {
		case finished:
		case tried, r.mustWait(row):
			lanes.stall(row.Lane)
		case lanes.take(row):
			workers.Go(func() error {
				for more := true; more; {
					row, more = lanes.next(row.Lane, r.submit(ctx, row))
				}
				return nil
			})
		}
	}
	_ = workers.Wait() // they report through stop
}

// mustWait reports whether a row is outside its hours, and if so sees to a later pass.
func (r *run) mustWait(row ledger.PlannedRow) bool {
	now := time.Now()
	opens := r.Hours.next(row.Lane, now)
	if !opens.After(now) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reopens.IsZero() || opens.Before(r.reopens) {
		r.reopens = opens
	}
	return true
}

// conclude ends this run's work on a row.
func (r *run) conclude(row ledger.PlannedRow, entry ledger.Submission, finished bool) {
	r.journal.add(entry)
	r.pace.advance()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished[row.Row] = finished
}

// noteFailure takes a row's failure to get any answer.
func (r *run) noteFailure(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = cmp.Or(r.failure, err)
	if r.outage.Failure() {
		r.stop(err)
	}
}
