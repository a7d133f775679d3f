package cli

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jmoiron/sqlx"

	"odysync/api/sandbox"
)

// moveHome points at dir every variable from which a system finds the user's settings.
func moveHome(t *testing.T, dir string) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, dir)
	}
}

// saveList writes the file that sendList and verifyList submit.
func (w *world) saveList(lines ...string) {
	w.t.Helper()
	if err := os.WriteFile("list.csv", []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) saveTexts(n int) {
	lines := []string{"to,body"}
	for i := range n {
		lines = append(lines, fmt.Sprintf("+1512555%04d,Text %d", i, i))
	}
	w.saveList(lines...)
}

func (w *world) sendList(wantExit int, flags ...string) {
	w.t.Helper()
	w.run(wantExit, append([]string{"send", "list.csv", "--batch", "may", "--yes", "--report", "report.csv"}, flags...)...)
}

func (w *world) reported(column string) (cells []string) {
	w.t.Helper()
	table, err := csv.NewReader(strings.NewReader(strings.Join(w.lines("report.csv"), "\n"))).ReadAll()
	if err != nil {
		w.t.Fatal(err)
	}
	for _, row := range table[1:] {
		cells = append(cells, row[slices.Index(table[0], column)])
	}
	return cells
}

func (w *world) wantReported(column string, want ...string) {
	w.t.Helper()
	if diff := cmp.Diff(want, w.reported(column)); diff != "" {
		w.t.Fatalf("the report's %s (-want +got):\n%s\n%s", column, diff, w.output)
	}
}

func (w *world) wantDeliveries(want int) {
	w.t.Helper()
	if got := len(w.Deliveries()); got != want {
		w.t.Fatalf("%d deliveries, want %d\n%s", got, want, w.output)
	}
}

// answerWith gives every request the same reply, with no effect.
func (w *world) answerWith(status int, body string) {
	w.Intercept(func(out http.ResponseWriter, _ *http.Request, _ http.Handler) {
		out.WriteHeader(status)
		_, _ = fmt.Fprint(out, body)
	})
}

// loseReply leaves one delivered text of unknown outcome.
func (w *world) loseReply() {
	w.t.Helper()
	w.saveTexts(1)
	w.FailNext(sandbox.Send, sandbox.LateDropped)
	w.sendList(75, "--retries", "0")
	w.wantReported("outcome", "unknown")
}

func TestSendDeliversOnceThroughEveryFault(t *testing.T) {
	for seed, reply := range []sandbox.SendReply{sandbox.SendWrapped, sandbox.SendFlat, sandbox.SendEmpty} {
		options := sandbox.Options{Seed: uint64(seed), FaultRate: 0.3, SendReply: reply, RateLimit: sandbox.RateLimit{Requests: 50, Window: time.Minute, Headers: sandbox.QuotaNone}}
		inWorld(t, options, func(w *world) {
			w.saveTexts(200)
			w.sendList(0, "--retries", "30")
			w.wantDeliveries(200)
			w.sendList(0)
			w.wantRequests(sandbox.Send, 0, 0)
			w.wantSaid("0 new, 200 already done")
		})
	}
}

func TestSendReportsTheVendorsIDsAndInertCells(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("to,body,key", "+15125550100,a,=1+1")
		w.sendList(0)
		w.wantReported("to", "+15125550100")
		w.wantReported("key", "'=1+1")
		w.wantReported("vendor_id", w.Deliveries()[0].ID)
		if w.reported("request_id")[0] == "" {
			w.t.Error("the report has no request id")
		}
		w.sendList(2, "--report", "list.csv")
		w.sendList(2, "--report", "odysync.db")
		w.sendList(0)
		w.wantDeliveries(1)
	})
}

func TestSendRetriesAnUnknownRowWithin23Hours(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.loseReply()
		time.Sleep(23*time.Hour - time.Minute)
		w.sendList(0)
		w.wantReported("outcome", "done")
		w.wantDeliveries(1)
	})
}

func TestSendLeavesAnOldUnknownRowToAPerson(t *testing.T) {
	for _, want := range []struct {
		choice, outcome string
		deliveries      int
	}{{"skip", "skipped", 1}, {"resend", "done", 2}} {
		inWorld(t, sandbox.Options{}, func(w *world) {
			w.loseReply()
			for _, wait := range []time.Duration{23 * time.Hour, 2 * time.Hour} {
				time.Sleep(wait)
				w.sendList(4)
				w.wantRequests(sandbox.Send, 0, 0)
				w.wantSaid("row 2: unknown", "--unknown resend")
			}
			w.sendList(0, "--unknown", want.choice)
			w.sendList(0)
			w.wantSaid(fmt.Sprint(want.deliveries-1, " already done"))
			w.wantReported("outcome", want.outcome)
			w.wantDeliveries(want.deliveries)
		})
	}
}

