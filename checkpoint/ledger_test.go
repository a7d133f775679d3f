package checkpoint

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
	state, err := Open(ctx, filepath.Join(t.TempDir(), "state.db"))
	check(err)
	defer func() { check(state.Close()) }()
	plan, err := state.NewPlan(ctx, Ledger{})
	check(err)
	defer func() { check(plan.Close()) }()
	for i := range rows {
		body := append(fmt.Appendf(nil, "<number %d>", i), bytes.Repeat([]byte("x"), random.IntN(3000))...)
		check(plan.Add(ctx, Candidate{Row: i + 1, Key: fmt.Sprint(random.Uint64()), Content: []byte{0}, Subject: []byte{0}, Body: body}))
	}
	recorder, err := state.NewRecorder()
	check(err, plan.Judge(ctx, PlanRules{AllowRepeats: true}), plan.Admit(ctx, "account"))

	var intents, outcomes []Submission
	unsettled := map[string]bool{}
	marker := regexp.MustCompile(`<number \d+>`)
	for row, err := range plan.Rows(ctx, ToSubmit) {
		check(err)
		row.Outcome = Unknown
		intents = append(intents, row.Submission)
		if row.Outcome = Done; random.IntN(2) == 0 {
			outcomes = append(outcomes, row.Submission)
		} else {
			unsettled[string(marker.Find(row.Body))] = true
		}
	}
	check(recorder.Record(ctx, intents), recorder.Record(ctx, outcomes), state.EraseSettled(time.Minute))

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
