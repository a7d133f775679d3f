package ledger

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"odysync/checkpoint/internal/statedb"

	"github.com/jmoiron/sqlx"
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
	Clash     Verdict = "clash"     // has an earlier row's key, with other content
)

// Candidate is a row of a file, ready to be submitted.
type Candidate struct {
	Row              int
	Key              string
	Lane             string // rows that share one go in file order
	Content, Subject []byte // fingerprints
	Body             []byte
}

// PlanRules are what Judge needs to know of the vendor and of the user's choices.
type PlanRules struct {
	Batch        string
	RetriesSince int64 // an unknown row first tried before this is Undecided
	RepeatsSince int64 // a submission last tried before this holds no row
	AllowRepeats bool
	Undecided    Verdict // Undecided, Resend or Skip
	SkipsAny     bool    // Skip also takes the rows that are safe to try again
}

// Plan compares one file with a ledger. The rows wait in a temporary table, which
// SQLite spills to an unlinked file: memory stays level, and the state is not
// written before Admit. A Plan is for one goroutine.
type Plan struct {
	state    *statedb.DB
	db       *sqlx.DB
	conn     *sqlx.Conn // the temporary table lives and dies with it
	ledger   Ledger
	ledgerID int64 // 0 until the ledger exists
	rules    PlanRules
	staged   []any
}

const (
	candidateColumns = 6
	stagedAtOnce     = 100 * candidateColumns
)

