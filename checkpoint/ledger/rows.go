package ledger

import (
	"context"
	"fmt"
	"iter"
)

// PlannedRow is a row of the file with its verdict and, as it stands now, its entry in the ledger.
type PlannedRow struct {
	Row     int     `db:"row"`
	Key     string  `db:"key"`
	Lane    string  `db:"lane"`
	Verdict Verdict `db:"verdict"`
	Twin    int     `db:"twin"` // the earlier row that it duplicates, clashes with or repeats
	Label   string  `db:"label"`
	Problem string  `db:"problem"`
	OptOut  string  `db:"opt_out"`
	Submission
}

// Selection picks rows of a plan.
type Selection string

// submitted are the verdicts of the rows that a run submits.
const submitted = `('new', 'retry', 'resend')`

// The selections.
const (
	AllRows     Selection = `true`
	BadRows     Selection = `verdict = 'bad'`
	SubmitFirst Selection = `verdict IN ` + submitted + ` AND NOT goes_last`
	SubmitLast  Selection = `goes_last`
	LeftOut     Selection = `verdict IN ('bad', 'conflict', 'held', 'undecided')`
	NeedAPerson Selection = `(` + LeftOut + ` OR verdict NOT IN ('duplicate', 'excluded') AND outcome IN ('rejected', 'unknown'))`

	openChecks Selection = `verdict IN ('new', 'retry', 'resend', 'settled') AND outcome = 'done' AND stage < 2`
	// DueChecks may have a result by now: all that have not ended, except those just begun.
	DueChecks     Selection = openChecks + ` AND (verdict != 'new' OR stage > 0)`
	RunningChecks Selection = openChecks + ` AND stage = 0`
)

const (
	planAndLedger  = ` FROM plan LEFT JOIN submissions AS s ON s.ledger = ?1 AND s.key = plan.key `
	requestColumns = `row, plan.key, lane, verdict, ifnull(doubt, '') AS doubt, ifnull(resends, 0) AS resends,
		ifnull((SELECT body FROM submission_bodies WHERE submission = s.id AND verdict IN ('retry', 'resend')), plan.body) AS body`
	plannedRows = `
		SELECT ` + requestColumns + `, twin, label, problem, opt_out, ifnull(s.id, 0) AS id, ifnull(batch, '') AS batch,
			ifnull(outcome, 'pending') AS outcome, ifnull(account, '') AS account, ifnull(first_at, 0) AS first_at, ifnull(last_at, 0) AS last_at,
			ifnull(vendor_id, '') AS vendor_id, ifnull(request_id, '') AS request_id, ifnull(detail, '') AS detail,
			ifnull(status, '') AS status, ifnull(%s, '') AS check_status, ifnull(reason_code, '') AS reason_code,
			ifnull(stage, 0) AS stage, ifnull(status_at, 0) AS status_at` + planAndLedger
)

// Rows yields each selection's rows in turn, in file order. It reads a page at
// a time, so no transaction stays open while the caller works.
func (p *Plan) Rows(ctx context.Context, selections ...Selection) iter.Seq2[PlannedRow, error] {
	return p.rows(ctx, fmt.Sprintf(plannedRows, p.checkStatus), selections)
}

// Requests is Rows with only what makes up each row's request, which takes half the time.
func (p *Plan) Requests(ctx context.Context, selections ...Selection) iter.Seq2[PlannedRow, error] {
	return p.rows(ctx, `SELECT `+requestColumns+planAndLedger, selections)
}

func (p *Plan) rows(ctx context.Context, query string, selections []Selection) iter.Seq2[PlannedRow, error] {
	return func(yield func(PlannedRow, error) bool) {
		for _, chosen := range selections {
			if !p.yieldPages(ctx, query+`WHERE row > ?2 AND `+string(chosen)+` ORDER BY row LIMIT 256`, yield) {
				return
			}
		}
	}
}

func (p *Plan) yieldPages(ctx context.Context, query string, yield func(PlannedRow, error) bool) (more bool) {
	var page []PlannedRow
	for after := 0; ; page = page[:0] {
		if err := p.conn.SelectContext(context.WithoutCancel(ctx), &page, query, p.ledgerID, after); err != nil {
			yield(PlannedRow{}, p.state.Explain(err))
			return false
		}
		if len(page) == 0 {
			return true
		}
		for _, row := range page {
			if !yield(row, nil) {
				return false
			}
			after = row.Row
		}
	}
}

// Checks is Rows for polling. It starts after the row that was polled last and
// wraps around, so that runs which are cut short still reach every check.
func (p *Plan) Checks(ctx context.Context, chosen Selection) iter.Seq2[PlannedRow, error] {
	return func(yield func(PlannedRow, error) bool) {
		var lastPolled int
		err := p.conn.GetContext(context.WithoutCancel(ctx), &lastPolled,
			`SELECT ifnull((SELECT row`+planAndLedger+`WHERE twin = 0 AND polled_at > 0 ORDER BY polled_at DESC, row DESC), 0)`, p.ledgerID)
		if err != nil {
			yield(PlannedRow{}, p.state.Explain(err))
			return
		}
		after, upTo := fmt.Sprint(" AND row > ", lastPolled), fmt.Sprint(" AND row <= ", lastPolled)
		p.Rows(ctx, chosen+Selection(after), chosen+Selection(upTo))(yield)
	}
}

// Count is how many rows are chosen.
func (p *Plan) Count(ctx context.Context, chosen Selection) (count int, err error) {
	err = p.conn.GetContext(context.WithoutCancel(ctx), &count, `SELECT count(*)`+planAndLedger+`WHERE `+string(chosen), p.ledgerID)
	return count, p.state.Explain(err)
}

// PlanCount is how many of a plan's rows stand alike.
type PlanCount struct {
	Verdict Verdict `db:"verdict"`
	Outcome Outcome `db:"outcome"`
	Status  string  `db:"status"`
	Stage   Stage   `db:"stage"`
	Doubt   Doubt   `db:"doubt"`
	OptOut  string  `db:"opt_out"`
	Rows    int     `db:"count"`
}

// Counts sums up the plan's rows as they stand now.
func (p *Plan) Counts(ctx context.Context) (counts []PlanCount, err error) {
	err = p.conn.SelectContext(context.WithoutCancel(ctx), &counts, `
		SELECT verdict, ifnull(outcome, 'pending') AS outcome, ifnull(status, '') AS status, ifnull(stage, 0) AS stage,
			ifnull(doubt, '') AS doubt, opt_out, count(*) AS count`+
		planAndLedger+`GROUP BY 1, 2, 3, 4, 5, 6`, p.ledgerID)
	return counts, p.state.Explain(err)
}