func TestSkipLeavesATextThatIsSafeToRetry(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.loseReply()
		w.saveTexts(2)
		w.sendList(0, "--unknown", "skip")
		w.wantReported("outcome", "done", "done")
		w.wantDeliveries(2)
	})
}

func TestAProxyThatStoppedWaitingProvesNothing(t *testing.T) {
	for _, status := range []int{408, 499} {
		inWorld(t, sandbox.Options{}, func(w *world) {
			w.saveTexts(1)
			w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
				next.ServeHTTP(httptest.NewRecorder(), r)
				out.WriteHeader(status)
			})
			w.sendList(75)
			w.wantReported("outcome", "unknown")
			w.Intercept(nil)
			time.Sleep(25 * time.Hour)
			w.sendList(4)
			w.wantDeliveries(1)
		})
	}
}

func TestARejectionStandsUntilItsRowIsEditedOrTriedAgain(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(3)
		w.answerWith(400, "{}")
		w.sendList(4)
		ids, details := w.reported("request_id"), w.reported("detail")
		w.answerWith(402, "{}")
		w.sendList(3, "--concurrency", "1")
		w.wantReported("outcome", "pending", "rejected", "rejected")

		w.Intercept(nil)
		w.saveList("to,body", "+15125550000,Text 0", "+15125550001,Text 1", "+15125550002,Edited")
		w.sendList(4, "--limit", "1")
		w.wantReported("outcome", "done", "rejected", "pending")
		w.wantReported("detail", "", details[1], "")
		w.wantReported("request_id", w.reported("request_id")[0], ids[1], "")
		w.sendList(0)
		w.wantDeliveries(3)
	})
}

func TestSendKeepsThe23HourRuleInsideARun(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(1)
		began := time.Now()
		w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			if time.Since(began) > 24*time.Hour {
				next.ServeHTTP(out, r)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), r)
			time.Sleep(50 * time.Minute)
			out.WriteHeader(http.StatusBadGateway)
		})
		w.sendList(4, "--retries", "100", "--timeout", "55m")
		w.wantReported("outcome", "unknown")
		w.wantDeliveries(1)
		time.Sleep(time.Hour)
	})
}

func TestA4xxOnARetryProvesNothing(t *testing.T) {
	for _, c := range []struct{ status, exit int }{{400, 4}, {401, 3}} {
		t.Run(fmt.Sprint(c.status), func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.loseReply()
				w.answerWith(c.status, "{}")
				w.sendList(c.exit)
				w.wantReported("outcome", "unknown")
				w.Intercept(nil)
				time.Sleep(25 * time.Hour)
				w.sendList(4)
				w.wantDeliveries(1)
			})
		})
	}
}

func TestARowThatOnlyMetTheRateLimitStaysPending(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(2)
		w.answerWith(429, "{}")
		w.sendList(75, "--max-duration", "1m")
		w.wantReported("outcome", "pending", "pending")
		w.Intercept(nil)
		time.Sleep(25 * time.Hour)
		w.sendList(0)
		w.wantDeliveries(2)
	})
}

func TestAReplayOnAFirstAttemptIsUnknown(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("to,body,key", "+15125550100,Theirs,order-1")
		w.sendList(0, "--state", "theirs.db")
		w.saveList("to,body,key", "+15125550101,Ours,order-1")
		for range 2 { // a retry would be replayed too, and must not pass for done
			w.sendList(4)
			w.wantReported("outcome", "unknown")
			w.wantReported("vendor_id", "")
		}
		w.FailNext(sandbox.Send, sandbox.LateDropped)
		w.sendList(75, "--unknown", "resend", "--retries", "0")
		w.sendList(0)
		w.wantDeliveries(2)
		w.wantReported("key", w.Deliveries()[1].IdempotencyKey)
	})
}