// NewPlan starts an empty plan.
func (s *Store) NewPlan(ctx context.Context, ledger Ledger) (*Plan, error) {
	p := &Plan{state: s.db, ledger: ledger, db: statedb.Connect(s.db.Path, "_synchronous=FULL&_secure_delete=on")}
	var err error
	if p.conn, err = p.db.Connx(context.WithoutCancel(ctx)); err != nil {
		return nil, errors.Join(s.db.Explain(err), p.db.Close())
	}
	err = p.exec(ctx, `
		PRAGMA temp_store = FILE;
		PRAGMA temp.journal_mode = OFF;
		CREATE TEMP TABLE plan (
			row INTEGER PRIMARY KEY, key TEXT, lane TEXT, content BLOB, subject BLOB, body BLOB,
			verdict TEXT DEFAULT 'new', twin INTEGER DEFAULT 0)`)
	if err == nil {
		err = p.findLedger(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close discards the plan.
func (p *Plan) Close() error { return errors.Join(p.conn.Close(), p.db.Close()) }

// IsFirst reports whether the ledger has yet to be used.
func (p *Plan) IsFirst() bool { return p.ledgerID == 0 }

func (p *Plan) findLedger(ctx context.Context) error {
	return p.state.Get(ctx, &p.ledgerID, `SELECT ifnull(max(id), 0) FROM ledgers WHERE (vendor, origin, mode) = (?, ?, ?)`,
		p.ledger.Vendor, p.ledger.Origin, p.ledger.Mode)
}

// exec runs a script a statement at a time, since only then does the driver give each one all the named arguments.
func (p *Plan) exec(ctx context.Context, script string, args ...any) error {
	for statement := range strings.SplitSeq(script, ";") {
		if _, err := p.conn.ExecContext(context.WithoutCancel(ctx), statement, args...); err != nil {
			return p.state.Explain(err)
		}
	}
	return nil
}

// Add takes the file's next row.
func (p *Plan) Add(ctx context.Context, c Candidate) error {
	if p.staged = append(p.staged, c.Row, c.Key, c.Lane, c.Content, c.Subject, c.Body); len(p.staged) < stagedAtOnce {
		return nil
	}
	return p.flush(ctx)
}

func (p *Plan) flush(ctx context.Context) error {
	if len(p.staged) == 0 {
		return nil
	}
	values := strings.Repeat(",(?,?,?,?,?,?)", len(p.staged)/candidateColumns)[1:]
	err := p.exec(ctx, `INSERT INTO plan (row, key, lane, content, subject, body) VALUES `+values, p.staged...)
	p.staged = p.staged[:0]
	return err
}

// The steps of Judge, in order. Each takes rows out of those still New.
const (
	judgeTwins = `
		CREATE INDEX plan_by_key ON plan (key);
		UPDATE plan SET twin = first.row, verdict = iif(plan.content = first.content, 'duplicate', 'clash')
		FROM (SELECT min(row) AS row FROM plan GROUP BY key HAVING count(*) > 1) JOIN plan AS first USING (row)
		WHERE plan.key = first.key AND plan.row > first.row`
	judgeFrozen = `
		UPDATE plan SET verdict = CASE
			WHEN s.content != plan.content OR s.batch != :batch THEN 'conflict'
			WHEN s.outcome = 'done' THEN 'settled'
			WHEN s.outcome = 'skipped' OR :undecided = 'skip' AND (:skips_any OR s.doubt = 'retry refused') THEN 'skip'
			WHEN s.doubt = 'key taken' OR s.first_at < :retries_since THEN :undecided
			ELSE 'retry' END
		FROM submissions AS s
		WHERE verdict = 'new' AND s.ledger = :ledger AND s.key = plan.key AND s.outcome IN ('done', 'unknown', 'skipped')`
	judgeRepeats = `
		UPDATE plan SET verdict = 'held'
		WHERE verdict = 'new' AND EXISTS (
			SELECT 1 FROM submissions AS s
			WHERE s.ledger = :ledger AND s.subject = plan.subject AND s.outcome IN ('done', 'unknown', 'skipped') AND s.last_at >= :repeats_since)`
	judgeRepeatsInFile = `
		CREATE INDEX plan_by_subject ON plan (subject);
		UPDATE plan SET verdict = 'held', twin = first.row
		FROM (SELECT subject, min(row) FILTER (WHERE verdict IN ('new', 'retry', 'resend')) AS row FROM plan
		      WHERE subject IN (SELECT subject FROM plan GROUP BY subject HAVING count(*) > 1) GROUP BY subject) AS first
		WHERE verdict = 'new' AND plan.subject = first.subject AND plan.row > first.row`
)

// Judge gives every row its verdict, after the last Add.
func (p *Plan) Judge(ctx context.Context, rules PlanRules) error {
	p.rules = rules
	steps := []string{judgeTwins, judgeFrozen}
	if !rules.AllowRepeats {
		steps = append(steps, judgeRepeats, judgeRepeatsInFile)
	}
	if err := p.flush(ctx); err != nil {
		return err
	}
	for _, step := range steps {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := p.exec(ctx, step, sql.Named("ledger", p.ledgerID), sql.Named("batch", rules.Batch), sql.Named("undecided", rules.Undecided),
			sql.Named("skips_any", rules.SkipsAny), sql.Named("retries_since", rules.RetriesSince), sql.Named("repeats_since", rules.RepeatsSince))
		if err != nil {
			return err
		}
	}
	return nil
}

const otherAccounts = `
	FROM plan JOIN submissions AS s ON s.ledger = :ledger AND s.key = plan.key
	WHERE twin = 0 AND s.outcome IN ('done', 'unknown', 'skipped') AND s.account != :account`

// UnderOtherAccounts counts the rows that were submitted with another API key.
func (p *Plan) UnderOtherAccounts(ctx context.Context, account string) (count int, err error) {
	err = p.conn.GetContext(context.WithoutCancel(ctx), &count, `SELECT count(*)`+otherAccounts, sql.Named("ledger", p.ledgerID), sql.Named("account", account))
	return count, p.state.Explain(err)
}

// Admit commits to the plan. Its new rows become pending, in place of those that
// the batch's last run left; a rejection stands until its row is edited or tried
// again. Under Skip, its Skip rows and edited unknown ones are skipped. The accounts
// under which its rows were submitted are taken to be this one.
func (p *Plan) Admit(ctx context.Context, account string) error {
	err := p.exec(ctx, `INSERT OR IGNORE INTO ledgers (vendor, origin, mode) VALUES (?, ?, ?)`, p.ledger.Vendor, p.ledger.Origin, p.ledger.Mode)
	if err == nil {
		err = p.findLedger(ctx)
	}
	if err != nil {
		return err
	}
	// Rows enter in key order: in file order, each would touch another page of the index.
	err = p.exec(ctx, `
		BEGIN IMMEDIATE;
		DELETE FROM submissions WHERE ledger = :ledger AND batch = :batch AND outcome = 'pending';
		INSERT OR REPLACE INTO submissions (ledger, key, batch, content, subject)
			SELECT :ledger, key, :batch, content, subject FROM plan WHERE verdict = 'new' AND NOT EXISTS (
				SELECT 1 FROM submissions AS s WHERE (s.ledger, s.key, s.batch, s.content, s.outcome) = (:ledger, plan.key, :batch, plan.content, 'rejected'))
			ORDER BY key;
		UPDATE submissions SET outcome = 'skipped' WHERE :undecided = 'skip' AND ledger = :ledger AND outcome = 'unknown'
			AND key IN (SELECT key FROM plan WHERE verdict IN ('skip', 'conflict'));
		DELETE FROM submission_bodies WHERE (SELECT outcome FROM submissions WHERE id = submission) = 'skipped';
		UPDATE submissions SET account = :account WHERE ledger = :ledger AND account IN (SELECT s.account`+otherAccounts+`);
		COMMIT`, sql.Named("ledger", p.ledgerID), sql.Named("batch", p.rules.Batch), sql.Named("undecided", p.rules.Undecided), sql.Named("account", account))
	if err != nil {
		_ = p.exec(ctx, `ROLLBACK`) // SQLite may have rolled back already
	}
	return err
}
