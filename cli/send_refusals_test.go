package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

// refuse answers the texts whose requests match a pattern.
func (w *world) refuse(pattern string, status int, reply string) {
	matches := regexp.MustCompile(pattern).Match
	w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if !matches(body) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(out, r)
			return
		}
		out.WriteHeader(status)
		_, _ = fmt.Fprint(out, reply)
	})
}

func (w *world) countReported(outcome string) int {
	return len(slices.DeleteFunc(w.reported("outcome"), func(other string) bool { return other != outcome }))
}

func TestARefusedRecipientStopsNoRun(t *testing.T) {
	for _, status := range []int{403, 409} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.saveTexts(300)
				w.refuse(`Text \d*[02468]7"`, status, `{"error":{"message":"The recipient has opted out."}}`)
				for range 2 { // the second run meets them one after another
					w.sendList(4)
					if w.wantDeliveries(286); w.countReported("rejected") != 14 {
						w.t.Fatal(w.output)
					}
				}
			})
		})
	}
}

func TestRejectedRowsDoNotUseUpTheLimit(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(12)
		w.refuse(`Text [0-4]"`, 403, "{}")
		for _, delivered := range []int{0, 5, 7} {
			w.sendList(4, "--limit", "5")
			w.wantDeliveries(delivered)
		}
	})
}

func TestAnErrorWithAStatusOfSuccessIsNotDone(t *testing.T) {
	for _, c := range []struct{ name, reply, outcome string }{
		{"an error", `{"error":{"code":"internal","message":"No route."}}`, "unknown"},
		{"a list of errors", `{"errors":["No route."]}`, "unknown"},
		{"no success", `{"success":false}`, "unknown"},
		{"a message that has failed", `{"message":{"id":"m1","status":"failed"}}`, "unknown"},
		{"an empty error", `{"id":"m1","error":null,"errors":[]}`, "done"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.saveTexts(1)
				w.answerWith(200, c.reply)
				w.sendList(map[string]int{"unknown": 4, "done": 0}[c.outcome])
				w.wantReported("outcome", c.outcome)
				w.sendList(0, "--unknown", "skip")
				w.wantRequests(sandbox.Send, 0, 0)
			})
		})
	}
}

func TestABatchIsTheSameHoweverItIsSpelled(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(2)
		w.sendList(0, "--batch", "Spring-Sale", "--limit", "1")
		time.Sleep(9 * 24 * time.Hour)
		w.sendList(0, "--batch", "spring sale")
		w.wantSaid("Spring-Sale", "1 new, 1 already done")
		w.wantDeliveries(2)
	})
}

func TestAListIsNotSentAgainWithAnotherState(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(400)
		w.answerWith(401, "{}")
		w.sendList(3, "--state", "nothing-went.db")
		w.Intercept(nil)
		w.sendList(0, "--state", "first.db")
		time.Sleep(48 * time.Hour)

		for _, rows := range []int{400, 30, 500} {
			w.saveTexts(rows)
			w.sendList(2)
			w.wantSaid("first.db")
		}
		w.wantDeliveries(400)
		notes, _ := filepath.Glob(filepath.Join(must(os.UserConfigDir()), "odysync", "lists", "*"))
		if len(notes) != 1 || regexp.MustCompile(`\+1512|Text`).Match(must(os.ReadFile(notes[0]))) {
			w.t.Errorf("want one note with nothing of the list in %v", notes)
		}
		w.saveTexts(2)
		w.sendList(0, "--allow-repeats")
		w.wantDeliveries(402)
	})
}

func TestAHomeThatCannotBeWrittenStopsNoRun(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(2)
		moveHome(t, must(filepath.Abs("list.csv")))
		w.sendList(0)
		w.wantDeliveries(2)
	})
}

func TestAListFromAnotherMachineStopsAfterAFewReplays(t *testing.T) {
	inWorld(t, sandbox.Options{Latency: time.Second}, func(w *world) {
		w.saveTexts(100)
		w.sendList(0, "--state", "theirs.db")
		moveHome(t, t.TempDir())
		w.sendList(4)
		w.wantSaid("gone before")
		if w.Requests() > 10 || strings.Contains(w.output, "resend") {
			w.t.Errorf("%d requests:\n%s", w.Requests(), w.output)
		}
		time.Sleep(48 * time.Hour) // Ody has forgotten the keys
		w.sendList(2)
		w.wantSaid("gone before")
		w.wantDeliveries(100)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
