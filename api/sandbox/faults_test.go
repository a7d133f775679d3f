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
	for _, test := range []struct {
		name       string
		fault      sandbox.Fault
		symptom    string
		deliveries int
	}{
		{"500", sandbox.Internal, "500 json", 0},
		{"502", sandbox.BadGateway, "502 html", 0},
		{"503", sandbox.Unavailable, "503 html", 0},
		{"504", sandbox.GatewayTimeout, "504 html", 0},
		{"dropped", sandbox.Dropped, "no reply", 0},
		{"500 after sending", sandbox.LateInternal, "500 json", 1},
		{"502 after sending", sandbox.LateBadGateway, "502 html", 1},
		{"dropped after sending", sandbox.LateDropped, "no reply", 1},
		{"half a body", sandbox.HalfBody, "201 broke off", 1},
		{"half the JSON", sandbox.HalfJSON, "201 not json", 1},
		{"no body", sandbox.NoBody, `201 ""`, 1},
		{"a web page", sandbox.HTMLPage, "201 html", 1},
		{"an empty object", sandbox.EmptyObject, `201 "{}"`, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			for _, c := range []caller{inMemory(t, sandbox.Options{}), overHTTP(t, sandbox.Options{})} {
				c.FailNext(sandbox.Send, test.fault)
				equal(t, "another route", symptom(c.try("/v1/api/calls", "")), "200 json")
				equal(t, c.origin, symptom(c.try("/v1/api/messages", hello)), test.symptom)
				equal(t, "deliveries after "+test.symptom, len(c.Deliveries()), test.deliveries)
				equal(t, "the next request", symptom(c.try("/v1/api/messages", hello)), "201 json")
			}
		})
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
	for _, test := range []struct {
		name    string
		latency time.Duration
		faults  []sandbox.Fault
		read    string
	}{
		{"for headers", time.Minute, nil, ""},
		{"in silence", 0, []sandbox.Fault{sandbox.Stall}, ""},
		{"between drops", 0, []sandbox.Fault{sandbox.Trickle}, `{"c`},
	} {
		t.Run(test.name, func(t *testing.T) {
			inVirtualTime(t, sandbox.Options{Latency: test.latency}, func(t *testing.T, c caller) {
				c.FailNext(sandbox.Calls, test.faults...)
				c.client.Timeout = 3500 * time.Millisecond
				began := time.Now()
				got, err := c.try("/v1/api/calls", "")
				var timeout interface{ Timeout() bool }
				equal(t, "timed out", errors.As(err, &timeout) && timeout.Timeout(), true)
				equal(t, "took", time.Since(began), c.client.Timeout)
				equal(t, "read", got.body, test.read)
			})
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
