package api

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Quota is what one reply's headers say of the rate limit.
type Quota struct {
	Prefix    string // "RateLimit-" or "X-RateLimit-"
	Limit     int
	Remaining int
	Reset     time.Duration // until the budget is refilled
}

const (
	longestWait = 365 * 24 * time.Hour
	// A reset above these is a Unix time in seconds or milliseconds, not a delay.
	epochSeconds = 1e8
	epochMillis  = 1e11
)

func readQuota(header http.Header, now time.Time) *Quota {
	for _, prefix := range []string{"RateLimit-", "X-RateLimit-"} {
		remaining, ok := number(header.Get(prefix + "Remaining"))
		if !ok {
			continue
		}
		limit, _ := number(header.Get(prefix + "Limit"))
		quota := &Quota{Prefix: prefix, Remaining: int(min(remaining, 1e9)), Limit: int(min(limit, 1e9))}
		if quota.Limit == 0 {
			quota.Limit = quota.Remaining + 1
		}
		if quota.Reset, ok = delay(header, prefix+"Reset", now); !ok {
			quota.Reset = time.Second
		}
		return quota
	}
	return nil
}

// delay reads a header that holds seconds, a Unix time or a date. A time is
// compared with the server's own clock, since ours may differ from it.
func delay(header http.Header, name string, now time.Time) (time.Duration, bool) {
	value := header.Get(name)
	at, err := http.ParseTime(value)
	if err != nil {
		at, err = time.Parse(time.RFC3339, value)
	}
	if err != nil {
		seconds, ok := number(value)
		switch {
		case !ok:
			return 0, false
		case seconds < epochSeconds:
			return time.Duration(min(seconds, longestWait.Seconds()) * float64(time.Second)), true
		case seconds < epochMillis:
			seconds *= 1000
		}
		at = time.UnixMilli(int64(min(seconds, 1e15)))
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return min(max(at.Sub(now), 0), longestWait), true
}

// number reads the first item of a list such as "100, 100;w=60". Below zero counts as zero.
func number(value string) (float64, bool) {
	if end := strings.IndexAny(value, ",;"); end >= 0 {
		value = value[:end]
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	return max(n, 0), err == nil && n < 1e18
}
