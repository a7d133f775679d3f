package sandbox

import (
	"strconv"
	"time"
)

type limiter struct {
	RateLimit
	spent int
	ends  time.Time
}

// Spend uses n requests of Ody's current window, as another client of the same key would.
func (s *Server) Spend(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ody.limit.spend(n, time.Now())
}

func (l *limiter) spend(n int, now time.Time) {
	if !now.Before(l.ends) {
		opens := now
		if l.Aligned {
			opens = now.Truncate(l.Window)
		}
		l.spent, l.ends = 0, opens.Add(l.Window)
	}
	l.spent += n
}

// admit spends one request, writes the quota headers, and reports whether the
// window had room. Times are rounded up, so a client that obeys them is never early.
func (l *limiter) admit(x *exchange, skew time.Duration) bool {
	if l.Requests <= 0 {
		return true
	}
	l.spend(1, x.now)
	const almostASecond = time.Second - time.Nanosecond
	secondsLeft := int64((l.ends.Sub(x.now) + almostASecond) / time.Second)
	prefix, reset := "RateLimit-", secondsLeft
	if l.Headers == QuotaEpoch {
		prefix, reset = "X-RateLimit-", l.ends.Add(skew+almostASecond).Unix()
	}
	if l.Headers != QuotaNone {
		x.header.Set(prefix+"Limit", strconv.Itoa(l.Requests))
		x.header.Set(prefix+"Remaining", strconv.Itoa(max(0, l.Requests-l.spent)))
		x.header.Set(prefix+"Reset", strconv.FormatInt(reset, 10))
	}
	admitted := l.spent <= l.Requests
	if !admitted && !l.NoRetryAfter {
		x.header.Set("Retry-After", strconv.FormatInt(secondsLeft, 10))
	}
	return admitted
}
