package submit

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"odysync/checkpoint/ledger"
)

// Tally counts a plan's rows as they stand.
type Tally struct {
	Rows      int
	Verdicts  map[ledger.Verdict]int
	Outcomes  map[string]int // by the words that Outcome uses
	OptOuts   map[string]int // excluded rows, by reason
	Results   map[string]int // checks that have ended, by status
	Awaited   int            // checks that have not
	ToSubmit  int            // under the limit
	Tried     int            // rows that have gone, or may have
	KeysTaken int            // unknown rows whose key something else had used
}

// Tally may be called before and after Run.
func (p *Plan) Tally(ctx context.Context) (Tally, error) {
	counts, err := p.rows.Counts(ctx)
	t := Tally{Verdicts: map[ledger.Verdict]int{}, Outcomes: map[string]int{}, OptOuts: map[string]int{}, Results: map[string]int{}}
	for _, c := range counts {
		outcome := Outcome(c.Verdict, c.Outcome)
		t.Rows += c.Rows
		t.Verdicts[c.Verdict] += c.Rows
		t.Outcomes[outcome] += c.Rows
		if c.Outcome != ledger.Pending && c.Outcome != ledger.Rejected {
			t.Tried += c.Rows
		}
		switch {
		case c.Verdict == ledger.Excluded:
			t.OptOuts[c.OptOut] += c.Rows
		case c.Doubt == ledger.KeyTaken:
			t.KeysTaken += c.Rows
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
	if slices.Contains([]ledger.Verdict{ledger.Conflict, ledger.Held, ledger.Duplicate, ledger.Bad, ledger.Excluded}, verdict) {
		return string(verdict)
	}
	return string(recorded)
}

// Rows yields the chosen rows as they stand, each with a Detail that says why it
// is not done and what to do about it.
func (p *Plan) Rows(ctx context.Context, chosen ledger.Selection) iter.Seq2[ledger.PlannedRow, error] {
	return func(yield func(ledger.PlannedRow, error) bool) {
		for row, err := range p.rows.Rows(ctx, chosen) {
			row.Detail = p.explain(row)
			if !yield(row, err) {
				return
			}
		}
	}
}

func (p *Plan) explain(row ledger.PlannedRow) string {
	key := p.terms.keyColumn
	switch {
	case row.Verdict == ledger.Excluded && row.Outcome == ledger.Unknown:
		return "opted out: " + row.OptOut + "; an earlier attempt may have gone, and is not tried again"
	case row.Verdict == ledger.Excluded:
		return "opted out: " + row.OptOut
	case row.Verdict == ledger.Bad && row.Twin > 0:
		return fmt.Sprintf("%s as row %d, but differs from it: remove one, or give each its own %s", p.terms.twinIs, row.Twin, key)
	case row.Verdict == ledger.Bad:
		return row.Problem
	case row.Verdict == ledger.Duplicate:
		return fmt.Sprintf("the same as row %d", row.Twin)
	case row.Verdict == ledger.Conflict && row.Batch != p.Batch && row.Batch == "":
		return fmt.Sprintf("its %s was submitted with no --batch: leave that out, or give the row a new %[1]s", key)
	case row.Verdict == ledger.Conflict && row.Batch != p.Batch:
		return fmt.Sprintf("its %s was submitted under --batch %q: use that batch, or give the row a new %[1]s", key, row.Batch)
	case row.Verdict == ledger.Conflict:
		return fmt.Sprintf("it differs from the row that was submitted: undo the edit or, to submit it as well, put it in a file of its own with a new %s or --batch", key)
	case row.Verdict == ledger.Held && row.Twin > 0:
		return fmt.Sprintf("row %d has the same %s: pass --allow-repeats if both are meant", row.Twin, p.terms.repeatIs)
	case row.Verdict == ledger.Held:
		return fmt.Sprintf("the same %s went out before: --allow-repeats would submit every such row again", p.terms.repeatIs)
	case row.Outcome == ledger.Unknown:
		return p.explainUnknown(row)
	}
	return row.Detail
}

const resendOrSkip = "look in Ody whether it went, then pass --unknown resend or --unknown skip"

func (p *Plan) explainUnknown(row ledger.PlannedRow) string {
	switch {
	case row.Doubt == ledger.KeyTaken && p.sentBefore:
		return "it was answered as a repeat, so it has most likely gone before"
	case row.Doubt == ledger.KeyTaken:
		return fmt.Sprintf("something else had used its %s, so the answer may not be about this row: %s", p.terms.keyColumn, p.terms.keyTakenRemedy)
	case p.tooOldToRetry(row.Submission):
		return "its first attempt is over 23 hours old, so a retry could be a second text: " + resendOrSkip
	case row.Doubt == ledger.ErrorReply:
		return "the answer had a status of success, but held an error; run again, or pass --unknown skip. " + row.Detail
	case row.Doubt == ledger.RetryRefused:
		return "an earlier attempt may have worked, though its retry was refused; run again, or pass --unknown skip. " + row.Detail
	case p.terms.retryFor == forever:
		return strings.TrimSpace("no answer was stored; it is safe to run again, or pass --unknown skip to give it up. " + row.Detail)
	}
	return strings.TrimSpace("no answer was stored; it is safe to run again. " + row.Detail)
}

// These keep a screen readable; the report has every row.
const (
	namedInFull     = 20 // rows; of more, only a few for each cause
	mostCauses      = namedInFull
	examplesOfCause = 3
)

// particulars are what differs between two messages about one cause.
var particulars = regexp.MustCompile(`"[^"]*"|\([^)]*\)|\S*\d\S*`)

// NameRows logs the chosen rows, a few for each cause, and returns how many there are.
func (p *Plan) NameRows(ctx context.Context, chosen ledger.Selection, level slog.Level) (count int, err error) {
	type cause struct {
		examples []string
		rows     int
	}
	var causes []*cause
	byWords := map[string]*cause{}
	for row, err := range p.Rows(ctx, chosen) {
		if err != nil {
			return 0, err
		}
		count++
		text := row.Detail
		if row.Verdict != ledger.Bad {
			text = Outcome(row.Verdict, row.Outcome) + ": " + text
		}
		words := particulars.ReplaceAllString(text, "")
		if byWords[words] == nil && len(causes) < mostCauses {
			causes = append(causes, &cause{})
			byWords[words] = causes[len(causes)-1]
		}
		if c := byWords[words]; c != nil {
			c.rows++
			if c.rows <= namedInFull {
				c.examples = append(c.examples, fmt.Sprintf("row %d: %s", row.Row, text))
			}
		}
	}
	unnamed := count
	for _, c := range causes {
		if count > namedInFull {
			c.examples = c.examples[:min(c.rows, examplesOfCause)]
		}
		for _, example := range c.examples {
			p.Log.Log(ctx, level, example)
		}
		if more := c.rows - len(c.examples); more > 0 {
			p.Log.Log(ctx, level, fmt.Sprintf("and %s with that cause, %d in all", Count(more, "more row"), c.rows))
		}
		unnamed -= c.rows
	}
	if unnamed > 0 {
		p.Log.Log(ctx, level, fmt.Sprintf("and %s with other causes", Count(unnamed, "row")))
	}
	return count, nil
}