func TestNoAttemptLeavesWithoutItsIntentOnDisk(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(10)
		w.sendList(0, "--limit", "1")
		state := sqlx.MustOpen("sqlite3", "odysync.db")
		defer func() { _ = state.Close() }()
		state.MustExec(`CREATE TRIGGER full BEFORE INSERT ON submission_bodies BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
		w.sendList(1)
		w.wantRequests(sandbox.Send, 0, 0)
		state.MustExec(`DROP TRIGGER full`)
		w.sendList(0)
		w.wantDeliveries(10)
	})
}

func TestARowsIdentityIsItsContent(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("\ufeffto,body", "+15125550100,One", "(512) 555-0100,One", "+15125550101,Two")
		w.sendList(0, "--region", "us")
		w.wantReported("outcome", "done", "duplicate", "done")
		time.Sleep(48 * time.Hour)

		w.saveList("Body;To", "Three;+15125550102", "Two, edited;+15125550101", "One;+1 512 555 0100")
		if err := os.Rename("list.csv", "renamed.txt"); err != nil {
			w.t.Fatal(err)
		}
		w.run(4, "send", "renamed.txt", "--batch", "may", "--yes", "--report", "report.csv")
		w.wantReported("outcome", "done", "conflict", "done")
		w.wantDeliveries(3)
	})
}

func TestBadRowsAreAllNamedAndNothingIsSent(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("to,body,key", "+15125550100,a,", "1.41556E+10,b,", "5125550101,c,", "+15125550102,d,17", "+15125550100,e,")
		w.sendList(2)
		w.wantSaid("row 3: to was rounded", "row 4: to has no country code", "row 5: key is a bare number", "row 6: has the same phone number or key as row 2", "4 bad rows")

		w.saveList("to,body,kee", "+15125550100,a,k-1")
		w.run(2, "send", "list.csv", "--yes")
		w.wantSaid("--batch")
		w.run(2, "send", "list.csv", "--batch", "may")
		w.wantSaid("--yes", "knows of nothing submitted before", "Ignored: kee")
		w.wantDeliveries(0)
	})
}

func TestRepeatsAreHeld(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveList("to,body,key", "+15125550100,Hi,a-1", "+15125550100,Hi,a-2")
		w.sendList(4)
		w.wantReported("outcome", "done", "held")
		w.sendList(4, "--batch", "june")
		w.wantReported("outcome", "conflict", "held")
		w.sendList(0, "--allow-repeats")
		w.wantDeliveries(2)

		w.saveList("to,body", "+15125550100,Hi")
		time.Sleep(7*24*time.Hour - time.Minute)
		w.sendList(4)
		time.Sleep(time.Minute)
		w.sendList(0)
		w.wantDeliveries(3)
	})
}

func TestAnotherAPIKeyNeedsSameWorkspace(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(3)
		w.sendList(0, "--limit", "1")
		w.wantReported("outcome", "done", "pending", "pending")
		t.Setenv("ODY_API_KEY", "ody_live_second0123456789")
		w.sendList(2)
		w.wantSaid("--same-workspace")
		w.sendList(0, "--same-workspace", "--limit", "1")
		w.sendList(0)
		w.wantDeliveries(3)
	})
}

func TestARehearsalNeverCountsAsTheRealThing(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.saveTexts(2)
		w.sendList(0)
		t.Setenv("ODY_API_KEY", "ody_test_first0123456789")
		w.sendList(0)
		w.wantDeliveries(4)
		w.sendList(0, "--dry-run", "--ody-url", "http://127.0.0.1:2")
		w.wantSaid("2 new")
	})
}

func TestARejectedRowStopsNothingAndMayBeEdited(t *testing.T) {
	inWorld(t, sandbox.Options{Undeliverable: []string{"+15125550100"}}, func(w *world) {
		w.saveList("to,body,key", "+15125550100,a,k-1", "+15125550101,b,k-2")
		w.sendList(4)
		w.wantReported("outcome", "rejected", "done")
		w.wantSaid("cannot receive texts")
		w.saveList("to,body,key", "+15125550109,a,k-1", "+15125550101,b,k-2")
		w.sendList(0)
		w.wantDeliveries(2)
	})
}

func TestARefusalOrAnOutageLeavesTheRestPending(t *testing.T) {
	for _, c := range []struct {
		name         string
		status, exit int
		message      string
		first        []string
	}{
		{"a bad key", 401, 3, "", nil},
		{"no credit", 402, 3, "", nil},
		{"a missing scope", 403, 3, "The key lacks messages:send.", nil},
		{"no number to send from", 409, 3, "There is no active number.", nil},
		{"a 403 that could be about the recipient", 403, 3, "", slices.Repeat([]string{"rejected"}, 10)},
		{"a 409 that could be", 409, 3, "", slices.Repeat([]string{"rejected"}, 10)},
		{"an outage", 503, 75, "", []string{"unknown", "unknown", "unknown"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.saveTexts(50)
				w.answerWith(c.status, fmt.Sprintf(`{"error":{"message":%q}}`, c.message))
				w.sendList(c.exit, "--concurrency", "1")
				want := slices.Repeat([]string{"pending"}, 50)
				copy(want, c.first)
				w.wantReported("outcome", want...)
				w.Intercept(nil)
				w.sendList(0)
				w.wantDeliveries(50)
			})
		})
	}
}

func TestARefusalIsReportedOnlyForRowsThatMetIt(t *testing.T) {
	inWorld(t, sandbox.Options{NoSendingNumber: true, Latency: time.Second}, func(w *world) {
		w.saveTexts(50)
		w.sendList(3)
		ids := slices.DeleteFunc(w.reported("request_id"), func(id string) bool { return id == "" })
		if len(ids) != w.Requests() {
			w.t.Errorf("%d rows have a request id, after %d requests", len(ids), w.Requests())
		}
	})
}

func TestTextsToOneRecipientGoInFileOrder(t *testing.T) {
	inWorld(t, sandbox.Options{Seed: 1, FaultRate: 0.3, Latency: 50 * time.Millisecond}, func(w *world) {
		lines := []string{"to,body,key"}
		for i := range 120 {
			lines = append(lines, fmt.Sprintf("+1512555010%d,%03d,k-%[2]d", i%6, i))
		}
		w.saveList(lines...)
		for range 200 { // each fault ends its recipient's turn in that run
			if w.try("send", "list.csv", "--yes", "--retries", "0") == 0 {
				break
			}
		}
		w.wantDeliveries(120)
		last := map[string]string{}
		for _, d := range w.Deliveries() {
			if d.Body < last[d.To] {
				w.t.Fatalf("%s got %s after %s", d.To, d.Body, last[d.To])
			}
			last[d.To] = d.Body
		}
	})
}

func TestASignalLetsTextsInFlightFinish(t *testing.T) {
	inWorld(t, sandbox.Options{Latency: time.Second}, func(w *world) {
		w.saveTexts(3)
		w.before("messages", 2, func() { w.signal() })
		w.sendList(75, "--concurrency", "1")
		w.wantReported("outcome", "done", "done", "pending")
	})
}

// Keys outlive a release: another spelling would send a resumed list again.
func TestDryRunNeedsNoKeyAndKeysNeverChange(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		t.Setenv("ODY_API_KEY", "")
		w.saveList("to,body,key", "+15125550100,a & b,", "+15125550101,b,café-1", "+15125550102,c,"+strings.Repeat("k", 201), "+15125550103,d,own key")
		w.run(0, "send", "list.csv", "--batch", "may", "--dry-run")
		w.wantSaid(`{"key":"odysync-e4047827efa28dc5d407970f14e39b6f","to":"+15125550100","body":"a & b"}`, `"odysync-c424537f1834377023ef24bfc0b00dc6"`, `"odysync-b3aed3fdd271a2a568c65f3b07937a9f"`, `"key":"own key"`)
		if entries, _ := os.ReadDir("."); len(entries) != 1 || w.Requests() > 0 {
			w.t.Errorf("a dry run made %d requests and left %v", w.Requests(), entries)
		}
	})
}

func TestSendKeepsEverySlotBusy(t *testing.T) {
	inWorld(t, sandbox.Options{Latency: 50 * time.Millisecond}, func(w *world) {
		w.saveTexts(640)
		began := time.Now()
		w.sendList(0)
		const rounds, slowStart = 640 / 32, 5
		if took := time.Since(began) - time.Second; took > (rounds+slowStart)*50*time.Millisecond || w.PeakInFlight() != 32 {
			w.t.Errorf("took %s of virtual time, with at most %d in flight", took, w.PeakInFlight())
		}
	})
}

func TestSubmitDemos(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		w.run(0, "send", "--demo", "--yes")
		w.wantDeliveries(5)
		w.run(0, "verify", "--demo", "--yes", "--report", "report.csv")
		w.wantReported("status", "approved", "approved", "declined", "approved", "declined")
		w.run(0, "status", "--demo", "--json")
		w.wantSaid(`"toden"`, `"declined"`)
	})
}
