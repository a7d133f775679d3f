package api

import (
	"math"
	"time"
)

const (
	// After a refusal the rate drops to dropTo of the estimated limit, and is back at it after recovery.
	dropTo   = 0.95
	recovery = 7 * time.Second
	// Retry-After comes in whole seconds, so up to this much of a pause was not needed.
	rounding = time.Second
	// A timer that fires up to this late costs no throughput.
	timerSlack = 10 * time.Millisecond
)

// pacer finds a limit that the server does not announce. Nothing is paced until
// the server refuses, and each refusal leads one step further:
//
//  1. The first may be a stray one. The width, which doubled each round, grows slowly from then on.
//  2. If more requests were in flight than had worked before, the width is held just below that.
//  3. Otherwise the limit is on the rate, and requests are spaced evenly.
//
// The held width and the rate then follow a cubic curve, as TCP's CUBIC does: they
// stay near the limit for some seconds, and rise ever faster if nothing is refused.
type pacer struct {
	ceiling float64
	width   float64 // how many requests may be in flight
	cycle   cycle

	refusedBefore bool
	workingWidth  int  // the most requests in flight that are believed to work
	widthHeld     bool // at workingWidth

	rate        float64 // the estimated limit, in requests a second; 0 while nothing is paced
	workingRate float64 // the best average over a cycle
	nextStart   time.Time
}

// cycle runs from the first request that is answered after a pause to the end of the next pause.
type cycle struct {
	began        time.Time
	refusedAt    time.Time // zero until its first refusal
	refusedWidth int       // how many were in flight when that request started
	answered     int
	peakWidth    int
}

// curve is the share of the estimated limit that may be used now.
func (p *pacer) curve(now time.Time) float64 {
	x := now.Sub(p.cycle.began).Seconds()/recovery.Seconds() - 1
	return 1 + (1-dropTo)*x*x*x
}

// room is how many requests may be in flight.
func (p *pacer) room(now time.Time) int {
	switch {
	case !p.cycle.refusedAt.IsZero():
		return 1 // one request finds out whether the limit has lifted
	case p.widthHeld:
		return int(min(p.ceiling, float64(p.workingWidth)*max(p.curve(now), 1)))
	}
	return int(p.width)
}

// start notes a request, which is one of inFlight.
func (p *pacer) start(now time.Time, inFlight int) {
	if p.cycle.began.IsZero() {
		p.cycle.began = now
	}
	p.cycle.peakWidth = max(p.cycle.peakWidth, inFlight)
	if p.rate == 0 {
		return
	}
	if earliest := now.Add(-timerSlack); p.nextStart.Before(earliest) {
		p.nextStart = earliest
	}
	// The curve rises during a long gap, so no gap is longer than it takes to recover.
	gap := min(1/(p.rate*p.curve(now)), recovery.Seconds())
	p.nextStart = p.nextStart.Add(time.Duration(gap * float64(time.Second)))
}

// refused notes a 429.
func (p *pacer) refused(turn ticket, now time.Time) {
	if p.cycle.refusedAt.IsZero() && !turn.at.Before(p.cycle.began) {
		p.cycle.refusedAt, p.cycle.refusedWidth = now, turn.inFlight
	}
}

// answered notes a reply that the limit let through.
func (p *pacer) answered(started time.Time, quotaKnown bool) {
	if !p.cycle.refusedAt.IsZero() && started.After(p.cycle.refusedAt) {
		p.adjust(started)
		p.cycle = cycle{began: started}
	}
	p.cycle.answered++
	switch {
	case p.refusedBefore:
		p.width += 0.5 / p.width // one more in two rounds, so that a refusal shows which width was too much
	case quotaKnown:
		p.width = p.ceiling
	default:
		p.width++
	}
	p.width = min(p.width, p.ceiling)
}

// adjust learns from the cycle that ended then.
func (p *pacer) adjust(ended time.Time) {
	peak := p.cycle.peakWidth
	switch {
	case p.cycle.answered == 0: // somebody else had used up the limit
	case !p.refusedBefore:
		p.refusedBefore = true
		p.workingWidth = max(p.cycle.refusedWidth/2, 1) // the round before the last
		p.width = max(float64(p.workingWidth)/2, 1)
	case p.rate > 0 && p.rate*p.curve(p.cycle.refusedAt) <= p.workingRate:
		// The limit has changed, or slowing down does not help: start again.
		p.rate, p.workingRate = 0, 0
	default:
		p.widthHeld = peak > p.workingWidth
		if p.widthHeld {
			p.workingWidth = peak - 1
		}
		if !p.widthHeld || p.rate > 0 {
			p.estimateRate(ended)
			p.width = p.ceiling
		}
	}
}

// estimateRate takes the geometric mean of two bounds. The limit is at least the
// average over the whole cycle. It is at most the average without the part of the
// pause that may be rounding or, where the pause is too short to tell more, the
// rate that was refused.
func (p *pacer) estimateRate(ended time.Time) {
	whole, pause := ended.Sub(p.cycle.began), ended.Sub(p.cycle.refusedAt)
	needed := max(whole-min(pause, rounding), time.Millisecond)
	atLeast := float64(p.cycle.answered) / whole.Seconds()
	atMost := float64(p.cycle.answered) / needed.Seconds()
	if p.rate > 0 && pause < 2*rounding {
		atMost = p.rate * p.curve(p.cycle.refusedAt)
	}
	p.workingRate = max(p.workingRate, atLeast)
	p.rate = max(math.Sqrt(atLeast*atMost), p.workingRate)
}
