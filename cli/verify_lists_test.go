package cli

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

func TestCheckListsAsPeopleHaveThem(t *testing.T) {
	const bank = "Client No,Full Name,BVN,NIN,DOB\nC7,Ngozi Eze,22334455661,55667788991,9-Nov-85"
	for _, c := range []struct {
		name, list string
		flags      []string
		want       string // the check, or else a part of the refusal
	}{
		{"a bank's export", bank, []string{"--set", "country=NG", "--set", "idType=nin", "--column", "idNumber=NIN"}, "NG nin 55667788991 C7 1985-11-09"},
		{"two columns of numbers", bank, []string{"--set", "country=NG", "--set", "idType=nin"}, `--column "idNumber=BVN" or --column "idNumber=NIN"`},
		{"the wrong one chosen", bank, []string{"--set", "country=NG", "--set", "idType=nin", "--column", "idNumber=BVN"}, "idType is not bvn"},
		{"the order in the heading", checkColumns + ",Birth date (mm/dd/yyyy)\nNG,bvn,22334455661,C7,11/09/1985", nil, "NG bvn 22334455661 C7 1985-11-09"},
		{"a heading that --date-order contradicts", checkColumns + ",DOB (mm/dd/yyyy)\nNG,bvn,22334455661,C7,11/09/1985", []string{"--date-order", "dmy"}, "mixes"},
		{"both orders", checkColumns + ",dob\nNG,bvn,22334455661,a,01/02/1985\nNG,bvn,22334455662,b,13/02/1985\nNG,bvn,1,c,02/13/1985", []string{"--skip-bad-rows"}, "mixes"},
		{"a column left out", checkColumns + ",Born\nNG,bvn,22334455661,C7,Lagos", []string{"--column", "dateOfBirth="}, "NG bvn 22334455661 C7 "},
	} {
		t.Run(c.name, func(t *testing.T) {
			atToden(t, sandbox.TodenOptions{}, func(w *world) {
				w.saveList(c.list)
				if !strings.HasPrefix(c.want, "NG") {
					w.verifyList(2, c.flags...)
					w.wantSaid(c.want)
					w.wantCharges(0)
					return
				}
				w.verifyList(0, c.flags...)
				check := w.Charges()[0]
				if got := strings.Join([]string{check.Country, check.IDType, check.IDNumber, check.ExternalUserID, check.UserData.DateOfBirth}, " "); got != c.want {
					w.t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestBadChecksAreReportedWithoutTheirNumbers(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveList(checkColumns, "NG,bvn,2233445566,ada", "NG,bvn,bo,223 3445 5662", "NG,bvn,22334455663,cy")
		w.verifyList(4, "--skip-bad-rows")
		w.wantReported("outcome", "bad", "bad", "done")
		w.wantReported("externalUserId", "ada", "***********62", "cy")
		if report := strings.Join(w.lines("report.csv"), "\n"); strings.Contains(report+w.output, "33445") {
			w.t.Error(report, w.output)
		}
	})
}

func TestAnExistingCheckIsNotTakenForOurs(t *testing.T) {
	for _, c := range []struct {
		name, user string
		age        time.Duration
	}{{"it has ended", "ada", time.Hour}, {"it is of another user", "bo", 0}} {
		t.Run(c.name, func(t *testing.T) {
			atToden(t, sandbox.TodenOptions{CheckTime: time.Minute}, func(w *world) {
				w.saveList(checkColumns+",requestId", "NG,bvn,22334455611,"+c.user+",kyc-1")
				w.verifyList(0, "--state", "theirs.db")
				time.Sleep(c.age)
				w.saveList(checkColumns+",requestId", "NG,bvn,22334455622,ada,kyc-1")
				for range 2 {
					w.verifyList(4, "--wait")
					w.wantReported("outcome", "unknown")
					w.wantReported("status", "")
				}
				w.wantNotInState("22334455622")
			})
		})
	}
}

func TestAUserIDThatLostItsZerosIsHeld(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveList(checkColumns, "NG,bvn,22334455611,000123")
		w.verifyList(0)
		w.saveList(checkColumns, "NG,bvn,22334455611,123")
		w.verifyList(4)
		w.wantReported("outcome", "held")
		w.wantCharges(1)
	})
}

func TestCorrectingOneRowCostsOneCheck(t *testing.T) {
	atToden(t, sandbox.TodenOptions{CheckTime: time.Hour}, func(w *world) {
		list := []string{checkColumns + ",lastName", "NG,bvn,22334455611,a,Ese", "NG,bvn,22334455622,b,Obi"}
		w.saveList(list...)
		w.verifyList(0, "--concurrency", "1")
		w.Review(w.Charges()[0].VerificationID, "declined", "document_data_mismatch")
		w.verifyList(0)
		w.wantReported("next_step", "correct the name or date of birth, and submit that row alone, under a new requestId or --batch", "run again to collect the result")
		w.verifyList(4, "--batch", "june")
		w.wantCharges(2)
		w.saveList(list[0], "NG,bvn,22334455611,a,Eze", list[2])
		w.verifyList(4, "--batch", "june")
		w.wantReported("outcome", "done", "held")
		w.wantCharges(3)
	})
}

func TestA500ForEveryRowStopsTheRun(t *testing.T) {
	atToden(t, sandbox.TodenOptions{RateLimit: sandbox.RateLimit{Requests: -1}}, func(w *world) {
		w.saveChecks(1000)
		w.answerWith(500, "{}")
		w.verifyList(75)
		if w.Requests() > 45 {
			w.t.Errorf("%d requests", w.Requests())
		}
	})
}

func TestTheReportShowsAReviewersOverride(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveChecks(1)
		w.verifyList(0)
		w.on(w.Charges()[0].VerificationID, func(_ int, out http.ResponseWriter, _ *http.Request) bool {
			_, _ = fmt.Fprint(out, `{"status":"approved","checkStatus":"failed"}`)
			return true
		})
		w.verifyList(0)
		w.wantReported("status", "approved")
		w.wantReported("checkStatus", "failed")
	})
}

func TestOneChecksFailedPollDoesNotHideAnothers(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveChecks(2)
		w.verifyList(0, "--concurrency", "1")
		w.Intercept(func(out http.ResponseWriter, r *http.Request, _ http.Handler) {
			if strings.HasSuffix(r.URL.Path, w.Charges()[0].VerificationID) {
				out.WriteHeader(http.StatusInternalServerError)
			} else {
				out.WriteHeader(http.StatusNotFound)
			}
		})
		w.verifyList(75, "--concurrency", "1")
		w.wantSaid("row 2: Toden failed", "row 3: Toden rejected")
	})
}

