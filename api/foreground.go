package api

import "time"

// A caller that pages sends its next request within pageGap of the last, or has finished.
const pageGap = 100 * time.Millisecond

// foreground follows the requests that background ones yield to. They come a
// page at a time, so background requests would otherwise spend an announced
// budget between two pages.
type foreground struct {
	waiting, inFlight int

	// Of the last one to end:
	endedAt time.Time
	took    time.Duration
	callers int // how many were under way, itself included
}

func (f *foreground) end(started, now time.Time) {
	f.endedAt, f.took, f.callers = now, now.Sub(started), f.waiting+f.inFlight
	f.inFlight--
}

// claim is how many requests they could still make before then.
func (f *foreground) claim(now, then time.Time) int {
	if f.inFlight == 0 && now.Sub(f.endedAt) >= pageGap {
		return 0
	}
	callers := time.Duration(max(f.callers, f.inFlight))
	return int(callers * then.Sub(now) / max(f.took, time.Millisecond))
}
