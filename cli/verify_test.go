package cli

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

const checkColumns = "country,idType,idNumber,externalUserId"

func atToden(t *testing.T, account sandbox.TodenOptions, test func(*world)) {
	t.Helper()
	t.Setenv("TODEN_API_KEY", "sk_live_first0123456789")
	t.Setenv("ODYSYNC_TODEN_URL", "http://127.0.0.1:1")
	inWorld(t, sandbox.Options{Toden: account}, test)
}

func (w *world) saveChecks(n int) {
	lines := []string{checkColumns}
	for i := range n {
		lines = append(lines, fmt.Sprintf("NG,bvn,2233%05d11,user-%[1]d", i))
	}
	w.saveList(lines...)
}

func (w *world) verifyList(wantExit int, flags ...string) {
	w.t.Helper()
	w.run(wantExit, append([]string{"verify", "list.csv", "--batch", "may", "--yes", "--report", "report.csv"}, flags...)...)
}

func (w *world) wantCharges(want int) {
	w.t.Helper()
	if got := len(w.Charges()); got != want {
		w.t.Fatalf("%d charges, want %d\n%s", got, want, w.output)
	}
}

func TestVerifyPacesItselfThrough15MinuteWindows(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveChecks(400)
		began := time.Now()
		w.verifyList(0)
		w.wantSaid("in about 1h0m", "submitting should finish at about "+began.Add(time.Hour).Format("15:04"), "result to come")
		w.wantRequests(sandbox.Status, 0, 0)
		if took := time.Since(began); took < time.Hour || took > 61*time.Minute || w.Throttled() > 0 {
			w.t.Errorf("took %s and met %d refusals; want five windows of 90 and none", took, w.Throttled())
		}
		w.wantCharges(400)
	})
}

func TestVerifyResumesAcrossRunsWithSubmissionsFirst(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveChecks(200)
		for range 2 {
			w.verifyList(75, "--max-duration", "5m")
			w.wantRequests(sandbox.Status, 0, 0)
			if slices.Contains(w.reported("outcome"), "unknown") {
				w.t.Fatal("a row that only waited its turn is unknown")
			}
			time.Sleep(15 * time.Minute)
		}
		w.verifyList(0, "--wait")
		w.wantReported("status", slices.Repeat([]string{"approved"}, 200)...)
		w.wantCharges(200)
	})
}

func TestShortRunsStillPollEveryCheck(t *testing.T) {
	atToden(t, sandbox.TodenOptions{CheckTime: 1000 * time.Hour}, func(w *world) {
		w.saveChecks(150)
		w.verifyList(0)
		w.Review(w.Charges()[149].VerificationID, "approved", "")
		for range 2 {
			time.Sleep(15 * time.Minute)
			w.verifyList(75, "--max-duration", "5m", "--concurrency", "1")
		}
		if !slices.Contains(w.reported("status"), "approved") {
			w.t.Error("checks that never end kept the last one from being polled")
		}
	})
}

func TestDeclinedIsAResult(t *testing.T) {
	for _, older := range []bool{false, true} {
		atToden(t, sandbox.TodenOptions{OlderStatuses: older, NoRequestIDEcho: older}, func(w *world) {
			w.saveList(checkColumns, "NG,bvn,22334455600,ada", "NG,nin,22334455611,ada")
			w.verifyList(0)
			w.wantReported("status", "processing", "processing")
			w.Review(w.Charges()[slices.IndexFunc(w.Charges(), func(c sandbox.Check) bool { return c.IDType == "nin" })].VerificationID, "in_review", "")
			w.verifyList(0, "--wait") // a reviewer is not waited for
			w.wantRequests(sandbox.Verify, 0, 0)
			w.wantReported("reasonCode", "identity_not_found", "")
			w.wantReported("next_step", "correct the ID number, and submit that row alone, under a new requestId or --batch", "wait for the reviewer, then run again")

			w.verifyList(4, "--batch", "june")
			w.wantReported("outcome", "held", "held")
			w.saveList(checkColumns, "NG,bvn,22334455601,ada")
			w.verifyList(4)
			w.wantReported("outcome", "conflict")
			w.verifyList(0, "--batch", "june")
			w.wantCharges(3)
		})
	}
}

func TestTodens500IsLeftForALaterRun(t *testing.T) {
	atToden(t, sandbox.TodenOptions{RefuseReusedKey: true}, func(w *world) {
		w.saveList(checkColumns+",metadata.crmId", "NG,bvn,22334455600,ada,7", "NG,bvn,22334455611,bo,8")
		w.FailNext(sandbox.Verify, sandbox.LateInternal)
		w.verifyList(4, "--concurrency", "1")
		w.wantRequests(sandbox.Verify, 2, 2)
		w.wantReported("outcome", "unknown", "done")

		time.Sleep(90 * 24 * time.Hour)
		// The heading's case would change the bytes, were they not the stored ones.
		w.saveList(strings.ToUpper(checkColumns+",metadata.crmId"), "NG,bvn,22334455600,ada,7")
		w.verifyList(0)
		w.wantReported("reasonCode", "identity_not_found")
		w.wantCharges(2)
	})
}

