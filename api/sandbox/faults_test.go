package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

// symptom says how a request went, as a client would see it.
func symptom(r reply, err error) string {
	switch {
	case err != nil && r.status == 0:
		return "no reply"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Sprint(r.status, " broke off")
	case r.header.Get("Content-Type") == "text/html":
		return fmt.Sprint(r.status, " html")
	case len(r.body) <= 2:
		return fmt.Sprintf("%d %q", r.status, r.body)
	case !gjson.Valid(r.body):
		return fmt.Sprint(r.status, " not json")
	}
	return fmt.Sprint(r.status, " json")
}

func TestFaultsLookAlikeInMemoryAndOverHTTP(t *testing.T) {
	for fault, want := range map[sandbox.Fault]struct {
		symptom    string
		deliveries int
	}{
		sandbox.Internal:       {"500 json", 0},
		sandbox.BadGateway:     {"502 html", 0},
		sandbox.Unavailable:    {"503 html", 0},
		sandbox.GatewayTimeout: {"504 html", 0},
		sandbox.Dropped:        {"no reply", 0},
		sandbox.LateInternal:   {"500 json", 1},
		sandbox.LateBadGateway: {"502 html", 1},
		sandbox.LateDropped:    {"no reply", 1},
		sandbox.HalfBody:       {"201 broke off", 1},
		sandbox.HalfJSON:       {"201 not json", 1},
		sandbox.NoBody:         {`201 ""`, 1},
		sandbox.HTMLPage:       {"201 html", 1},
		sandbox.EmptyObject:    {`201 "{}"`, 1},
	} {
		for _, c := range []caller{inMemory(t, sandbox.Options{}), overHTTP(t, sandbox.Options{})} {
			c.FailNext(sandbox.Send, fault)
			equal(t, "another route", symptom(c.try("/v1/api/calls", "")), "200 json")
			equal(t, c.origin, symptom(c.try("/v1/api/messages", hello)), want.symptom)
			equal(t, "deliveries after "+want.symptom, len(c.Deliveries()), want.deliveries)
			equal(t, "the next request", symptom(c.try("/v1/api/messages", hello)), "201 json")
		}
	}
}

func TestFaultRateIsSeededAndCanBeSwitchedOff(t *testing.T) {
	faulty := func(c caller) (positions []int) {
		for i := range 400 {
			if symptom(c.try("/v1/api/calls", "")) != "200 json" {
				positions = append(positions, i)
			}
		}
		return positions
	}
	opts := sandbox.Options{Seed: 7, FaultRate: 0.25}
	c := inMemory(t, opts)
	first := faulty(c)
	if len(first) < 70 || len(first) > 130 {
		t.Errorf("%d of 400 replies were faulty, want about 100", len(first))
	}
	equal(t, "the same seed", faulty(inMemory(t, opts)), first)
	c.SetFaults(0)
	equal(t, "switched off", faulty(c), nil)
}

func TestADeadlineEndsEveryWait(t *testing.T) {
	for name, tc := range map[string]struct {
		latency time.Duration
		faults  []sandbox.Fault
		read    string
	}{
		"for headers":   {time.Minute, nil, ""},
		"in silence":    {0, []sandbox.Fault{sandbox.Stall}, ""},
		"between drops": {0, []sandbox.Fault{sandbox.Trickle}, `{"c`},
	} {
		inVirtualTime(t, sandbox.Options{Latency: tc.latency}, func(t *testing.T, c caller) {
			c.FailNext(sandbox.Calls, tc.faults...)
			c.client.Timeout = 3500 * time.Millisecond
			began := time.Now()
			got, err := c.try("/v1/api/calls", "")
			var timeout interface{ Timeout() bool }
			equal(t, name+" timed out", errors.As(err, &timeout) && timeout.Timeout(), true)
			equal(t, name+" took", time.Since(began), c.client.Timeout)
			equal(t, name+" read", got.body, tc.read)
		})
	}
}

func TestACancelledRequestNeverArrives(t *testing.T) {
	c := inMemory(t, sandbox.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, c.origin, nil)
	response, err := c.Transport().RoundTrip(request)
	if err == nil {
		_ = response.Body.Close()
	}
	equal(t, "error", err, context.Canceled)
	equal(t, "requests", c.Requests(), 0)
}

func TestLatencyOverlapsAndIsCounted(t *testing.T) {
	inVirtualTime(t, sandbox.Options{Latency: time.Second}, func(t *testing.T, c caller) {
		began := time.Now()
		var clients sync.WaitGroup
		for range 5 {
			clients.Go(func() {
				c.get("calls")
				c.get("calls")
			})
		}
		clients.Wait()
		equal(t, "time", time.Since(began), 2*time.Second)
		equal(t, "peak", c.PeakInFlight(), 5)
		c.ResetCounters()
		c.get("calls")
		equal(t, "after a reset", []int{c.PeakInFlight(), c.Requests()}, []int{1, 1})
	})
}

func TestAHookCanAnswerInTheSandboxsPlace(t *testing.T) {
	c := inMemory(t, sandbox.Options{})
	c.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Length", "10")
		_, _ = io.WriteString(w, "short")
	})
	equal(t, "hooked", symptom(c.try("/v1/api/calls", "")), "200 broke off")
	c.Intercept(nil)
	equal(t, "unhooked", c.get("calls").body, `{"calls":[]}`)
	equal(t, "requests", c.Requests(sandbox.Calls), 2)
}
