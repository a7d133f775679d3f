package api

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Quota is what one reply's headers say of the rate limit.
type Quota struct {
	Prefix    string // of the headers' names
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
		if remaining, ok := number(header.Get(prefix + "Remaining")); ok {
			limit, _ := number(header.Get(prefix + "Limit"))
			reset, hasReset := delay(header, header.Get(prefix+"Reset"), now)
			return newQuota(prefix, limit, remaining, reset, hasReset)
		}
	}
	return readCombinedQuota(header, now)
}

// readCombinedQuota reads the single header of the IETF's later drafts. Of
// several policies it takes the one with the fewest requests left.
//
//	RateLimit: limit=100, remaining=50, reset=30
//	RateLimit: "burst";r=50;t=30, "daily";r=900;t=7200
//	RateLimit-Policy: "burst";q=100;w=60, "daily";q=1000;w=86400
func readCombinedQuota(header http.Header, now time.Time) *Quota {
	var tightest *Quota
	policies := parameters(header, "RateLimit-Policy")
	for name, state := range parameters(header, "RateLimit") {
		remaining, ok := number(cmp.Or(state["r"], state["remaining"]))
		if unit := policies[name]["qu"]; !ok || unit != "" && unit != "requests" {
			continue
		}
		limit, _ := number(cmp.Or(policies[name]["q"], state["limit"]))
		reset, hasReset := delay(header, cmp.Or(state["t"], state["reset"]), now)
		quota := newQuota("RateLimit", limit, remaining, reset, hasReset)
		if tightest == nil || cmp.Or(quota.Remaining-tightest.Remaining, cmp.Compare(tightest.Reset, quota.Reset)) < 0 {
			tightest = quota
		}
	}
	return tightest
}

// parameters reads a header's key=value pairs, by the name of the item that they follow, if any.
func parameters(header http.Header, name string) map[string]map[string]string {
	items := map[string]map[string]string{"": {}}
	item := ""
	list := strings.ReplaceAll(strings.Join(header.Values(name), ","), `"`, "")
	for part := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' }) {
		if key, value, isPair := strings.Cut(strings.TrimSpace(part), "="); isPair {
			items[item][key] = value
		} else {
			item, items[key] = key, map[string]string{}
		}
	}
	return items
}

func newQuota(prefix string, limit, remaining float64, reset time.Duration, hasReset bool) *Quota {
	const most = 1e9
	quota := &Quota{Prefix: prefix, Limit: int(min(limit, most)), Remaining: int(min(remaining, most)), Reset: reset}
	if quota.Limit == 0 {
		quota.Limit = quota.Remaining + 1
	}
	if !hasReset {
		quota.Reset = time.Second
	}
	return quota
}

// delay reads a value that holds seconds, a Unix time or a date. A time is
// compared with the server's own clock, since ours may differ from it.
func delay(header http.Header, value string, now time.Time) (time.Duration, bool) {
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
