package submit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"odysync/api"
	"odysync/api/toden"
	"odysync/checkpoint/ledger"
	"odysync/internal/breaker"
)

// Polls spend the same rate limit as submissions, so --wait asks less and less often.
const (
	firstPollGap   = 2 * time.Second
	longestPollGap = 5 * time.Minute
	pollsThatFail  = 3 // for one check, before this run leaves it
)

// ErrNoResult means that Toden will not say where a check stands.
var ErrNoResult = errors.New("Toden gives no result")

func resultOf(v toden.Verification) ledger.CheckResult {
	result := ledger.CheckResult{Status: v.Status, CheckStatus: v.CheckStatus, ReasonCode: v.ReasonCode, Attempt: v.Attempt}
	if !v.At.IsZero() {
		result.StatusAt = v.At.UnixMilli()
	}
	switch {
	case v.Ended():
		result.Stage = ledger.CheckEnded
	case !v.Running():
		result.Stage = ledger.CheckPaused
	}
	return result
}

// collector polls the file's checks that have not ended.
type collector struct {
	*Plan
	client *toden.Client
	outage *breaker.Breaker

	mu     sync.Mutex
	failed map[int][]error // by row: its polls that have failed since the last that did not
}

func (c *checks) collect(ctx context.Context, p *Plan) error {
	polls := &collector{Plan: p, client: c.client, outage: breaker.New(outage), failed: map[int][]error{}}
	return polls.run(ctx)
}

func (c *collector) run(ctx context.Context) error {
	_, err := c.round(ctx, ledger.DueChecks)
	for gap, polled := firstPollGap, 1; c.Wait && err == nil && polled > 0; gap = min(2*gap, longestPollGap) {
		var running int
		if running, err = c.rows.Count(ctx, ledger.RunningChecks); err != nil || running == 0 {
			break
		}
		if err = api.Sleep(ctx, gap); err == nil {
			polled, err = c.round(ctx, ledger.RunningChecks)
		}
	}
	if err != nil || len(c.failed) == 0 {
		return err
	}
	// Another run may mend some, and not others, so one of each kind is named.
	var passing, lasting []error
	for _, row := range slices.Sorted(maps.Keys(c.failed)) {
		fault := fmt.Errorf("row %d: %w", row, c.failed[row][len(c.failed[row])-1])
		if errors.Is(fault, api.ErrUnavailable) {
			passing = append(passing, fault)
		} else {
			lasting = append(lasting, fault)
		}
	}
	if len(passing) > 0 {
		err = fmt.Errorf("asking for the results of %s: %w", Count(len(passing), "check"), passing[0])
	}
	if len(lasting) > 0 {
		err = errors.Join(err, fmt.Errorf("%w for %s: %w", ErrNoResult, Count(len(lasting), "check"), lasting[0]))
	}
	return err
}

func (c *collector) round(ctx context.Context, chosen ledger.Selection) (polled int, err error) {
	total, err := c.rows.Count(ctx, chosen)
	if err != nil {
		return 0, err
	}
	pace := c.newPace("collecting", total)
	polls, ctx := errgroup.WithContext(ctx)
	polls.SetLimit(c.client.Concurrency)
	for row, err := range c.rows.Checks(ctx, chosen) {
		if err != nil || ctx.Err() != nil {
			polls.Go(func() error { return errors.Join(err, context.Cause(ctx)) })
			break
		}
		if c.worthPolling(row) {
			polled++
			polls.Go(func() error { return c.poll(ctx, row, pace) })
		}
	}
	return polled, polls.Wait()
}

func (c *collector) worthPolling(row ledger.PlannedRow) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.failed[row.Row]) < pollsThatFail
}

// poll fails only for what would meet every other check too.
func (c *collector) poll(ctx context.Context, row ledger.PlannedRow, pace *pace) error {
	v, err := c.client.Status(ctx, row.VendorID, checkOf(row))
	failure, answered := errors.AsType[*api.Error](err)
	if err != nil && (!answered || refusesAll(failure)) {
		return err
	}
	pace.advance()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil || failure.ThisRequestOnly || api.Declined(failure.Status) {
		c.outage.Success()
	} else if c.outage.Failure() {
		return err
	}
	if err != nil {
		c.failed[row.Row] = append(c.failed[row.Row], err)
		return nil
	}
	delete(c.failed, row.Row)
	return c.store.RecordPoll(ctx, row.Submission, resultOf(v))
}
