package ledger_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/checkpoint"
	"odysync/checkpoint/ledger"
)

// Older versions of SQLite left copies behind when they moved rows between pages.
func TestSettledBodiesAreErasedFromAmongUnsettledOnes(t *testing.T) {
	const rows = 3000
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 0))
	check := func(errs ...error) {
		t.Helper()
		if err := cmp.Or(errs...); err != nil {
			t.Fatal(err)
		}
	}
	state, err := checkpoint.Open(ctx, filepath.Join(t.TempDir(), "state.db"))
	check(err)
	defer func() { check(state.Close()) }()
	plan, err := state.Ledger().NewPlan(ctx, ledger.Ledger{})
	check(err)
	defer func() { check(plan.Close()) }()
	for i := range rows {
		body := append(fmt.Appendf(nil, "<number %d>", i), bytes.Repeat([]byte("x"), random.IntN(3000))...)
		check(plan.Add(ctx, ledger.Candidate{Row: i + 1, Key: fmt.Sprint(random.Uint64()), Content: []byte{0}, Subject: []byte{0}, Body: body}))
	}
	check(plan.Judge(ctx, ledger.Rules{AllowRepeats: true}), plan.Admit(ctx, "account"))

	var intents, outcomes []ledger.Submission
	unsettled := map[string]bool{}
	marker := regexp.MustCompile(`<number \d+>`)
	for row, err := range plan.Rows(ctx, ledger.SubmitFirst) {
		check(err)
		row.Outcome = ledger.Unknown
		intents = append(intents, row.Submission)
		if row.Outcome = ledger.Done; random.IntN(2) == 0 {
			outcomes = append(outcomes, row.Submission)
		} else {
			unsettled[string(marker.Find(row.Body))] = true
		}
	}
	check(state.Ledger().Record(ctx, intents), state.Ledger().Record(ctx, outcomes), state.Ledger().EraseSettled(time.Minute))

	file, fileErr := os.ReadFile(state.Path())
	log, logErr := os.ReadFile(state.Path() + "-wal")
	check(fileErr, logErr)
	found := map[string]bool{}
	for _, number := range marker.FindAll(append(file, log...), -1) {
		if found[string(number)] = true; !unsettled[string(number)] {
			t.Fatalf("%s is settled, but still in the file", number)
		}
	}
	if len(found) != len(unsettled) {
		t.Errorf("%d bodies are kept, want %d", len(found), len(unsettled))
	}
}

func TestAReasonCodeLastsAsLongAsItsStatusAndAttempt(t *testing.T) {
	ctx := t.Context()
	declined := func(code string, attempt int, at int64) ledger.CheckResult {
		return ledger.CheckResult{Status: "declined", ReasonCode: code, Stage: ledger.CheckEnded, Attempt: attempt, StatusAt: at}
	}
	for _, c := range []struct {
		name   string
		polled ledger.CheckResult
		events []ledger.CheckResult
		want   string
	}{
		{"in order", ledger.CheckResult{}, []ledger.CheckResult{declined("blurry", 0, 1), declined("", 0, 2)}, "blurry"},
		{"out of order", ledger.CheckResult{}, []ledger.CheckResult{declined("", 0, 3), declined("blurry", 0, 1), declined("expired", 0, 2)}, "expired"},
		{"after a poll", declined("blurry", 0, 1), []ledger.CheckResult{declined("", 0, 2)}, "blurry"},
		{"another try", declined("blurry", 0, 1), []ledger.CheckResult{declined("", 1, 2)}, ""},
		{"another status", declined("blurry", 0, 1), []ledger.CheckResult{{Status: "approved", Stage: ledger.CheckEnded, StatusAt: 2}}, ""},
	} {
		state, err := checkpoint.Open(ctx, filepath.Join(t.TempDir(), "state.db"))
		if err != nil {
			t.Fatal(err)
		}
		db := sqlx.MustOpen("sqlite3", state.Path())
		defer db.Close()
		db.MustExec(`INSERT INTO ledgers VALUES (1, '', '', '');
			INSERT INTO submissions (id, ledger, key, batch, content, subject, vendor_id, status) VALUES (1, 1, '', '', x'', x'', 'v', 'pending')`)
		if c.polled.Status != "" {
			err = state.Ledger().RecordPoll(ctx, ledger.Submission{ID: 1}, c.polled)
		}
		for i, event := range c.events {
			_, failed := state.Ledger().RecordWebhook(ctx, fmt.Sprint(i), "v", event)
			err = cmp.Or(err, failed)
		}
		var got string
		if err = cmp.Or(err, db.Get(&got, `SELECT reason_code FROM submissions`), state.Close()); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
