package api

import "time"

// window is our picture of the server's current rate-limit window.
type window struct {
	reservePercent int

	known     bool // the server sends quota headers
	number    int  // a reply to a request from an earlier window says nothing of this one
	limit     int
	remaining int // the lowest that any reply has said, as replies overtake each other
	resetAt   time.Time
	over      bool // resetAt has passed, and no probe has come back yet
	probing   bool

	// Resets come in whole seconds, which most servers round up. Until a probe
	// has shown that this one does, a request is kept back for the probe; if it
	// rounds down, every wait gets a second of slack.
	proved bool
	slack  time.Duration
}

func (w *window) reserve() int {
	reserve := (w.limit*w.reservePercent + 99) / 100
	if !w.proved {
		reserve = max(reserve, 1)
	}
	return min(reserve, w.limit-1)
}

func (w *window) end() time.Time { return w.resetAt.Add(w.slack) }

// budget is how many requests may be in flight.
func (w *window) budget(now time.Time) int {
	if !w.over && !now.Before(w.end()) {
		w.over = true
		w.number++
	}
	switch {
	case w.probing:
		return 0
	case w.over:
		return w.limit - w.reserve()
	}
	return w.remaining - w.reserve()
}

// take admits one request, which is the probe if the window is over.
func (w *window) take() (probe bool) {
	if w.known && w.over {
		w.probing, w.remaining = true, 0
	}
	return w.probing
}

// learn takes in what a request's reply said; quota is nil if it said nothing.
func (w *window) learn(t ticket, quota *Quota, succeeded bool, now time.Time) {
	if t.probe {
		w.probing = false
	}
	switch {
	case quota == nil && t.probe && succeeded:
		w.known = false
		return
	case quota == nil, w.known && t.window != w.number:
		w.remaining-- // it may have been counted, and no header tells
		return
	case !w.known:
		w.known, w.over = true, false
		w.remaining, w.resetAt = quota.Remaining, now.Add(quota.Reset)
	case t.probe:
		w.over, w.proved = false, true
		w.remaining, w.resetAt = w.remaining+quota.Remaining, now.Add(quota.Reset)
	default:
		w.remaining = min(w.remaining, quota.Remaining)
		if at := now.Add(quota.Reset); at.Before(w.resetAt) {
			w.resetAt = at
		}
	}
	if t.probe || quota.Limit > w.limit {
		w.limit = quota.Limit
	}
	if quota.Reset == 0 {
		w.slack = time.Second
	}
}