func TestAnUnknownCheckThatTodenRefusesCanBeSkipped(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveChecks(1)
		w.FailNext(sandbox.Verify, sandbox.Internal)
		w.verifyList(4)
		w.answerWith(422, `{"error":"missing_documents"}`)
		w.verifyList(4)
		w.wantReported("outcome", "unknown")
		w.verifyList(0, "--unknown", "skip")
		w.wantReported("outcome", "skipped")
	})
}

func TestTodensRefusals(t *testing.T) {
	for _, c := range []struct {
		name     string
		account  sandbox.TodenOptions
		exit     int
		outcomes string
	}{
		{"another organisation's requestId", sandbox.TodenOptions{ForeignRequests: []string{"kyc-2"}}, 4, "done rejected done"},
		{"ID type not allowed", sandbox.TodenOptions{AllowedIDTypes: []string{"bvn"}}, 4, "done rejected done"},
		{"credit", sandbox.TodenOptions{Credit: 1}, 3, "done pending pending"},
		{"business not approved", sandbox.TodenOptions{NotApproved: true}, 3, "pending pending pending"},
	} {
		t.Run(c.name, func(t *testing.T) {
			atToden(t, c.account, func(w *world) {
				w.saveList(checkColumns+",requestId", "NG,bvn,22334455601,a,kyc-1", "NG,nin,22334455602,b,kyc-2", "NG,bvn,22334455603,c,kyc-3")
				w.verifyList(c.exit, "--concurrency", "1")
				w.wantReported("outcome", strings.Fields(c.outcomes)...)
			})
		})
	}
}

func TestAFailingPollDoesNotHideTheOthers(t *testing.T) {
	for _, c := range []struct{ status, exit int }{{400, 4}, {403, 4}, {404, 4}, {500, 75}, {503, 75}} {
		t.Run(fmt.Sprint(c.status), func(t *testing.T) {
			atToden(t, sandbox.TodenOptions{}, func(w *world) {
				w.saveChecks(2)
				w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
					if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, w.Charges()[0].VerificationID) {
						out.WriteHeader(c.status)
						_, _ = fmt.Fprint(out, `{"error":"Forbidden"}`)
						return
					}
					next.ServeHTTP(out, r)
				})
				w.verifyList(c.exit, "--wait", "--concurrency", "1")
				w.wantReported("status", "processing", "approved")
				if c.status == 403 && strings.Contains(w.output, "new requestId") {
					w.t.Errorf("advised a second charge:\n%s", w.output)
				}
			})
		})
	}
}

func TestPaidResultsAreCollectedThoughNewChecksFail(t *testing.T) {
	for _, c := range []struct{ status, exit int }{{402, 3}, {503, 75}} {
		t.Run(fmt.Sprint(c.status), func(t *testing.T) {
			atToden(t, sandbox.TodenOptions{}, func(w *world) {
				w.saveChecks(3)
				w.verifyList(0, "--limit", "2", "--concurrency", "1")
				time.Sleep(time.Hour)
				w.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
					switch {
					case r.Method == http.MethodPost:
						out.WriteHeader(c.status)
					case strings.HasSuffix(r.URL.Path, w.Charges()[0].VerificationID):
						out.WriteHeader(http.StatusNotFound)
					default:
						next.ServeHTTP(out, r)
					}
				})
				w.verifyList(c.exit)
				w.wantReported("status", "processing", "approved", "")
			})
		})
	}
}

func TestACheckIsBilledOnceHoweverItIsSpelled(t *testing.T) {
	for _, spellings := range [][]string{
		{"bvn,22345678901,1001", "bvn,22345678901.0,1001.0", "bvn,22345678901,'1001", `bvn,22345678901,="1001"`},
		{"phone-number,08012345678,u", "phone-number,2348012345678,u", "phone-number,+234 (0) 801 234 5678,u", "phone-number,002348012345678,u"},
		{"bvn,22345678901,U7", "bvn,22345678901,'U7", `bvn,22345678901,="U7"`, "bvn,22345678901,U7\u200e"},
		{"vnin,AB012345678910YZ,u", "vnin,ab-0123-4567-8910-yz,u"},
	} {
		atToden(t, sandbox.TodenOptions{}, func(w *world) {
			for _, spelling := range spellings {
				w.saveList(checkColumns, "NG,"+spelling)
				w.verifyList(0)
				w.verifyList(4, "--batch", "june")
				w.wantCharges(1)
			}
		})
	}
}

