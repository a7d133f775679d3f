package api_test

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"odysync/api"
	"odysync/api/sandbox"
)

func TestAnUnannouncedLimitIsFound(t *testing.T) {
	const requests, latency = 1200, 50 * time.Millisecond
	cases := []struct {
		name     string
		limit    sandbox.RateLimit
		floor    time.Duration // the least time that the limit allows
		refusals int
	}{
		{"a bucket", sandbox.RateLimit{Kind: sandbox.TokenBucket, Requests: 40, Window: time.Second, Burst: 10}, 29750 * time.Millisecond, 60},
		{"a deep bucket", sandbox.RateLimit{Kind: sandbox.TokenBucket, Requests: 10, Window: time.Second, Burst: 100}, 110 * time.Second, 60},
		{"a fixed window", sandbox.RateLimit{Requests: 120, Window: 3 * time.Second}, 27 * time.Second, 60},
		{"a sliding window", sandbox.RateLimit{Kind: sandbox.SlidingWindow, Requests: 120, Window: 3 * time.Second}, 27 * time.Second, 60},
		{"five in flight", sandbox.RateLimit{InFlight: 5}, requests * latency / 5, 60},
		{"five a second", sandbox.RateLimit{Requests: 5, Window: time.Second}, 239 * time.Second, 60},
		{"five a second with no Retry-After", sandbox.RateLimit{Requests: 5, Window: time.Second, NoRetryAfter: true}, 239 * time.Second, 60},
		{"a window of a minute", sandbox.RateLimit{Requests: 100, Window: time.Minute}, 11 * time.Minute, 60},
		{"a minute with no Retry-After", sandbox.RateLimit{Requests: 100, Window: time.Minute, NoRetryAfter: true}, 11 * time.Minute, 180},
		{"a bucket by the minute", sandbox.RateLimit{Kind: sandbox.TokenBucket, Requests: 60, Window: time.Minute}, 19 * time.Minute, 120},
		{"a window of an hour", sandbox.RateLimit{Requests: 300, Window: time.Hour}, 3 * time.Hour, 60},
	}
	for _, c := range cases {
		inVirtualTime(t, c.name, func(t *testing.T) {
			c.limit.Headers = sandbox.QuotaNone
			server := sandbox.New(sandbox.Options{RateLimit: c.limit, Latency: latency})
			took, err := burst(t.Context(), connect(server, 10), requests)
			ratio := took.Seconds() / c.floor.Seconds()
			t.Logf("%.2f times the floor, %d refusals", ratio, server.Throttled())
			if err != nil || ratio > 1.3 || server.Throttled() > c.refusals {
				t.Errorf("want at most 1.3 times, %d refusals and no error: %v", c.refusals, err)
			}
		})
	}
}

func TestADailyLimitIsUsedUpAtFullSpeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := sandbox.RateLimit{Requests: 1000, Window: 24 * time.Hour, Headers: sandbox.QuotaNone}
		server := sandbox.New(sandbox.Options{RateLimit: limit, Latency: 50 * time.Millisecond})
		took, err := burst(t.Context(), connect(server, 10), 1200)
		if !errors.Is(err, api.ErrUnavailable) || took > 2*time.Second || server.Throttled() > 32 {
			t.Errorf("%d refusals in %s: %v", server.Throttled(), took, err)
		}
	})
}

func TestNothingIsPacedBeforeA429(t *testing.T) {
	inVirtualTime(t, "the width doubles", func(t *testing.T) {
		server := sandbox.New(sandbox.Options{Latency: time.Second})
		took, err := burst(t.Context(), connect(server, 10), 1+2+4+8+16+32+32)
		if err != nil || took != 7*time.Second || server.PeakInFlight() != 32 {
			t.Errorf("took %s with %d in flight: %v", took, server.PeakInFlight(), err)
		}
	})
	inVirtualTime(t, "no request waits", func(t *testing.T) {
		if took, err := burst(t.Context(), connect(sandbox.New(sandbox.Options{}), 10), 500); err != nil || took != 0 {
			t.Errorf("took %s: %v", took, err)
		}
	})
}

// Slowing down does not help against these, so they must not slow a run without end.
func TestRefusalsThatNoLimitExplains(t *testing.T) {
	cases := []struct {
		name    string
		refuses func(nth int64) bool
		most    time.Duration
	}{
		{"one early on", func(nth int64) bool { return nth == 3 }, 6 * time.Second},
		{"one at full speed", func(nth int64) bool { return nth == 300 }, 6 * time.Second},
		{"every twentieth", func(nth int64) bool { return nth%20 == 0 }, 100 * time.Second},
		{"one in twenty by chance", func(nth int64) bool { return rand.New(rand.NewPCG(uint64(nth), 1)).IntN(20) == 0 }, 100 * time.Second},
	}
	for _, c := range cases {
		inVirtualTime(t, c.name, func(t *testing.T) {
			server := sandbox.New(sandbox.Options{Latency: 50 * time.Millisecond})
			var requests atomic.Int64
			server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if !c.refuses(requests.Add(1)) {
					next.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
			})
			took, err := burst(t.Context(), connect(server, 10), 1000)
			if err != nil || took > c.most {
				t.Errorf("took %s: %v", took, err)
			}
		})
	}
}
