package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"
)

// A wait shorter than this is not worth a line in the log.
const notableWait = 5 * time.Second

// throttle decides when a request may start. Three things hold one back: a
// pause after a 429, the quota that the headers announce, and the pacer.
type throttle struct {
	patience time.Duration // for a rate limit that allows no progress
	log      *slog.Logger

	mu         sync.Mutex
	changed    chan struct{} // closed, and replaced, when waiters should look again
	inFlight   int
	foreground foreground
	window     window
	pacer      pacer
	quota      *Quota

	pauses      int // since the last answer
	pausedAt    time.Time
	pausedUntil time.Time
	answeredAt  time.Time

	resumeAt time.Time
	waited   time.Duration
}

// ticket is one request's turn.
type ticket struct {
	at         time.Time
	inFlight   int // when it started, itself included
	window     int
	probe      bool
	background bool
}

func newThrottle(config Config) *throttle {
	return &throttle{
		patience: patience, log: config.Log, changed: make(chan struct{}),
		window: window{reservePercent: config.Reserve},
		pacer:  pacer{ceiling: float64(config.Concurrency), width: 1},
	}
}

// acquire waits for a turn. It fails at once if the wait would outlast ctx's
// deadline, or our patience with a request that began then.
func (t *throttle) acquire(ctx context.Context, background bool, began time.Time) (ticket, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !background {
		t.foreground.waiting++
		defer func() { t.foreground.waiting--; t.wake() }()
	}
	for ctx.Err() == nil {
		now := time.Now()
		wait := pageGap // a claim on the budget lapses unannounced
		switch until := t.closedUntil(now); {
		case until.After(now):
			if err := t.worthWaiting(ctx, began, until); err != nil {
				return ticket{}, err
			}
			t.noteWait(now, until)
			wait = until.Sub(now)
		case t.pacer.nextStart.After(now):
			wait = t.pacer.nextStart.Sub(now)
		case t.hasRoom(now, background):
			return t.admit(now, background), nil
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

// closedUntil is when the server will take a request again. It is in the past if it would now.
func (t *throttle) closedUntil(now time.Time) time.Time {
	if !now.Before(t.pausedUntil) && t.window.known && t.window.budget(now) <= 0 && !t.window.over {
		return t.window.end()
	}
	return t.pausedUntil
}

func (t *throttle) worthWaiting(ctx context.Context, began, until time.Time) error {
	wait := time.Until(until).Round(time.Second)
	if deadline, ok := ctx.Deadline(); ok && until.After(deadline) {
		return fmt.Errorf("%w: the rate limit lifts only in %s", ErrOutOfTime, wait)
	}
	if min(until.Sub(began), until.Sub(t.answeredAt)) > t.patience {
		return fmt.Errorf("%w: its rate limit allows no progress for too long: run again in %s", ErrUnavailable, wait)
	}
	return nil
}

func (t *throttle) hasRoom(now time.Time, background bool) bool {
	if background && t.foreground.waiting > 0 {
		return false
	}
	room := t.pacer.room(now)
	if t.window.known {
		budget := t.window.budget(now)
		if background && !t.window.over {
			budget -= t.foreground.claim(now, t.window.end())
		}
		room = min(room, budget)
	}
	return t.inFlight < room
}

func (t *throttle) admit(now time.Time, background bool) ticket {
	t.inFlight++
	if !background {
		t.foreground.inFlight++
	}
	t.pacer.start(now, t.inFlight)
	return ticket{at: now, inFlight: t.inFlight, window: t.window.number, probe: t.window.take(), background: background}
}

// learn takes in a reply's status and headers, which are empty if none came. It
// is called once for each ticket, and does not wait for a body, which may be long.
func (t *throttle) learn(turn ticket, reply *Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	quota := readQuota(reply.Header, now)
	if quota != nil {
		t.quota = quota
	}
	t.window.learn(turn, quota, reply.Status/100 == 2, now)

	retryAfter, _ := delay(reply.Header, reply.Header.Get("Retry-After"), now)
	switch {
	case reply.Status == http.StatusTooManyRequests:
		if announced := quota != nil && quota.Remaining == 0; !announced {
			t.pacer.refused(turn, now)
		}
		if turn.at.After(t.pausedAt) { // the rest of one burst does not lengthen the pause
			retryAfter = max(retryAfter, backoff(t.pauses))
			t.pauses++
			t.pausedAt = now
		}
		t.pause(now.Add(retryAfter))
	case reply.Status >= http.StatusInternalServerError:
		t.pause(now.Add(retryAfter))
	case reply.Status != 0:
		t.pauses, t.answeredAt = 0, now
		t.pacer.answered(turn.at, t.window.known)
	}
}

// release ends a turn.
func (t *throttle) release(turn ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inFlight--
	if !turn.background {
		t.foreground.end(turn.at, time.Now())
	}
	t.wake()
}

func (t *throttle) pause(until time.Time) {
	if until.After(t.pausedUntil) {
		t.pausedUntil = until
	}
}

func (t *throttle) wake() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// noteWait counts a wait once, however many requests share it.
func (t *throttle) noteWait(now, until time.Time) {
	if now.Before(t.resumeAt) {
		t.waited += until.Sub(t.resumeAt)
	} else {
		wait := until.Sub(now)
		t.waited += wait
		if wait >= notableWait {
			t.log.Info("waiting for the rate limit", "for", wait.Round(time.Second))
		}
	}
	t.resumeAt = until
}

func (t *throttle) stats() Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Stats{Waited: t.waited - max(time.Until(t.resumeAt), 0), ResumeAt: t.resumeAt, Quota: t.quota}
}
