package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

// nodeLoop is the fastest other way to copy the lists: see loop.mjs.
func nodeLoop(workspace sandbox.Options) reference {
	return reference{"Node loop", func(t *turn) (sample, error) {
		s := t.serve(workspace)
		took, err := t.run("node", t.baseline, s.origin, t.work)
		if err != nil {
			return took, err
		}
		return took, s.counts(lists).check(func(stream string) (int, error) { return countRecords(t.path(stream + ".jsonl")) })
	}}
}

// latencyFloor is the time to follow the contacts' cursors and do nothing else.
// No client can be quicker, since each page names the next.
func latencyFloor(workspace sandbox.Options) reference {
	return reference{"floor", func(t *turn) (sample, error) {
		s := t.serve(workspace)
		began := time.Now()
		err := s.eachContactsPage(func([]byte) {})
		return sample{wall: time.Since(began)}, err
	}}
}

func (s site) eachContactsPage(use func(page []byte)) error {
	firstPage := s.origin + "/v1/api/contacts?limit=200"
	for address := firstPage; ; {
		page, err := get(address)
		if err != nil {
			return err
		}
		use(page)
		cursor := gjson.GetBytes(page, "nextCursor").Str
		if cursor == "" {
			return nil
		}
		address = firstPage + "&cursor=" + url.QueryEscape(cursor)
	}
}

func get(page string) ([]byte, error) {
	request, err := http.NewRequest(http.MethodGet, page, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+apiKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", page, response.Status)
	}
	return io.ReadAll(response.Body)
}

// listPages is how many requests it takes to read a workspace's lists once.
func listPages(workspace sandbox.Options) int {
	return (workspace.Contacts+199)/200 + (workspace.Conversations+99)/100 + min(workspace.Calls, 1)
}

// rateFloor is the least time in which the rate limit lets the lists through.
func rateFloor(workspace sandbox.Options) reference {
	return computedFloor(func(t *turn) time.Duration { return leastTime(workspace.RateLimit, listPages(t.scale(workspace))) })
}

// limitFloor is the same for the lists and every thread.
func limitFloor(workspace sandbox.Options) reference {
	return computedFloor(func(t *turn) time.Duration {
		held := t.scale(workspace)
		return leastTime(held.RateLimit, listPages(held)+held.Conversations)
	})
}

// leastTime is when a limit first allows the last of so many requests.
func leastTime(limit sandbox.RateLimit, requests int) time.Duration {
	switch {
	case limit.InFlight > 0:
		return time.Duration(requests) * latency / time.Duration(limit.InFlight)
	case limit.Kind == sandbox.TokenBucket:
		return time.Duration(requests-limit.Burst) * limit.Window / time.Duration(limit.Requests)
	}
	return time.Duration((requests-1)/limit.Requests) * limit.Window
}

// concurrencyFloor is the time for requests that wait on nothing but a free slot.
func concurrencyFloor(requests int) reference {
	return computedFloor(func(t *turn) time.Duration { return time.Duration(t.sized(requests)) * latency / concurrency })
}

func computedFloor(floor func(*turn) time.Duration) reference {
	return reference{"floor, computed", func(t *turn) (sample, error) { return sample{wall: floor(t)}, nil }}
}
