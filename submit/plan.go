package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"odysync/checkpoint/ledger"
	"odysync/submit/rows"
)

// Options are the user's choices, and where to tell of the work.
type Options struct {
	Batch         string
	Limit         int            // the most rows to submit; 0 for all
	Unknown       ledger.Verdict // Resend or Skip, for rows that retries cannot settle; may be empty
	AllowRepeats  bool
	SameWorkspace bool
	Wait          bool // until no check is running

	Log      *slog.Logger                       // names each bad row, among other things
	Progress func(work string, done, total int) // a total of 0 is not known yet
}

// Plan is a checked file, with a verdict on each row.
type Plan struct {
	Options
	Kind    Kind
	Ledger  ledger.Ledger
	Ignored []string // the headings of columns that are not read
	First   bool     // nothing has been submitted under this ledger

	store *ledger.Store
	rows  *ledger.Plan
	terms terms
}

// NewPlan checks the whole file and compares it with the ledger, which it leaves as it is.
func NewPlan(ctx context.Context, store *ledger.Store, kind Kind, path string, options Options) (*Plan, error) {
	p := &Plan{Options: options, Kind: kind, Ledger: kind.terms().ledger, store: store, terms: kind.terms()}
	var err error
	if p.rows, err = store.NewPlan(ctx, p.Ledger); err != nil {
		return nil, err
	}
	p.First = p.rows.IsFirst()
	if err = p.check(ctx, path); err == nil {
		err = p.checkAccount(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close discards the plan.
func (p *Plan) Close() error { return p.rows.Close() }

func inColumn(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %w", name, err)
}

func (p *Plan) check(ctx context.Context, path string) error {
	bad := 0
	name := func(row int, cause error) {
		bad++
		p.Log.Error(fmt.Sprintf("row %d: %v", row, cause))
	}
	if err := p.read(ctx, path, name); err != nil {
		return err
	}
	now := time.Now()
	err := p.rows.Judge(ctx, ledger.PlanRules{
		Batch: p.Batch, AllowRepeats: p.AllowRepeats, Undecided: cmp.Or(p.Unknown, ledger.Undecided),
		SkipsAny:     p.terms.retryFor == forever, // or a row that always fails could never be given up
		RetriesSince: now.Add(-p.terms.retryFor).UnixMilli(), RepeatsSince: now.Add(-p.terms.repeatFor).UnixMilli(),
	})
	if err != nil {
		return err
	}
	for row, err := range p.rows.Rows(ctx, ledger.Clashes) {
		if err != nil {
			return err
		}
		name(row.Row, fmt.Errorf("has the same identity as row %d, but differs from it: remove one, or give each its own %s", row.Twin, p.terms.keyColumn))
	}
	if bad > 0 {
		return fmt.Errorf("%w: %s has %s: mend what is named above, then run again", ErrInput, path, Count(bad, "bad row"))
	}
	return nil
}

func (p *Plan) read(ctx context.Context, path string, bad func(row int, cause error)) error {
	var stopped error // by something that is not the file's fault
	count := 0
	err := rows.Read(path, p.terms.layout, func(row rows.Row) error {
		if count++; count == 1 {
			p.Ignored = row.Ignored
		} else if count%1024 == 0 {
			p.Progress("checking", count, 0)
		}
		candidate, err := ledger.Candidate{}, row.Err
		if err == nil {
			candidate, err = p.Kind.prepare(row, p.Batch)
		}
		_, hasKeyColumn := row.Cells[p.terms.keyColumn]
		switch {
		case errors.Is(err, errNoKey) && !hasKeyColumn && count == 1:
			return fmt.Errorf("its rows need an identity: name this list with --batch, or add a %s column", p.terms.keyColumn)
		case errors.Is(err, errNoKey):
			bad(row.Number, fmt.Errorf("has no %s: fill it in, or pass --batch", p.terms.keyColumn))
		case err != nil:
			bad(row.Number, err)
		default:
			stopped = p.rows.Add(ctx, candidate)
		}
		stopped = cmp.Or(stopped, context.Cause(ctx))
		return stopped
	})
	if err != nil && stopped == nil {
		return fmt.Errorf("%w: %s: %w", ErrInput, path, err)
	}
	return stopped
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

// ToSubmit yields the rows that Run will submit, in file order.
func (p *Plan) ToSubmit(ctx context.Context) iter.Seq2[ledger.PlannedRow, error] {
	return func(yield func(ledger.PlannedRow, error) bool) {
		count := 0
		for row, err := range p.rows.Rows(ctx, ledger.ToSubmit) {
			if count++; !yield(row, err) || count == p.Limit {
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
