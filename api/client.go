// Package api owns the one retry loop and the one throttle that every request
// passes through. Its subpackages know the vendors' routes and envelopes.
//
// Its rule: an attempt has succeeded only when the whole body has arrived and
// the caller has accepted it.
package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// Config is what a user can set about a client.
type Config struct {
	Origin      string
	Key         string
	Concurrency int           // the most requests in flight
	Reserve     int           // percent of the rate limit left to others
	Timeout     time.Duration // for one attempt, body included
	Retries     int           // for one request; waiting out a 429 is not counted
	UserAgent   string
	Transport   http.RoundTripper // nil for the network
	Log         *slog.Logger      // nil for none
}

// Vendor is what differs between the APIs.
type Vendor struct {
	Name    string
	Retried []int // statuses, besides 429
	// Describe fills in e's code, message, request id and remedy from an error reply.
	Describe func(e *Error, body []byte)
}

// Request is one logical request, which may take several attempts.
type Request struct {
	Method     string // GET if empty
	Path       string // escaped already
	Query      url.Values
	Header     http.Header
	Body       []byte   // JSON
	Background bool     // yields the rate limit to other requests
	Secrets    []string // kept out of error messages, as the key is
	// Grace lets an attempt in flight go on for a moment after cancellation, to learn its outcome.
	Grace time.Duration

	// Before runs when the throttle has admitted an attempt. Its error ends the request.
	Before func() error
	// Accept checks a 2xx reply. Its error makes the reply malformed, which is
	// retried unless the error wraps ErrOversized.
	Accept func(*Reply) error
	// After learns of each attempt: its status, or 0 if no reply came, and its error.
	After func(status int, err error)
}

// Client sends requests for one key. It is safe for concurrent use.
type Client struct {
	Config
	vendor            Vendor
	throttle          *throttle
	requests, retries atomic.Int64
}

// New returns a client for one vendor and key.
func New(vendor Vendor, config Config) *Client {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.Transport == nil {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConns, transport.MaxIdleConnsPerHost = config.Concurrency, config.Concurrency
		config.Transport = transport
	}
	return &Client{Config: config, vendor: vendor, throttle: newThrottle(config.Concurrency, config.Reserve, config.Log)}
}

// Account identifies the key and origin without revealing the key.
func (c *Client) Account() string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(c.Origin+"\n"+c.Key)))
}

// Stats is what a client has done so far, and where its throttle stands.
type Stats struct {
	Requests int64         // attempts
	Retries  int64         // attempts that were not a request's first
	Waited   time.Duration // with every request held back by the rate limit
	ResumeAt time.Time     // the end of such a wait; in the past when there is none
	Quota    *Quota        // from the last reply that had quota headers
}

// Stats may be called at any time.
func (c *Client) Stats() Stats {
	stats := c.throttle.stats()
	stats.Requests, stats.Retries = c.requests.Load(), c.retries.Load()
	return stats
}

// Do sends r until it succeeds or must be given up. Its attempts' request ids
// differ only in a last number, so that support can trace a retry.
func (c *Client) Do(ctx context.Context, r Request) (*Reply, error) {
	began, trace := time.Now(), strings.ToLower(rand.Text()[:16])
	var refusedSince time.Time // other routes may go on answering, which the throttle takes for progress
	for attempt, failures := 1, 0; ; attempt++ {
		ticket, err := c.throttle.acquire(ctx, r.Background, began)
		if err != nil {
			return nil, err
		}
		if r.Before != nil {
			if err := r.Before(); err != nil {
				c.throttle.release(ticket, nil)
				return nil, err
			}
		}
		c.requests.Add(1)
		if attempt > 1 {
			c.retries.Add(1)
		}
		reply, err := c.attempt(ctx, &r, ticket, fmt.Sprintf("odysync-%s-%d", trace, attempt))
		if r.After != nil {
			r.After(reply.Status, err)
		}
		var failure *Error
		switch {
		case err == nil:
			return reply, nil
		case !errors.As(err, &failure) || !failure.retried:
			return nil, err
		case failure.Status == http.StatusTooManyRequests:
			if refusedSince = cmp.Or(refusedSince, time.Now()); time.Since(refusedSince) > patience {
				return nil, fmt.Errorf("gave up after an hour: %w", err)
			}
			continue // the throttle has paused
		case failures == c.Retries:
			return nil, fmt.Errorf("gave up after attempt %d: %w", attempt, err)
		}
		delay := backoff(failures)
		failures++
		c.Log.Info("retrying", "in", delay.Round(time.Millisecond), "cause", failure.Cause())
		if err := Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}
