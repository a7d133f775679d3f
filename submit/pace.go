package submit

import (
	"cmp"
	"sync"
	"time"

	"odysync/api"
)

// typicalRequest stands in for the vendor's speed, until a run has measured it.
const typicalRequest = 300 * time.Millisecond

// FinishLayout is how a finishing time is shown.
const FinishLayout = "15:04 MST on Mon 2 Jan"

// pace tells how far some work has come, and when it will end.
type pace struct {
	*Plan
	work    string
	total   int
	started time.Time

	mu     sync.Mutex
	done   int
	window time.Duration // of the rate limit: the longest reset seen
	told   time.Time     // the finishing time last logged
}

func (p *Plan) newPace(work string, total int) *pace {
	if total > 0 {
		p.Progress(work, 0, total)
	}
	return &pace{Plan: p, work: work, total: total, started: time.Now()}
}

// Estimate is how long so many requests should take, before any has been made.
func (p *Plan) Estimate(requests int) time.Duration {
	quota := api.Quota{Limit: p.terms.limit, Remaining: p.terms.limit, Reset: p.terms.window}
	concurrency := p.terms.client.Concurrency
	return max(p.rationed(requests, quota, p.terms.window), p.Gap*time.Duration(requests-1), typicalRequest*time.Duration((requests+concurrency-1)/concurrency))
}

// rationed is how long a rate limit holds back the last of so many requests.
func (p *Plan) rationed(requests int, quota api.Quota, window time.Duration) time.Duration {
	reserve := (quota.Limit*p.terms.client.Reserve + 99) / 100
	later := requests - max(quota.Remaining-reserve, 0)
	if quota.Limit == 0 || later <= 0 {
		return 0
	}
	return quota.Reset + window*time.Duration((later-1)/max(quota.Limit-reserve, 1))
}

// advance counts one row, and logs the finishing time whenever that has moved much.
func (p *pace) advance() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	p.Progress(p.work, p.done, max(p.total, p.done))

	var left time.Duration
	if quota := p.terms.client.Stats().Quota; quota != nil {
		p.window = max(p.window, quota.Reset)
		if quota.Limit == p.terms.limit && quota.Reset > time.Minute {
			p.window = max(p.window, p.terms.window) // a run may join a window near its end
		}
		left = p.rationed(p.total-p.done, *quota, p.window)
	}
	if p.done >= 10*p.terms.client.Concurrency {
		left = cmp.Or(left, time.Since(p.started)/time.Duration(p.done)*time.Duration(p.total-p.done))
	}
	if finish := time.Now().Add(left); left > time.Minute && finish.Sub(p.told).Abs() > max(left/5, 16*time.Minute) {
		p.told = finish
		p.Log.Info(p.work+" should finish at about "+finish.Format(FinishLayout), "rows_left", p.total-p.done)
	}
}
