package sandbox_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"odysync/api/sandbox"
)

func TestRateLimitIsAFixedWindowRoundedUp(t *testing.T) {
	const start = 946684800 // where virtual time begins
	for _, test := range []struct {
		name  string
		style sandbox.QuotaHeaders
		want  string
	}{
		{"seconds", sandbox.QuotaSeconds, "3 0 8|  "},
		{"Unix time", sandbox.QuotaEpoch, fmt.Sprint("  |3 0 ", start+600+11)},
		{"no headers", sandbox.QuotaNone, "  |  "},
	} {
		t.Run(test.name, func(t *testing.T) {
			opts := sandbox.Options{ClockSkew: 10 * time.Minute, RateLimit: sandbox.RateLimit{Requests: 3, Window: 10 * time.Second, Headers: test.style}}
			inVirtualTime(t, opts, func(t *testing.T, c caller) {
				time.Sleep(time.Second / 4)
				c.Spend(2)
				time.Sleep(5 * time.Second / 2)
				last := c.get("contacts")
				equal(t, "the last in the window", last.status, 200)
				equal(t, "quota", quota(last.header, "RateLimit-")+"|"+quota(last.header, "X-RateLimit-"), test.want)
				equal(t, "date", last.header.Get("Date"), "Sat, 01 Jan 2000 00:10:02 GMT")

				time.Sleep(7499 * time.Millisecond)
				refused := c.get("calls")
				equal(t, "one more", refused.field("error.code"), "resource_exhausted")
				equal(t, "Retry-After", refused.header.Get("Retry-After"), "1")
				time.Sleep(time.Millisecond)
				equal(t, "the next window", c.get("calls").status, 200)
				equal(t, "counters", []int{c.Throttled(), c.Requests(sandbox.Calls), c.Requests()}, []int{1, 2, 3})
			})
		})
	}
}

func TestAlignedWindowsFollowTheClock(t *testing.T) {
	limit := sandbox.RateLimit{Requests: 1, Window: time.Minute, Aligned: true, NoRetryAfter: true}
	inVirtualTime(t, sandbox.Options{RateLimit: limit}, func(t *testing.T, c caller) {
		time.Sleep(45 * time.Second)
		equal(t, "quota", quota(c.get("calls").header, "RateLimit-"), "1 0 15")
		refused := c.get("calls")
		equal(t, "status", refused.status, 429)
		equal(t, "Retry-After", refused.header.Get("Retry-After"), "")
	})
}

func quota(h http.Header, prefix string) string {
	return h.Get(prefix+"Limit") + " " + h.Get(prefix+"Remaining") + " " + h.Get(prefix+"Reset")
}

func TestEachKindOfLimitAdmitsItsOwnPattern(t *testing.T) {
	for _, tc := range []struct {
		name  string
		limit sandbox.RateLimit
		want  []int // admitted of 2, 10, 10 and 10 requests, sent 2 s apart
	}{
		{"fixed", sandbox.RateLimit{Requests: 6, Window: 3 * time.Second}, []int{2, 4, 6, 0}},
		{"sliding", sandbox.RateLimit{Kind: sandbox.SlidingWindow, Requests: 6, Window: 3 * time.Second}, []int{2, 4, 2, 4}},
		{"bucket", sandbox.RateLimit{Kind: sandbox.TokenBucket, Requests: 2, Window: time.Second, Burst: 5}, []int{2, 5, 4, 4}},
		{"in flight", sandbox.RateLimit{InFlight: 3}, []int{2, 3, 3, 3}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inVirtualTime(t, sandbox.Options{RateLimit: tc.limit, Latency: 2 * time.Second}, func(t *testing.T, c caller) {
				var admitted []int
				for _, requests := range []int{2, 10, 10, 10} {
					c.ResetCounters()
					var clients sync.WaitGroup
					for range requests {
						clients.Go(func() {
							got := c.get("calls")
							equal(t, "has Retry-After", got.header.Get("Retry-After") != "", got.status == 429)
						})
					}
					clients.Wait()
					admitted = append(admitted, requests-c.Throttled())
				}
				equal(t, "admitted", admitted, tc.want)
			})
		})
	}
}

func TestNewerDraftsOfTheQuotaHeaders(t *testing.T) {
	for _, tc := range []struct {
		style         sandbox.QuotaHeaders
		quota, policy string
	}{
		{sandbox.QuotaCombined, "limit=3, remaining=2, reset=10", "3;w=10"},
		{sandbox.QuotaPolicy, `"default";r=2;t=10`, `"default";q=3;w=10`},
	} {
		t.Run(string(tc.style), func(t *testing.T) {
			got := inMemory(t, sandbox.Options{RateLimit: sandbox.RateLimit{Requests: 3, Window: 10 * time.Second, Headers: tc.style}}).get("calls")
			equal(t, "RateLimit", got.header.Get("RateLimit"), tc.quota)
			equal(t, "RateLimit-Policy", got.header.Get("RateLimit-Policy"), tc.policy)
		})
	}
}
