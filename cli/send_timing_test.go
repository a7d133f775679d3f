package cli

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odysync/api/sandbox"
)

// clockRequests notes when each request arrives, in UTC. A world starts at midnight on 1 January.
func (w *world) clockRequests() (want func(times ...string)) {
	var got []string
	w.on("messages", func(int, http.ResponseWriter, *http.Request) bool {
		got = append(got, time.Now().UTC().Format("2 15:04"))
		return false
	})
	return func(times ...string) {
		w.t.Helper()
		if diff := cmp.Diff(times, got); diff != "" {
			w.t.Fatalf("requests (-want +got):\n%s\n%s", diff, w.output)
		}
	}
}

func TestHoursHoldEachRowForItsOwnZone(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("to,body", "+442079460958,London", "+2348031234567,Lagos", "+15125550111,Austin")
		wantTimes := w.clockRequests()
		w.sendList(75, "--hours", "09:00-20:00", "--max-duration", "8h30m")
		w.wantSaid("2 texts will wait", "--hours lets the next row go only at")
		w.wantReported("outcome", "pending", "done", "done")
		w.sendList(0, "--hours", "09:00-20:00")
		w.wantTexts("+15125550111 Austin", "+2348031234567 Lagos", "+442079460958 London")
		wantTimes("1 00:00", "1 08:00", "1 09:00")
	})
}

func TestHoursEndInTheMiddleOfASlowList(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		lines := []string{"to,body,key"}
		for i := range 5 {
			lines = append(lines, fmt.Sprintf("+15125550111,T%d,k-%[1]d", i))
		}
		w.saveList(lines...)
		wantTimes := w.clockRequests()
		w.sendList(0, "--hours", "09:00-19:30", "--rate", "1/hour")
		wantTimes("1 00:00", "1 01:00", "1 15:00", "1 16:00", "1 17:00")
		w.wantTexts("+15125550111 T0", "+15125550111 T1", "+15125550111 T2", "+15125550111 T3", "+15125550111 T4")
	})
}

func TestARetryWaitsForTheHoursToo(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(1)
		w.FailNext(sandbox.Send, sandbox.LateDropped)
		wantTimes := w.clockRequests()
		w.sendList(0, "--hours", "09:00-18:30", "--rate", "1/hour")
		wantTimes("1 00:00", "1 15:00")
		w.wantReported("outcome", "done")
		w.wantDeliveries(1)
	})
}

func TestAVerySlowRateIsNoOutage(t *testing.T) {
	inWorld(t, sandbox.Options{RateLimit: sandbox.RateLimit{Requests: 2, Window: time.Minute}}, func(w *world) {
		w.saveTexts(6)
		w.sendList(0, "--rate", "12/day")
		w.wantDeliveries(6)
	})
}

func TestTheRateHoldsFromOneRunToTheNext(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(5)
		wantTimes := w.clockRequests()
		w.sendList(75, "--rate", "1/min", "--max-duration", "150s")
		w.wantSaid("in about 4m")
		w.sendList(0, "--rate", "1/min")
		wantTimes("1 00:00", "1 00:01", "1 00:02", "1 00:03", "1 00:04")
		w.wantDeliveries(5)
	})
}
