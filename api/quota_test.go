package api

import (
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestDelay(t *testing.T) {
	const junk = -1
	cases := []struct {
		name, value string
		want        time.Duration
	}{
		{"seconds", "30", 30 * time.Second},
		{"a fraction", " 1.5 ", 1500 * time.Millisecond},
		{"zero", "0", 0},
		{"below zero", "-3", 0},
		{"a list", "60, 3600;w=3600", time.Minute},
		{"Unix seconds", "1798891290", 90 * time.Second},
		{"Unix milliseconds", "1798891290500", 90500 * time.Millisecond},
		{"a time in the past", "1798891000", 0},
		{"an HTTP date", "Sat, 02 Jan 2027 12:02:00 GMT", 2 * time.Minute},
		{"RFC 3339", "2027-01-02T12:03:00Z", 3 * time.Minute},
		{"years of seconds", "99999999", longestWait},
		{"a time far ahead", "1e17", longestWait},
		{"nothing", "", junk},
		{"a word", "soon", junk},
		{"not a number", "NaN", junk},
		{"infinity", "Inf", junk},
		{"out of range", "1e400", junk},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			header := http.Header{"Date": {noon.Format(http.TimeFormat)}}
			got, ok := delay(header, c.value, noon.Add(10*time.Minute))
			if ok != (c.want != junk) || ok && got != c.want {
				t.Errorf("got %s, %t; want %s", got, ok, c.want)
			}
		})
	}
}

func TestTheCombinedHeader(t *testing.T) {
	cases := []struct {
		name          string
		state, policy []string
		want          *Quota
	}{
		{"a dictionary", []string{"limit=100, remaining=50, reset=30"}, []string{"100;w=60"}, &Quota{"RateLimit", 100, 50, 30 * time.Second}},
		{"a named policy", []string{`"default"; r=50; t=30; pk=:dHJpYWw=:`}, []string{`"default"; q=100; w=60`}, &Quota{"RateLimit", 100, 50, 30 * time.Second}},
		{"no policy and no reset", []string{`"default";r=7`}, nil, &Quota{"RateLimit", 8, 7, time.Second}},
		{"the tighter of two", []string{`"burst";r=50;t=30`, `"day";r=9;t=7200`}, []string{`"burst";q=100;w=60, "day";q=1000;w=86400`}, &Quota{"RateLimit", 1000, 9, 2 * time.Hour}},
		{"the later of two that are used up", []string{`"a";r=0;t=30, "b";r=0;t=90`}, nil, &Quota{"RateLimit", 1, 0, 90 * time.Second}},
		{"a quota of bytes", []string{`"size";r=5;t=30`}, []string{`"size";q=9000;qu="content-bytes"`}, nil},
		{"junk", []string{";;,=,r"}, nil, nil},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := readQuota(http.Header{"Ratelimit": c.state, "Ratelimit-Policy": c.policy}, noon)
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// No headers may leave the throttle with nothing in flight and no time to go on at.
func FuzzQuotaHeaders(f *testing.F) {
	f.Add("100", "99", "60", "", "")
	f.Add("0", "-1", "1798891290", "Sat, 02 Jan 2027 12:00:00 GMT", "1e9")
	f.Add("0.5", "1e17", "NaN", "yesterday", "Sat, 02 Jan 9999 12:00:00 GMT")
	f.Fuzz(func(t *testing.T, limit, remaining, reset, date, retryAfter string) {
		header := http.Header{
			"Ratelimit-Limit": {limit}, "Ratelimit-Remaining": {remaining}, "Ratelimit-Reset": {reset}, "Date": {date}, "Retry-After": {retryAfter},
		}
		for _, status := range []int{http.StatusOK, http.StatusTooManyRequests} {
			throttle := newThrottle(Config{Concurrency: 4, Reserve: 99})
			turn, err := throttle.acquire(t.Context(), false, time.Now())
			if err != nil {
				t.Fatal(err)
			}
			throttle.learn(turn, &Reply{Status: status, Header: header})
			throttle.release(turn)
			later := time.Now().Add(longestWait + time.Minute)
			if throttle.closedUntil(later).After(later) || !throttle.hasRoom(later, false) {
				t.Fatalf("stuck for good after a %d: %+v", status, throttle.window)
			}
		}
	})
}
