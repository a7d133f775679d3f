package sandbox

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// RateLimit allows so many requests in a window. The zero value allows any number.
type RateLimit struct {
	Kind     LimitKind
	Requests int
	Window   time.Duration
	Aligned  bool // a FixedWindow follows the clock
	Burst    int  // what a TokenBucket holds; Requests if zero
	InFlight int  // most requests being answered at once, whatever the Kind; 0 means any number

	Headers      QuotaHeaders
	NoRetryAfter bool // a 429 does not say how long to wait
}

// LimitKind is how a rate limit counts. No kind charges for a request that it refuses.
type LimitKind string

// The kinds of rate limit.
const (
	FixedWindow   LimitKind = ""        // the first request opens a window
	SlidingWindow LimitKind = "sliding" // the window always ends now
	TokenBucket   LimitKind = "bucket"  // refills evenly, by Requests in each Window
)

// QuotaHeaders is how replies tell what is left of the rate limit.
type QuotaHeaders string

// The styles of quota headers.
const (
	QuotaSeconds  QuotaHeaders = ""         // RateLimit-*, the reset in seconds left
	QuotaEpoch    QuotaHeaders = "epoch"    // X-RateLimit-*, the reset as Unix time
	QuotaCombined QuotaHeaders = "combined" // RateLimit: limit=…, remaining=…, reset=… (IETF draft 7)
	QuotaPolicy   QuotaHeaders = "policy"   // RateLimit: "default";r=…;t=… and RateLimit-Policy (draft 8 and later)
	QuotaNone     QuotaHeaders = "none"     // only a 429's Retry-After
)

// meter counts requests in one of the ways of LimitKind.
type meter interface {
	// left returns how many requests would pass now, and when that number next grows.
	left(now time.Time) (int, time.Time)
	spend(now time.Time)
}

type limiter struct {
	RateLimit
	meter    meter
	inFlight int
}

// Spend uses up to n requests of Ody's rate limit, as another client of the same key would.
func (s *Server) Spend(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range n {
		s.ody.limit.take(time.Now())
	}
}

// take spends one request, if the limit has room for it.
func (l *limiter) take(now time.Time) bool {
	if l.Requests <= 0 {
		return true
	}
	if l.meter == nil {
		l.meter = l.newMeter()
	}
	left, _ := l.meter.left(now)
	if left > 0 {
		l.meter.spend(now)
	}
	return left > 0
}

// admit reports whether the limit has room for a request, and writes the
// headers that say so. An admitted request is in flight until release.
func (l *limiter) admit(x *exchange, skew time.Duration) bool {
	wait := time.Second
	admitted := l.InFlight == 0 || l.inFlight < l.InFlight
	if admitted {
		admitted = l.take(x.now)
		if l.meter != nil {
			left, grows := l.meter.left(x.now)
			wait = grows.Sub(x.now)
			l.announce(x.header, left, wait, grows.Add(skew))
		}
	}
	if admitted {
		l.inFlight++
	} else if !l.NoRetryAfter {
		x.header.Set("Retry-After", wholeSeconds(wait))
	}
	return admitted
}

func (l *limiter) release() { l.inFlight-- }

func (l *limiter) announce(h http.Header, left int, wait time.Duration, resetsAt time.Time) {
	separate := func(prefix, reset string) {
		h.Set(prefix+"Limit", strconv.Itoa(l.Requests))
		h.Set(prefix+"Remaining", strconv.Itoa(left))
		h.Set(prefix+"Reset", reset)
	}
	switch l.Headers {
	case QuotaSeconds:
		separate("RateLimit-", wholeSeconds(wait))
	case QuotaEpoch:
		separate("X-RateLimit-", wholeSeconds(resetsAt.Sub(time.Unix(0, 0))))
	case QuotaCombined:
		h.Set("RateLimit", fmt.Sprintf("limit=%d, remaining=%d, reset=%s", l.Requests, left, wholeSeconds(wait)))
		h.Set("RateLimit-Policy", fmt.Sprintf("%d;w=%s", l.Requests, wholeSeconds(l.Window)))
	case QuotaPolicy:
		h.Set("RateLimit", fmt.Sprintf(`"default";r=%d;t=%s`, left, wholeSeconds(wait)))
		h.Set("RateLimit-Policy", fmt.Sprintf(`"default";q=%d;w=%s`, l.Requests, wholeSeconds(l.Window)))
	case QuotaNone:
	}
}

// wholeSeconds rounds up, so that a client that obeys it is never early.
func wholeSeconds(d time.Duration) string {
	return strconv.FormatInt(int64((d+time.Second-1)/time.Second), 10)
}

func (r RateLimit) newMeter() meter {
	switch r.Kind {
	case SlidingWindow:
		return &slidingWindow{RateLimit: r}
	case TokenBucket:
		if r.Burst == 0 {
			r.Burst = r.Requests
		}
		return &tokenBucket{size: r.Burst, refill: r.Window / time.Duration(r.Requests)}
	default:
		return &fixedWindow{RateLimit: r}
	}
}

type fixedWindow struct {
	RateLimit
	spent int
	ends  time.Time
}

func (w *fixedWindow) left(now time.Time) (int, time.Time) {
	if !now.Before(w.ends) {
		opens := now
		if w.Aligned {
			opens = now.Truncate(w.Window)
		}
		w.spent, w.ends = 0, opens.Add(w.Window)
	}
	return w.Requests - w.spent, w.ends
}

func (w *fixedWindow) spend(time.Time) { w.spent++ }

type slidingWindow struct {
	RateLimit
	expiries []time.Time // of the requests in the window, soonest first
}

func (w *slidingWindow) left(now time.Time) (int, time.Time) {
	oldest := slices.IndexFunc(w.expiries, now.Before)
	if oldest < 0 {
		w.expiries = nil
		return w.Requests, now
	}
	w.expiries = w.expiries[oldest:]
	return w.Requests - len(w.expiries), w.expiries[0]
}

func (w *slidingWindow) spend(now time.Time) { w.expiries = append(w.expiries, now.Add(w.Window)) }

type tokenBucket struct {
	size   int
	refill time.Duration // for one token
	fullAt time.Time
}

func (b *tokenBucket) left(now time.Time) (int, time.Time) {
	if !b.fullAt.After(now) {
		b.fullAt = now
		return b.size, now
	}
	missing := (b.fullAt.Sub(now) + b.refill - 1) / b.refill
	return b.size - int(missing), b.fullAt.Add(-(missing - 1) * b.refill)
}

func (b *tokenBucket) spend(time.Time) { b.fullAt = b.fullAt.Add(b.refill) }
