package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"
)

const (
	// patience is an hour, and a little for a quota whose window is that long.
	patience = time.Hour + time.Minute
	// A list's next request follows its last within listGap, or the list has ended.
	listGap = 100 * time.Millisecond
	lists   = 2
)

// throttle decides when a request may start. Three things hold one back: a
// pause after a 429, the width, and the quota that the headers report.
type throttle struct {
	ceiling float64
	log     *slog.Logger

	mu       sync.Mutex
	changed  chan struct{} // closed, and replaced, when waiters should look again
	inFlight int
	window   window
	quota    *Quota

	width       float64 // doubles each round until the first 429, halves on each, and then grows by one a round
	refusedOnce bool
	strikes     int // pauses since the last answer
	pausedAt    time.Time
	pausedUntil time.Time
	answeredAt  time.Time

	foregroundWaiting, foregroundInFlight int
	foregroundAt                          time.Time     // when the last one ended
	foregroundTook                        time.Duration // and how long it took

	resumeAt time.Time
	waited   time.Duration
}

type ticket struct {
	at         time.Time
	window     int
	probe      bool
	background bool
}

func newThrottle(ceiling, reservePercent int, log *slog.Logger) *throttle {
	return &throttle{
		ceiling: float64(ceiling), width: 1, log: log,
		changed: make(chan struct{}), window: window{reservePercent: reservePercent},
	}
}

// acquire waits for a turn. It fails at once if the wait would outlast ctx's
// deadline, or leave a request that began then for an hour without progress.
func (t *throttle) acquire(ctx context.Context, background bool, began time.Time) (ticket, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !background {
		t.foregroundWaiting++
		defer func() { t.foregroundWaiting--; t.wake() }()
	}
	for ctx.Err() == nil {
		now := time.Now()
		admitted, notBefore := t.admits(now, background)
		if admitted {
			t.inFlight++
			if !background {
				t.foregroundInFlight++
			}
			return ticket{at: now, window: t.window.number, probe: t.window.take(), background: background}, nil
		}
		wait := listGap // what holds it back is a matter of other requests
		if notBefore.After(now) {
			wait = notBefore.Sub(now)
			if deadline, ok := ctx.Deadline(); ok && notBefore.After(deadline) {
				return ticket{}, fmt.Errorf("%w: the rate limit lifts only in %s", ErrOutOfTime, wait.Round(time.Second))
			}
			if min(notBefore.Sub(began), notBefore.Sub(t.answeredAt)) > patience {
				return ticket{}, fmt.Errorf("%w: its rate limit allows no progress within an hour: run again in %s", ErrUnavailable, wait.Round(time.Second))
			}
			t.noteWait(now, notBefore)
		}
		changed := t.changed
		t.mu.Unlock()
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
		t.mu.Lock()
	}
	return ticket{}, context.Cause(ctx)
}

// admits reports whether a request may start now and, if no request can, until when.
func (t *throttle) admits(now time.Time, background bool) (admitted bool, notBefore time.Time) {
	if now.Before(t.pausedUntil) {
		return false, t.pausedUntil
	}
	room := int(t.width)
	if t.window.known {
		budget := t.window.budget(now)
		if budget <= 0 && !t.window.over {
			return false, t.window.end()
		}
		if background && !t.window.over {
			budget -= t.foregroundClaim(now)
		}
		room = min(room, budget)
	}
	return t.inFlight < room && (!background || t.foregroundWaiting == 0), time.Time{}
}

// foregroundClaim is how much of this window's budget the lists could still
// use. They go a page at a time, so without it background requests would
// spend the budget between two pages.
func (t *throttle) foregroundClaim(now time.Time) int {
	if t.foregroundInFlight == 0 && now.Sub(t.foregroundAt) >= listGap {
		return 0
	}
	return int(lists * t.window.end().Sub(now) / max(t.foregroundTook, time.Millisecond))
}

// release ends a turn. The reply is nil if nothing was sent.
func (t *throttle) release(turn ticket, reply *Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.wake()
	now := time.Now()
	t.inFlight--
	if !turn.background {
		t.foregroundInFlight--
		t.foregroundAt, t.foregroundTook = now, now.Sub(turn.at)
	}
	if reply == nil {
		reply = &Reply{}
	}
	quota := readQuota(reply.Header, now)
	if quota != nil {
		t.quota = quota
	}
	t.window.learn(turn, quota, reply.Status/100 == 2, now)

	retryAfter, _ := delay(reply.Header, "Retry-After", now)
	switch {
	case reply.Status == http.StatusTooManyRequests:
		t.width, t.refusedOnce = max(t.width/2, 1), true
		if !turn.at.Before(t.pausedAt) { // the rest of one burst is not a new strike
			retryAfter = max(retryAfter, backoff(t.strikes))
			t.strikes++
			t.pausedAt = now.Add(1)
		}
		t.pause(now.Add(retryAfter))
	case reply.Status >= http.StatusInternalServerError:
		t.pause(now.Add(retryAfter))
	case reply.Status != 0:
		t.strikes, t.answeredAt = 0, now
		t.widen()
	}
}

func (t *throttle) pause(until time.Time) {
	if until.After(t.pausedUntil) {
		t.pausedUntil = until
	}
}

func (t *throttle) widen() {
	switch {
	case t.refusedOnce:
		t.width += 1 / t.width
	case t.window.known:
		t.width = t.ceiling
	default:
		t.width++
	}
	t.width = min(t.width, t.ceiling)
}

func (t *throttle) wake() {
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *throttle) noteWait(now, until time.Time) {
	if now.Before(t.resumeAt) {
		t.waited += until.Sub(t.resumeAt)
	} else if t.waited += until.Sub(now); until.Sub(now) >= 5*time.Second {
		t.log.Info("waiting for the rate limit", "for", until.Sub(now).Round(time.Second))
	}
	t.resumeAt = until
}

func (t *throttle) stats() Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Stats{Waited: t.waited - max(time.Until(t.resumeAt), 0), ResumeAt: t.resumeAt, Quota: t.quota}
}
