package submit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"

	"golang.org/x/sync/errgroup"

	"odysync/api"
	"odysync/checkpoint/ledger"
	"odysync/internal/breaker"
)

const (
	// outage is how many rows in a row must spend their retries before the rest
	// are left pending. One bad row stops nothing; a dead API leaves few unknown.
	outage = 3
	// backlog bounds the rows that wait in memory for their lane.
	backlog = 4096
)

// Run submits the plan's rows, then collects results if they are checks. What
// became of each row is in the ledger, not in the error.
func (p *Plan) Run(ctx context.Context) error {
	tally, err := p.Tally(ctx)
	if err == nil {
		err = p.rows.Admit(ctx, p.terms.client.Account())
	}
	if err == nil {
		err = p.submitAll(ctx, tally.ToSubmit)
	}
	// Checks that are paid for have results, whatever Toden answered to new ones, so long as it takes the key.
	status := api.StatusOf(err)
	if err == nil || status != 0 && status != http.StatusUnauthorized {
		return errors.Join(err, p.Kind.collect(ctx, p))
	}
	return err
}

// run is the submitting of one plan.
type run struct {
	*Plan
	journal *journal
	pace    *pace
	stop    context.CancelCauseFunc
	outage  *breaker.Breaker

	mu      sync.Mutex
	lanes   map[string][]ledger.PlannedRow // rows that wait behind one at work
	stalled map[string]bool                // lanes whose last row is still to be retried
	waiting chan struct{}                  // a token for each row in lanes
	failure error                          // of the last row that spent its retries
}

func (p *Plan) submitAll(parent context.Context, total int) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	r := &run{
		Plan: p, journal: p.openJournal(parent), pace: p.newPace("submitting", total), stop: stop, outage: breaker.New(outage),
		lanes: map[string][]ledger.PlannedRow{}, stalled: map[string]bool{}, waiting: make(chan struct{}, backlog),
	}
	var workers errgroup.Group
	workers.SetLimit(p.terms.client.Concurrency)
	for row, err := range p.ToSubmit(ctx) {
		if err != nil {
			stop(err)
		}
		if ctx.Err() != nil {
			break
		}
		if r.takeLane(row) {
			workers.Go(func() error {
				for more := true; more; {
					row, more = r.nextInLane(row.Lane, r.submit(ctx, row))
				}
				return nil
			})
		}
	}
	_ = workers.Wait() // they report through stop
	err := cmp.Or(context.Cause(ctx), r.failure)
	if unwritten := r.journal.close(); !errors.Is(err, unwritten) {
		return errors.Join(err, unwritten)
	}
	return err
}

// takeLane reports whether the row may start now. Otherwise it follows its
// lane's last row or, if that one stalled, stays pending.
func (r *run) takeLane(row ledger.PlannedRow) bool {
	if row.Lane == "" {
		return true
	}
	r.waiting <- struct{}{}
	r.mu.Lock()
	defer r.mu.Unlock()
	if queue, busy := r.lanes[row.Lane]; busy {
		r.lanes[row.Lane] = append(queue, row)
		return false
	}
	<-r.waiting
	if !r.stalled[row.Lane] {
		r.lanes[row.Lane] = nil
	}
	return !r.stalled[row.Lane]
}

// nextInLane passes a lane on. If its row will be retried by a later run, the
// rows behind it wait for that run, or they would overtake it.
func (r *run) nextInLane(lane string, finished bool) (row ledger.PlannedRow, more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	queue := r.lanes[lane]
	if finished && len(queue) > 0 {
		r.lanes[lane] = queue[1:]
		<-r.waiting
		return queue[0], true
	}
	for range queue {
		<-r.waiting
	}
	delete(r.lanes, lane)
	if !finished {
		r.stalled[lane] = true
	}
	return row, false
}

// noteFailure takes a row's failure to get any answer.
func (r *run) noteFailure(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = err
	if r.outage.Failure() {
		r.stop(err)
	}
}
