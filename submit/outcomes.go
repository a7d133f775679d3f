package submit

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"odysync/checkpoint/ledger"
)

// Tally counts a plan's rows as they stand.
type Tally struct {
	Rows     int
	Verdicts map[ledger.Verdict]int
	Outcomes map[string]int // by the words that Outcome uses
	Results  map[string]int // checks that have ended, by status
	Awaited  int            // checks that have not
	ToSubmit int            // under the limit
}

// Tally may be called before and after Run.
func (p *Plan) Tally(ctx context.Context) (Tally, error) {
	counts, err := p.rows.Counts(ctx)
	t := Tally{Verdicts: map[ledger.Verdict]int{}, Outcomes: map[string]int{}, Results: map[string]int{}}
	for _, c := range counts {
		outcome := Outcome(c.Verdict, c.Outcome)
		t.Rows += c.Rows
		t.Verdicts[c.Verdict] += c.Rows
		t.Outcomes[outcome] += c.Rows
		switch {
		case outcome != string(ledger.Done) || c.Status == "":
		case c.Stage == ledger.CheckEnded:
			t.Results[c.Status] += c.Rows
		default:
			t.Awaited += c.Rows
		}
	}
	t.ToSubmit = t.Verdicts[ledger.New] + t.Verdicts[ledger.Retry] + t.Verdicts[ledger.Resend]
	if p.Limit > 0 {
		t.ToSubmit = min(t.ToSubmit, p.Limit)
	}
	return t, err
}

// Outcome is what became of a row of the file: what the ledger says, unless the row was kept out of it.
func Outcome(verdict ledger.Verdict, recorded ledger.Outcome) string {
	if verdict == ledger.Conflict || verdict == ledger.Held || verdict == ledger.Duplicate {
		return string(verdict)
	}
	return string(recorded)
}

// Rows yields the chosen rows as they stand, each with a Detail that says why it
// is not done and what to do about it.
func (p *Plan) Rows(ctx context.Context, chosen ledger.Selection) iter.Seq2[ledger.PlannedRow, error] {
	return func(yield func(ledger.PlannedRow, error) bool) {
		for row, err := range p.rows.Rows(ctx, chosen) {
			if row.Detail = p.explain(row); !yield(row, err) {
				return
			}
		}
	}
}

func (p *Plan) explain(row ledger.PlannedRow) string {
	const choose = "find out from the vendor whether it went, then pass --unknown resend or --unknown skip"
	switch {
	case row.Verdict == ledger.Duplicate:
		return fmt.Sprintf("the same as row %d", row.Twin)
	case row.Verdict == ledger.Conflict && row.Batch != p.Batch && row.Batch == "":
		return fmt.Sprintf("its %s was submitted with no --batch: leave that out, or give the row a new %[1]s", p.terms.keyColumn)
	case row.Verdict == ledger.Conflict && row.Batch != p.Batch:
		return fmt.Sprintf("its %s was submitted under --batch %q: use that batch, or give the row a new %[1]s", p.terms.keyColumn, row.Batch)
	case row.Verdict == ledger.Conflict:
		return fmt.Sprintf("it was edited after it was submitted: undo the edit, or give it a new %s or --batch to submit it as well", p.terms.keyColumn)
	case row.Verdict == ledger.Held && row.Twin > 0:
		return fmt.Sprintf("row %d has the same %s: pass --allow-repeats if both are meant", row.Twin, p.terms.repeatIs)
	case row.Verdict == ledger.Held:
		return fmt.Sprintf("the same %s went out before: pass --allow-repeats if it is meant to again", p.terms.repeatIs)
	case row.Outcome != ledger.Unknown:
		return row.Detail
	case row.Doubt == ledger.KeyTaken:
		return "something else had used its key, so this text may not have gone: " + choose
	case p.tooOldToRetry(row.Submission):
		return "its first attempt is over 23 hours old, so a retry could be a second text: " + choose
	case row.Doubt == ledger.RetryRefused:
		return "an earlier attempt may have worked, though its retry was refused; run again, or pass --unknown skip. " + row.Detail
	case p.terms.retryFor == forever:
		return strings.TrimSpace("no answer was stored; it is safe to run again, or pass --unknown skip to give it up. " + row.Detail)
	}
	return strings.TrimSpace("no answer was stored; it is safe to run again. " + row.Detail)
}