// The archive holds lists that release 0.1.0 submitted, and that are now read otherwise or
// refused, with its state. It is never to be made anew.
func TestListsThatTheFirstReleaseSubmittedAreKnownAgain(t *testing.T) {
	archive := must(zip.OpenReader("testdata/release-0.1.0-lists.zip"))
	defer archive.Close()
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		must(0, os.CopyFS(".", archive))
		t.Setenv("ODYSYNC_ODY_URL", "http://127.0.0.1:18743")
		t.Setenv("ODYSYNC_TODEN_URL", "http://127.0.0.1:18743")
		stored := must(os.ReadFile("odysync.db"))
		for _, flag := range []string{"--dry-run", "--yes"} {
			if !bytes.Equal(stored, must(os.ReadFile("odysync.db"))) {
				w.t.Fatal("a dry run changed the state")
			}
			w.run(0, "send", "texts.csv", "--batch", "may", "--region", "US", flag)
			w.wantSaid("0 new, 3 already done")
			w.run(0, "verify", "checks.csv", "--batch", "may", flag)
			w.wantSaid("0 new, 2 already done")
		}
		w.saveList(checkColumns, "NG,bvn,22334455611,123")
		w.verifyList(4, "--batch", "june")
		w.wantReported("outcome", "held")
		w.wantDeliveries(0)
		w.wantCharges(0)
	})
}
