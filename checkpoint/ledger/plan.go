package ledger

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"odysync/checkpoint/internal/statedb"

	"github.com/jmoiron/sqlx"
)

// Candidate is a row of a file. One with a Problem may lack its key, fingerprints and body.
type Candidate struct {
	Row              int
	Key              string
	Lane             string // rows that share one go in file order
	Content, Subject []byte // fingerprints
	// An earlier release may have stored the same row under these fingerprints.
	FormerContent  []byte
	FormerSubjects [][]byte
	Body           []byte
	Label          string // helps a person to find the row
	Problem        string // why it is a bad row
	OptOut         string // why its recipient must get nothing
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
	rules    Rules
	staged   []any
	// checkStatus is the SQL for that column, which a state lacks until it is migrated.
	checkStatus string
}

const (
	candidateColumns = 11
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
			row INTEGER PRIMARY KEY, key TEXT, lane TEXT, content BLOB, subject BLOB, former_content BLOB, former_subjects TEXT,
			body BLOB, label TEXT, problem TEXT, opt_out TEXT, verdict TEXT DEFAULT 'new', twin INTEGER DEFAULT 0, goes_last INTEGER DEFAULT false)`)
	if err == nil {
		err = s.db.Get(ctx, &p.checkStatus, `SELECT ifnull(max(name), 'NULL') FROM pragma_table_info('submissions') WHERE name = 'check_status'`)
	}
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

// Add takes the file's next row. A row that is added again only gains the Problem.
func (p *Plan) Add(ctx context.Context, c Candidate) error {
	var former string // a JSON array
	if len(c.FormerSubjects) > 0 {
		var quoted []string
		for _, subject := range c.FormerSubjects {
			quoted = append(quoted, `"`+hex.EncodeToString(subject)+`"`)
		}
		former = "[" + strings.Join(quoted, ",") + "]"
	}
	p.staged = append(p.staged, c.Row, c.Key, c.Lane, c.Content, c.Subject, c.FormerContent, former, c.Body, c.Label, c.Problem, c.OptOut)
	if len(p.staged) < stagedAtOnce {
		return nil
	}
	return p.flush(ctx)
}

func (p *Plan) flush(ctx context.Context) error {
	if len(p.staged) == 0 {
		return nil
	}
	values := strings.Repeat(",(?,?,?,?,?,?,?,?,?,?,?)", len(p.staged)/candidateColumns)[1:]
	err := p.exec(ctx, `INSERT INTO plan (row, key, lane, content, subject, former_content, former_subjects, body, label, problem, opt_out) VALUES `+values+`
		ON CONFLICT DO UPDATE SET problem = excluded.problem`, p.staged...)
	p.staged = p.staged[:0]
	return err
}

// Batches lists the batches under which something was, or may have been, submitted, oldest first.
func (p *Plan) Batches(ctx context.Context) (batches []string, err error) {
	err = p.state.List(ctx, &batches, `SELECT batch FROM submissions WHERE ledger = ? AND outcome IN `+frozen+` GROUP BY batch ORDER BY min(first_at)`, p.ledgerID)
	return batches, err
}

// LastAttempt is when the ledger's newest attempt left.
func (p *Plan) LastAttempt(ctx context.Context) (time.Time, error) {
	var at int64
	err := p.state.Get(ctx, &at, `SELECT ifnull(max(last_at), 0) FROM submissions WHERE ledger = ?`, p.ledgerID)
	return time.UnixMilli(at), err
}

const otherAccounts = `
	FROM plan JOIN submissions AS s ON s.ledger = :ledger AND s.key = plan.key
	WHERE twin = 0 AND s.outcome IN ` + frozen + ` AND s.account != :account`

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
			AND key IN (SELECT key FROM plan WHERE verdict IN ('skip', 'conflict', 'bad', 'excluded') AND twin = 0);
		DELETE FROM submission_bodies WHERE (SELECT outcome FROM submissions WHERE id = submission) = 'skipped';
		UPDATE submissions SET account = :account WHERE ledger = :ledger AND account IN (SELECT s.account`+otherAccounts+`);
		COMMIT`, sql.Named("ledger", p.ledgerID), sql.Named("batch", p.rules.Batch), sql.Named("undecided", p.rules.Undecided), sql.Named("account", account))
	if err != nil {
		_ = p.exec(ctx, `ROLLBACK`) // SQLite may have rolled back already
	}
	return err
}
