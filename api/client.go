// Package api owns the one retry loop and the one throttle that every request
// passes through. Its subpackages know the vendors' routes and envelopes.
//
// Its rule: an attempt has succeeded only when the whole body has arrived and
// the caller has accepted it.
package api

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// patience is an hour, and a little for a quota whose window is that long.
const patience = time.Hour + time.Minute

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
	// RetriedOnReads are further statuses, for requests that change nothing.
	RetriedOnReads []int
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

	download *download // in place of Path, Query and Accept
}

// Client sends requests for one key. It is safe for concurrent use.
type Client struct {
	Config
	ownTransport      bool
	vendor            Vendor
	throttle          *throttle
	requests, retries atomic.Int64
}

// New returns a client for one vendor and key.
func New(vendor Vendor, config Config) *Client {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	c := &Client{Config: config, vendor: vendor, throttle: newThrottle(config)}
	if c.Transport == nil {
		c.Transport, c.ownTransport = newTransport(config), true
	}
	return c
}

func newTransport(config Config) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = config.Concurrency, config.Concurrency
	// A timeout ends only one stream of an HTTP/2 connection. Pings close a
	// connection that has gone silent, so that the retry takes a new one.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: config.Timeout / 2, PingTimeout: config.Timeout / 2}
	return transport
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
