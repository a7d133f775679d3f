package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"odysync/checkpoint"
	"odysync/checkpoint/ledger"
	"odysync/submit/rows"
)

// Options are the user's choices, and where to tell of the work.
type Options struct {
	Batch         string
	Columns, Set  []string       // the values of --column and --set
	Limit         int            // the most rows to submit; 0 for all
	Unknown       ledger.Verdict // Resend or Skip, for rows that retries cannot settle; may be empty
	AllowRepeats  bool
	SameWorkspace bool
	Wait          bool          // until no check is running
	Hours         Hours         // when a row may go, where its recipient is
	Gap           time.Duration // the least time between two attempts

	// Exported opens what the state holds of the workspace, which tells who has opted out.
	Exported func(context.Context) (*checkpoint.Snapshot, error)
	Notes    Notes

	Log      *slog.Logger
	Progress func(work string, done, total int) // a total of 0 is not known yet
}

// Plan is a checked file, with a verdict on each row.
type Plan struct {
	Options
	Kind    Kind
	Ledger  ledger.Ledger
	Ignored []string // the headings of columns that are not read
	Renamed []string // the columns that are read from a heading with another name, as NAME=HEADING
	First   bool     // nothing has been submitted under this ledger

	store      *ledger.Store
	rows       *ledger.Plan
	terms      terms
	marks      []mark // of the rows that are not bad
	sentBefore bool   // as the vendor's answers have shown
}

// NewPlan checks the whole file and compares it with the ledger, which it leaves as it is.
func NewPlan(ctx context.Context, store *ledger.Store, kind Kind, path string, options Options) (*Plan, error) {
	p := &Plan{Options: options, Kind: kind, Ledger: kind.terms().ledger, store: store, terms: kind.terms()}
	layout, err := p.terms.layout.With(p.Columns, p.Set)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInput, err)
	}
	if p.rows, err = store.NewPlan(ctx, p.Ledger); err != nil {
		return nil, err
	}
	p.First = p.rows.IsFirst()
	if err := p.build(ctx, path, layout); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close discards the plan.
func (p *Plan) Close() error { return p.rows.Close() }

func (p *Plan) build(ctx context.Context, path string, layout rows.Layout) error {
	batches, err := p.rows.Batches(ctx)
	if err != nil {
		return err
	}
	p.Batch = knownSpelling(p.Batch, batches)
	if err := p.Kind.open(ctx, p); err != nil {
		return err
	}
	if err := p.read(ctx, path, layout); err != nil {
		return err
	}
	now := time.Now()
	return p.rows.Judge(ctx, ledger.Rules{
		Batch: p.Batch, AllowRepeats: p.AllowRepeats, Undecided: cmp.Or(p.Unknown, ledger.Undecided), Correctable: p.terms.correctable,
		SkipsAny:     p.terms.retryFor == forever, // or a row that always fails could never be given up
		RetriesSince: now.Add(-p.terms.retryFor).UnixMilli(), RepeatsSince: now.Add(-p.terms.repeatFor).UnixMilli(),
	})
}

// knownSpelling takes "spring sale" for the "Spring-Sale" that has been used, since keys derive from the name.
func knownSpelling(batch string, used []string) string {
	words := func(name string) []string {
		words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-_.", r) })
		for i, word := range words {
			words[i] = strings.ToLower(norm.NFKC.String(word))
		}
		return words
	}
	batch = strings.TrimSpace(batch)
	alike := slices.IndexFunc(used, func(name string) bool { return name != "" && slices.Equal(words(name), words(batch)) })
	if alike < 0 || batch == "" || slices.Contains(used, batch) {
		return batch
	}
	return used[alike]
}

// CheckState refuses a plan that rests on the wrong state.
func (p *Plan) CheckState(ctx context.Context, tally Tally) error {
	if err := p.checkAccount(ctx); err != nil || p.AllowRepeats || tally.Verdicts[ledger.New] == 0 {
		return err
	}
	if p.sentBefore = p.stopsAtReplays() && tally.KeysTaken >= replaysInARow && tally.Outcomes[string(ledger.Done)] == 0; p.sentBefore {
		return fmt.Errorf("%w: %w", ErrInput, p.errSentBefore())
	}
	if tally.Tried > 0 {
		return nil
	}
	if other, found := p.Notes.find(p.note()); found {
		return fmt.Errorf("%w: this list went out on %s with the state %s, and the state in use knows nothing of that: "+
			"pass that one as --state, or --allow-repeats to submit every row again", ErrInput, other.At.Local().Format(time.DateOnly), other.StatePath)
	}
	return nil
}

// stopsAtReplays is false once the user has chosen to submit again what may have gone.
func (p *Plan) stopsAtReplays() bool { return !p.AllowRepeats && p.Unknown != ledger.Resend }

func (p *Plan) errSentBefore() error {
	return fmt.Errorf("%w: its first rows were answered as repeats. Run it with the state that sent it; "+
		"if you are sure that the other rows have not gone, pass --allow-repeats", ErrSentBefore)
}

// checkAccount guards against a state that belongs to another workspace, whose
// done rows would pass for this one's, and where a retry would be a second text.
func (p *Plan) checkAccount(ctx context.Context) error {
	if p.SameWorkspace || p.terms.client.Key == "" {
		return nil
	}
	others, err := p.rows.UnderOtherAccounts(ctx, p.terms.client.Account())
	if err != nil || others == 0 {
		return err
	}
	return fmt.Errorf("%w: %s of this file went out under another API key: pass --same-workspace if the key was rotated, or use another --state for another workspace",
		ErrInput, Count(others, "row"))
}

// Describe tells a person what the plan would do, beyond how many rows.
func (p *Plan) Describe(ctx context.Context) ([]Fact, error) { return p.Kind.describe(ctx, p) }

// Requests yields what Run would submit, for a preview. The rows lack their outcomes.
func (p *Plan) Requests(ctx context.Context) iter.Seq2[ledger.PlannedRow, error] {
	return p.toSubmit(ctx, p.rows.Requests)
}

type rowsQuery func(context.Context, ...ledger.Selection) iter.Seq2[ledger.PlannedRow, error]

// toSubmit yields the rows to submit, up to the limit: in file order, but those that were rejected before go last.
func (p *Plan) toSubmit(ctx context.Context, query rowsQuery) iter.Seq2[ledger.PlannedRow, error] {
	return func(yield func(ledger.PlannedRow, error) bool) {
		count := 0
		for row, err := range query(ctx, ledger.SubmitFirst, ledger.SubmitLast) {
			count++
			if !yield(row, cmp.Or(err, context.Cause(ctx))) || count == p.Limit {
				return
			}
		}
	}
}

// Count words a number of things: "1 row", "2 rows".
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}
