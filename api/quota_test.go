package api

import (
	"net/http"
	"testing"
	"time"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestDelay(t *testing.T) {
	const junk = -1
	for value, want := range map[string]time.Duration{
		"30": 30 * time.Second, " 1.5 ": 1500 * time.Millisecond, "0": 0, "-3": 0, "60, 3600;w=3600": time.Minute,
		"1798891290": 90 * time.Second, "1798891290500": 90500 * time.Millisecond, "1798891000": 0,
		"Sat, 02 Jan 2027 12:02:00 GMT": 2 * time.Minute, "2027-01-02T12:03:00Z": 3 * time.Minute,
		"99999999": longestWait, "1e17": longestWait,
		"": junk, "soon": junk, "NaN": junk, "Inf": junk, "1e400": junk,
	} {
		header := http.Header{"Retry-After": {value}, "Date": {noon.Format(http.TimeFormat)}}
		if got, ok := delay(header, "Retry-After", noon.Add(10*time.Minute)); ok != (want != junk) || ok && got != want {
			t.Errorf("%q: %s, %t; want %s", value, got, ok, want)
		}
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
			throttle := newThrottle(4, 99, nil)
			turn, err := throttle.acquire(t.Context(), false, time.Now())
			if err != nil {
				t.Fatal(err)
			}
			throttle.release(turn, &Reply{Status: status, Header: header})
			if admitted, _ := throttle.admits(time.Now().Add(longestWait+time.Minute), false); !admitted {
				t.Fatalf("stuck for good after a %d: %+v", status, throttle.window)
			}
		}
	})
}
