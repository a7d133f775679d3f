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
		firstPage := t.serve(workspace).origin + "/v1/api/contacts?limit=200"
		began := time.Now()
		cursor, err := nextCursor(firstPage)
		for cursor != "" {
			cursor, err = nextCursor(firstPage + "&cursor=" + url.QueryEscape(cursor))
		}
		return sample{wall: time.Since(began)}, err
	}}
}

func nextCursor(page string) (string, error) {
	request, err := http.NewRequest(http.MethodGet, page, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+apiKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s", page, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return gjson.GetBytes(body, "nextCursor").Str, err
}

// rateFloor is when the window of the last page opens.
func rateFloor(workspace sandbox.Options) reference {
	const callsPage = 1
	requests := (workspace.Contacts+199)/200 + (workspace.Conversations+99)/100 + callsPage
	return computedFloor(time.Duration((requests-1)/workspace.RateLimit.Requests) * workspace.RateLimit.Window)
}

// concurrencyFloor is the time for requests that wait on nothing but a free slot.
func concurrencyFloor(requests int) reference {
	return computedFloor(time.Duration(requests) * latency / concurrency)
}

func computedFloor(floor time.Duration) reference {
	return reference{"floor, computed", func(*turn) (sample, error) { return sample{wall: floor}, nil }}
}
