package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"odysync/api"
	"odysync/checkpoint/ledger"
)

// grace lets attempts in flight learn their outcome after the run has been stopped.
const grace = 3 * time.Second

var (
	errTooOld       = errors.New("the vendor may have forgotten the key")
	errOutsideHours = errors.New("the recipient's hours have ended")
)

func (p *Plan) tooOldToRetry(entry ledger.Submission) bool {
	return time.Since(time.UnixMilli(entry.FirstAt)) > p.terms.retryFor
}

// resendsOnceTried counts the new key that a row gets if its old one would only be replayed again.
func resendsOnceTried(row ledger.PlannedRow) int {
	if row.Verdict == ledger.Resend && row.Doubt == ledger.KeyTaken {
		return row.Resends + 1
	}
	return row.Resends
}

// attempts keeps one row's entry in the ledger true through its attempts.
type attempts struct {
	*run
	row       ledger.PlannedRow // as it was before this run
	entry     ledger.Submission // what holds while no attempt is in flight
	intent    ledger.Submission // what holds while one is
	resends   int
	resending bool // the user has chosen to start an unknown row afresh
	firstUse  bool // no earlier attempt of ours can have used this key

	// An attempt that asked for a connection and got none has not left.
	asked, connected atomic.Bool
}

// submit takes one row as far as it can go, and reports whether later runs will leave it be.
func (r *run) submit(ctx context.Context, row ledger.PlannedRow) (finished bool) {
	a := &attempts{run: r, row: row, entry: row.Submission, resends: resendsOnceTried(row)}
	a.resending = row.Verdict == ledger.Resend && (row.Doubt == ledger.KeyTaken || row.FirstAt < r.began.UnixMilli()) // not again in a later pass
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { a.asked.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { a.connected.Store(true) },
	})
	before := func() error { return a.before(ctx) }
	answer, err := r.Kind.submit(ctx, row, api.Request{Body: row.Body, Grace: grace, Before: before, After: a.after})
	failure, answered := errors.AsType[*api.Error](err)
	switch {
	case err == nil:
		a.accept(answer)
		finished = true
	case errors.Is(err, errOutsideHours):
		// A later pass reads the entry back, so it must be on disk.
		if err := r.journal.Commit(a.entry); err != nil {
			r.stop(err)
		}
		return false
	case errors.Is(err, errTooOld):
		finished = true
	case !answered, errors.Is(err, context.Cause(ctx)): // a signal, the time limit, the ledger or another row's failure
		r.stop(err)
		return false
	default:
		finished = a.fail(failure, err)
	}
	r.conclude(row, a.entry, finished)
	return finished
}

// before runs once the throttle has admitted an attempt, so that rows which
// merely wait their turn stay pending.
func (a *attempts) before(ctx context.Context) error {
	err := a.spacing.wait(ctx, func() error {
		if a.mustWait(a.row) {
			return errOutsideHours
		}
		return nil
	})
	if err != nil {
		return err
	}
	retrying := a.entry.Outcome == ledger.Unknown && !a.resending
	if retrying && a.tooOldToRetry(a.entry) {
		return errTooOld
	}
	a.firstUse = a.entry.Outcome != ledger.Unknown || a.entry.Resends != a.resends
	a.intent = a.entry
	a.intent.LastAt = time.Now().UnixMilli()
	if !retrying {
		a.intent.Outcome, a.intent.Doubt, a.intent.RequestID, a.intent.Detail = ledger.Unknown, "", "", ""
		a.intent.FirstAt, a.intent.Resends, a.intent.Account = a.intent.LastAt, a.resends, a.terms.client.Account()
	}
	a.connected.Store(false)
	return a.journal.Commit(a.intent)
}

// after takes the intent back if this attempt cannot have had an effect. That
// says nothing of an earlier one: a row that was unknown stays so.
func (a *attempts) after(status int, _ error) {
	if api.Declined(status) || status == 0 && a.asked.Load() && !a.connected.Load() {
		a.journal.add(a.entry)
		return
	}
	a.entry, a.resending = a.intent, false
}

func (a *attempts) accept(answer receipt) {
	a.outage.Success()
	a.entry.RequestID, a.entry.Detail = answer.requestID, answer.problem
	switch {
	case answer.foreign, answer.replayed && a.firstUse:
		a.entry.Doubt = ledger.KeyTaken
		if a.replays.Failure() && a.stopsAtReplays() {
			a.stop(a.errSentBefore())
		}
	case answer.problem != "":
		a.entry.Doubt = ledger.ErrorReply
		a.noteRefusal(fmt.Errorf("%w: %s", api.ErrRefused, answer.problem))
	default:
		a.replays.Success()
		a.refusals.Success()
		a.entry.Outcome, a.entry.Doubt = ledger.Done, ""
		a.entry.VendorID, a.entry.CheckResult = answer.vendorID, answer.result
	}
}

// noteRefusal counts only a row's first failure. Rows that fail in every run
// would otherwise stop each one, at the same place.
func (a *attempts) noteRefusal(err error) {
	if a.row.Outcome == ledger.Pending && a.refusals.Failure() {
		a.stop(fmt.Errorf("stopped after %d rows failed one after another: %w", refusalsInARow, err))
	}
}

func (a *attempts) fail(failure *api.Error, err error) (finished bool) {
	if a.entry.Outcome == ledger.Rejected {
		a.entry.Outcome = ledger.Pending // this failure takes the old one's place
	}
	a.entry.RequestID, a.entry.Detail = failure.RequestID, failure.Error()
	if failure.ThisRequestOnly && slices.Contains(a.terms.suspicious, failure.Status) {
		a.noteRefusal(err)
	}
	switch {
	case !api.Declined(failure.Status):
		a.entry.Detail = failure.Cause() // the remedy is the row's own: see explain
		if !failure.ThisRequestOnly {
			a.noteFailure(err)
		}
	case refusesAll(failure):
		a.stop(err)
	case a.entry.Outcome == ledger.Unknown:
		a.outage.Success()
		a.entry.Doubt = cmp.Or(a.entry.Doubt, ledger.RetryRefused)
	default:
		a.outage.Success()
		a.entry.Outcome = ledger.Rejected
		return true
	}
	return false
}

func refusesAll(failure *api.Error) bool {
	return errors.Is(failure, api.ErrRefused) && !failure.ThisRequestOnly
}
