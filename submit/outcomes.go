package submit

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"odysync/checkpoint"
)

// Tally counts a plan's rows as they stand.
type Tally struct {
	Rows     int
	Verdicts map[checkpoint.Verdict]int
	Outcomes map[string]int // by the words that Outcome uses
	Results  map[string]int // checks that have ended, by status
	Awaited  int            // checks that have not
	ToSubmit int            // under the limit
}

// Tally may be called before and after Run.
func (p *Plan) Tally(ctx context.Context) (Tally, error) {
	counts, err := p.rows.Counts(ctx)
	t := Tally{Verdicts: map[checkpoint.Verdict]int{}, Outcomes: map[string]int{}, Results: map[string]int{}}
	for _, c := range counts {
		outcome := Outcome(c.Verdict, c.Outcome)
		t.Rows += c.Rows
		t.Verdicts[c.Verdict] += c.Rows
		t.Outcomes[outcome] += c.Rows
		switch {
		case outcome != string(checkpoint.Done) || c.Status == "":
		case c.Stage == checkpoint.CheckEnded:
			t.Results[c.Status] += c.Rows
		default:
			t.Awaited += c.Rows
		}
	}
	t.ToSubmit = t.Verdicts[checkpoint.New] + t.Verdicts[checkpoint.Retry] + t.Verdicts[checkpoint.Resend]
	if p.Limit > 0 {
		t.ToSubmit = min(t.ToSubmit, p.Limit)
	}
	return t, err
}

// Outcome is what became of a row of the file: what the ledger says, unless the row was kept out of it.
func Outcome(verdict checkpoint.Verdict, recorded checkpoint.Outcome) string {
	if verdict == checkpoint.Conflict || verdict == checkpoint.Held || verdict == checkpoint.Duplicate {
		return string(verdict)
	}
	return string(recorded)
}

// Rows yields the chosen rows as they stand, each with a Detail that says why it
// is not done and what to do about it.
func (p *Plan) Rows(ctx context.Context, chosen checkpoint.Selection) iter.Seq2[checkpoint.PlannedRow, error] {
	return func(yield func(checkpoint.PlannedRow, error) bool) {
		for row, err := range p.rows.Rows(ctx, chosen) {
			if row.Detail = p.explain(row); !yield(row, err) {
				return
			}
		}
	}
}

func (p *Plan) explain(row checkpoint.PlannedRow) string {
	const choose = "find out from the vendor whether it went, then pass --unknown resend or --unknown skip"
	switch {
	case row.Verdict == checkpoint.Duplicate:
		return fmt.Sprintf("the same as row %d", row.Twin)
	case row.Verdict == checkpoint.Conflict && row.Batch != p.Batch && row.Batch == "":
		return fmt.Sprintf("its %s was submitted with no --batch: leave that out, or give the row a new %[1]s", p.terms.keyColumn)
	case row.Verdict == checkpoint.Conflict && row.Batch != p.Batch:
		return fmt.Sprintf("its %s was submitted under --batch %q: use that batch, or give the row a new %[1]s", p.terms.keyColumn, row.Batch)
	case row.Verdict == checkpoint.Conflict:
		return fmt.Sprintf("it was edited after it was submitted: undo the edit, or give it a new %s or --batch to submit it as well", p.terms.keyColumn)
	case row.Verdict == checkpoint.Held && row.Twin > 0:
		return fmt.Sprintf("row %d has the same %s: pass --allow-repeats if both are meant", row.Twin, p.terms.repeatIs)
	case row.Verdict == checkpoint.Held:
		return fmt.Sprintf("the same %s went out before: pass --allow-repeats if it is meant to again", p.terms.repeatIs)
	case row.Outcome != checkpoint.Unknown:
		return row.Detail
	case row.Doubt == checkpoint.KeyTaken:
		return "something else had used its key, so this text may not have gone: " + choose
	case p.tooOldToRetry(row.Submission):
		return "its first attempt is over 23 hours old, so a retry could be a second text: " + choose
	case row.Doubt == checkpoint.RetryRefused:
		return "an earlier attempt may have worked, though its retry was refused; run again, or pass --unknown skip. " + row.Detail
	case p.terms.retryFor == forever:
		return strings.TrimSpace("no answer was stored; it is safe to run again, or pass --unknown skip to give it up. " + row.Detail)
	}
	return strings.TrimSpace("no answer was stored; it is safe to run again. " + row.Detail)
}