func TestACheckOfARespelledUserIsHeldOrRefused(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		for _, step := range []struct {
			user string
			exit int
		}{{"A-1001", 0}, {"a1001", 4}, {`"1,001"`, 2}} {
			w.saveList(checkColumns, "NG,bvn,22345678901,"+step.user)
			w.verifyList(step.exit)
			w.wantCharges(1)
		}
	})
}

func TestAShortIDNumberIsHiddenToo(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveList(checkColumns, "GH,voter,A1234,u1")
		w.answerWith(400, `{"error":"idNumber A1234 is invalid"}`)
		w.verifyList(4)
		w.wantSaid("idNumber [hidden] is invalid")
		w.wantNotInState("A1234")
	})
}

func TestAPhoneNumberIsHiddenInItsOtherForms(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveList(checkColumns+",metadata.phone", "NG,phone-number,2348099945678,u,0809 994 5678")
		w.verifyList(0, "--dry-run")
		w.wantSaid(`"phone":"***********78"`)
		w.saveList(checkColumns+",requestId", "NG,phone-number,2348099945678,u,kyc-08099945678")
		w.verifyList(2)
		w.wantSaid("requestId holds the ID number")
	})
}

func (w *world) wantNotInState(texts ...string) {
	w.t.Helper()
	state, err := os.ReadFile("odysync.db")
	for _, text := range texts {
		if err != nil || strings.Contains(string(state), text) {
			w.t.Errorf("the state holds %q, or cannot be read: %v", text, err)
		}
	}
}

func TestTodensErrorsRepeatNothingOfThePerson(t *testing.T) {
	for _, c := range []struct{ said, shown string }{
		{"BVN 223-4567-8901 is invalid", "BVN [hidden] is invalid"},
		{"AL ADEYEMI, born 1990/04/03, is not valid", "[hidden] [hidden], born [hidden], is not valid"},
		{"user-77 has the address al.adeyemi@example.com", "[hidden] has the address [hidden]"},
		{`bad body {"lastName": "Ad\u00e9yemi"}`, "bad body [hidden]"},
	} {
		atToden(t, sandbox.TodenOptions{}, func(w *world) {
			w.saveList(checkColumns+",firstName,lastName,dob,metadata.mail,metadata.note", "NG,bvn,22345678901,user-77,Al,Adéyemi,1990-04-03,al.adeyemi@example.com,forbidden")
			w.answerWith(403, fmt.Sprintf(`{"error":"Forbidden","message":%q}`, c.said))
			w.verifyList(4)
			w.wantSaid("): " + c.shown + ": another organisation")
			w.wantNotInState("4567", "yemi", "YEMI", "1990")
		})
	}
}

func TestSkipSettlesAndErasesEveryUnknownCheck(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveList(checkColumns, "NG,bvn,22345678901,same", "NG,bvn,22345678902,edited")
		w.answerWith(500, "{}")
		w.verifyList(4)
		w.saveList(checkColumns, "NG,bvn,22345678901,same", "NG,bvn,22345678903,edited")
		w.verifyList(4, "--unknown", "skip")
		w.wantRequests(sandbox.Verify, 0, 0)
		w.wantReported("outcome", "skipped", "conflict")
		w.wantNotInState("2234567890")
	})
}

func TestBadChecksAreNamedWithoutTheirNumbers(t *testing.T) {
	atToden(t, sandbox.TodenOptions{}, func(w *world) {
		w.saveList(checkColumns+",dateOfBirth,requestId",
			"NG,bvn,2233445566,a,,", "NG,bvn,22334455661,b,03/04/1990,", "NG,22334455662,bvn,c,,",
			"NG,bvn,22334455663,d,22334455663,", "NG,bvn,22334455664,e,,kyc-22334455664", "NG,bvn,2.23345E+10,f,,")
		w.verifyList(2)
		w.wantSaid("row 2: idNumber has 10 digits", "leading zero", "row 3: dateOfBirth 03/04/1990 is ambiguous", "row 4: idType",
			"row 5: dateOfBirth", "row 6: requestId holds the ID number", "row 7: idNumber was rounded")
		if strings.Contains(w.output, "2233445") || w.Requests() > 0 {
			w.t.Errorf("%d requests, and said:\n%s", w.Requests(), w.output)
		}

		w.saveList(checkColumns+",DOB", "nga,Tax ID,'0223-3445-566,a,03/04/1990")
		w.verifyList(0, "--date-order", "dmy")
		if c := w.Charges()[0]; fmt.Sprint(c.Country, " ", c.IDType, " ", c.IDNumber, " ", c.UserData.DateOfBirth) != "NG tax-id 02233445566 1990-04-03" {
			w.t.Errorf("submitted %+v", c)
		}
	})
}
