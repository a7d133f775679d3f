package api

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Do sends r until it succeeds or must be given up. Its attempts' request ids
// differ only in a last number, so that support can trace a retry.
func (c *Client) Do(ctx context.Context, r Request) (*Reply, error) {
	began, trace := time.Now(), strings.ToLower(rand.Text()[:16])
	budget := retryBudget{retries: c.Retries, patience: c.throttle.patience}
	for attempt := 1; ; attempt++ {
		ticket, err := c.admit(ctx, &r, began)
		if err != nil {
			return nil, err
		}
		c.requests.Add(1)
		if attempt > 1 {
			c.retries.Add(1)
		}
		reply, err := c.attempt(ctx, &r, ticket, fmt.Sprintf("odysync-%s-%d", trace, attempt))
		if r.After != nil {
			r.After(reply.Status, err)
		}
		if err == nil {
			return reply, nil
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok || !failure.retried {
			return nil, err
		}
		if err := budget.spend(failure, attempt); err != nil {
			return nil, err
		}
		if failure.Status == http.StatusTooManyRequests {
			continue // the throttle has paused
		}
		delay := backoff(budget.failures - 1)
		c.Log.Info("retrying", "in", delay.Round(time.Millisecond), "cause", failure.Cause())
		if err := Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// admit waits until both the throttle and the caller allow an attempt.
func (c *Client) admit(ctx context.Context, r *Request, began time.Time) (ticket, error) {
	turn, err := c.throttle.acquire(ctx, r.Background, began)
	if err != nil || r.Before == nil {
		return turn, err
	}
	if err = r.Before(); err != nil {
		c.throttle.learn(turn, &Reply{})
		c.throttle.release(turn)
	}
	return turn, err
}

// retryBudget decides when one request has been tried enough.
type retryBudget struct {
	retries  int
	patience time.Duration

	failures int
	// The throttle cannot tell this: it takes answers on other routes for progress.
	refusedSince time.Time
}

// spend counts a failure that may be retried, and returns an error if it was one too many.
func (b *retryBudget) spend(failure *Error, attempt int) error {
	if failure.Status != http.StatusTooManyRequests {
		b.failures++
		if b.failures > b.retries {
			return fmt.Errorf("gave up after attempt %d: %w", attempt, failure)
		}
		return nil
	}
	if b.refusedSince.IsZero() {
		b.refusedSince = time.Now()
	}
	if time.Since(b.refusedSince) > b.patience {
		return fmt.Errorf("gave up after an hour: %w", failure)
	}
	return nil
}

func (v Vendor) retries(r *Request, status int) bool {
	isRead := r.Method == "" || r.Method == http.MethodGet
	return slices.Contains(v.Retried, status) || isRead && slices.Contains(v.RetriedOnReads, status)
}
