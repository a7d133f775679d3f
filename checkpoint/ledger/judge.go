package ledger

import (
	"context"
	"database/sql"
)

// Verdict is what a plan makes of one row of a file.
type Verdict string

// The verdicts. Rows that are New, Retry or Resend are submitted.
const (
	New       Verdict = "new"       // not in the ledger, or pending or rejected there
	Retry     Verdict = "retry"     // unknown, and safe to try again
	Resend    Verdict = "resend"    // undecided, until the user chose this
	Skip      Verdict = "skip"      // unknown, and the user has chosen to give it up, now or before
	Undecided Verdict = "undecided" // unknown, and not safe to try again
	Settled   Verdict = "settled"   // done before
	Conflict  Verdict = "conflict"  // frozen in the ledger with other content, or under another batch
	Held      Verdict = "held"      // new, but repeats another submission
	Duplicate Verdict = "duplicate" // the same as an earlier row
	Bad       Verdict = "bad"       // has a Problem, or has its Twin's key with other content
	Excluded  Verdict = "excluded"  // its recipient has opted out
)

// Rules are what Judge needs to know of the vendor and of the user's choices.
type Rules struct {
	Batch        string
	RetriesSince int64 // an unknown row first tried before this is Undecided
	RepeatsSince int64 // a submission last tried before this holds no row
	AllowRepeats bool
	Correctable  string  // a check that ended with this reason code does not hold its edited row
	Undecided    Verdict // Undecided, Resend or Skip
	SkipsAny     bool    // Skip also takes the rows that are safe to try again
}

// frozen are the outcomes of submissions that had, or may have had, an effect.
const frozen = `('done', 'unknown', 'skipped')`

// The steps of Judge, in order.
const (
	// A person who has opted out in one row has done so for all.
	judgeOptOuts = `
		UPDATE plan SET opt_out = other.opt_out
		FROM (SELECT lane, min(opt_out) AS opt_out FROM plan WHERE opt_out != '' AND lane != '' GROUP BY lane) AS other
		WHERE plan.lane = other.lane AND plan.opt_out = ''`
	judgeTwins = `
		CREATE INDEX plan_by_key ON plan (key) WHERE problem = '';
		UPDATE plan SET twin = first.row, verdict = iif(plan.content = first.content, 'duplicate', 'bad')
		FROM (SELECT min(row) AS row FROM plan WHERE problem = '' GROUP BY key HAVING count(*) > 1) JOIN plan AS first USING (row)
		WHERE plan.key = first.key AND plan.problem = '' AND plan.row > first.row`
	judgeFrozen = `
		UPDATE plan SET verdict = CASE
			WHEN s.content != plan.content AND s.content IS NOT former_content OR s.batch != :batch THEN 'conflict'
			WHEN s.outcome = 'done' THEN 'settled'
			WHEN s.outcome = 'skipped' OR :undecided = 'skip' AND (:skips_any OR s.doubt != '') THEN 'skip'
			WHEN s.doubt = 'key taken' OR s.first_at < :retries_since THEN :undecided
			ELSE 'retry' END
		FROM submissions AS s
		WHERE verdict = 'new' AND s.ledger = :ledger AND s.key = plan.key AND s.outcome IN ` + frozen
	// A row that went before it was known to be bad or opted out keeps its outcome.
	judgeUnfit = `
		UPDATE plan SET verdict = iif(opt_out != '', 'excluded', 'bad'), twin = 0
		WHERE (opt_out != '' OR problem != '') AND verdict NOT IN ('settled', 'skip', 'undecided')`
	holdsRow = `s.ledger = :ledger AND s.outcome IN ` + frozen + ` AND s.last_at >= :repeats_since
		AND (s.reason_code != :correctable OR s.reason_code = '' OR s.content = plan.content)`
	judgeRepeats = `
		UPDATE plan SET verdict = 'held'
		WHERE verdict = 'new' AND (
			EXISTS (SELECT 1 FROM submissions AS s WHERE s.subject = plan.subject AND ` + holdsRow + `) OR
			former_subjects != '' AND EXISTS (
				SELECT 1 FROM json_each(former_subjects) CROSS JOIN submissions AS s WHERE s.subject = unhex(value) AND ` + holdsRow + `))`
	judgeRepeatsInFile = `
		CREATE INDEX plan_by_subject ON plan (subject);
		UPDATE plan SET verdict = 'held', twin = first.row
		FROM (SELECT subject, min(row) FILTER (WHERE verdict IN ` + submitted + `) AS row FROM plan
		      WHERE subject IN (SELECT subject FROM plan GROUP BY subject HAVING count(*) > 1) GROUP BY subject) AS first
		WHERE verdict = 'new' AND plan.subject = first.subject AND plan.row > first.row`
	// Rows that were rejected as they stand go last, so that they cannot use up every
	// run's limit. One keeps its place if a later row of its lane would overtake it.
	judgeOrder = `
		UPDATE plan SET goes_last = true FROM submissions AS s
		WHERE verdict = 'new' AND s.ledger = :ledger AND s.key = plan.key AND s.outcome = 'rejected' AND s.content = plan.content;
		UPDATE plan SET goes_last = false
		WHERE goes_last AND lane != '' AND lane IN (SELECT lane FROM plan WHERE NOT goes_last AND verdict IN ` + submitted + `)`
)

// Judge gives every row its verdict, after the last Add.
func (p *Plan) Judge(ctx context.Context, rules Rules) error {
	p.rules = rules
	steps := []string{judgeOptOuts, judgeTwins, judgeFrozen, judgeUnfit}
	if !rules.AllowRepeats {
		steps = append(steps, judgeRepeats, judgeRepeatsInFile)
	}
	if err := p.flush(ctx); err != nil {
		return err
	}
	for _, step := range append(steps, judgeOrder) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := p.exec(ctx, step, sql.Named("ledger", p.ledgerID), sql.Named("batch", rules.Batch), sql.Named("undecided", rules.Undecided),
			sql.Named("skips_any", rules.SkipsAny), sql.Named("correctable", rules.Correctable),
			sql.Named("retries_since", rules.RetriesSince), sql.Named("repeats_since", rules.RepeatsSince))
		if err != nil {
			return err
		}
	}
	return nil
}
