// Package ledger records every submission and what became of it, so that none
// is made twice. It lives in the state file.
package ledger

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"odysync/checkpoint/internal/statedb"

	"github.com/jmoiron/sqlx"
)

// ErrInUse means that another process is in the way.
var ErrInUse = statedb.ErrInUse

// Store is a state's ledgers. It is safe for concurrent use.
type Store struct{ db *statedb.DB }

// In returns the ledgers in an open state file.
func In(db *statedb.DB) *Store { return &Store{db} }

// Outcome is what became of a submission.
type Outcome string

// Pending and rejected submissions had no effect, so they may be edited. The others are frozen.
const (
	Pending  Outcome = "pending"
	Rejected Outcome = "rejected"
	Done     Outcome = "done"
	Unknown  Outcome = "unknown"
	GivenUp  Outcome = "skipped" // unknown, and a person has chosen to leave it so
)

// Doubt is why a retry will not settle an unknown submission.
type Doubt string

// The doubts.
const (
	KeyTaken     Doubt = "key taken"     // something else had used its key
	RetryRefused Doubt = "retry refused" // a retry got a 4xx, which says nothing of the attempt before it
	ErrorReply   Doubt = "error reply"   // the vendor answered with a status of success, and an error
)

// Ledger names one set of submissions. Keys and repeats count only within it.
type Ledger struct {
	Vendor string `db:"vendor" json:"vendor"`
	Origin string `db:"origin" json:"origin"`
	Mode   string `db:"mode" json:"mode"` // live or test
}

// Submission is the ledger's entry for one row. Its times are Unix milliseconds.
type Submission struct {
	ID        int64   `db:"id"`
	Batch     string  `db:"batch"`
	Outcome   Outcome `db:"outcome"`
	Doubt     Doubt   `db:"doubt"`
	Resends   int     `db:"resends"` // how often it was given a new key
	Account   string  `db:"account"`
	FirstAt   int64   `db:"first_at"`
	LastAt    int64   `db:"last_at"`
	VendorID  string  `db:"vendor_id"`
	RequestID string  `db:"request_id"`
	Detail    string  `db:"detail"`
	Body      []byte  `db:"body"` // stored only while the outcome is unknown
	CheckResult
}

// Record writes the entries in order, and returns once they are on disk.
func (s *Store) Record(ctx context.Context, entries []Submission) error {
	return s.db.Transact(ctx, s.db.Synced, func(tx *sqlx.Tx) error {
		for _, entry := range entries {
			err := s.record(tx, entry)
			if err == nil && entry.Status != "" {
				err = applyWebhooks(tx, entry.VendorID)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) record(tx *sqlx.Tx, e Submission) error {
	updated, err := tx.Exec(`
		UPDATE submissions SET outcome = ?, doubt = ?, resends = ?, account = ?, first_at = ?, last_at = ?,
			vendor_id = ?, request_id = ?, detail = ?, status = ?, stage = ?
		WHERE id = ?`,
		e.Outcome, e.Doubt, e.Resends, e.Account, e.FirstAt, e.LastAt, e.VendorID, e.RequestID, e.Detail, e.Status, e.Stage, e.ID)
	if err != nil {
		return err
	}
	if count, err := updated.RowsAffected(); err != nil || count == 0 {
		return cmp.Or(err, fmt.Errorf("submission %d has vanished from %s: run again", e.ID, s.db.Path))
	}
	if e.Outcome == Unknown && e.Doubt != KeyTaken { // a taken key is never retried
		_, err = tx.Exec(`INSERT OR IGNORE INTO submission_bodies VALUES (?, ?)`, e.ID, e.Body)
	} else {
		_, err = tx.Exec(`DELETE FROM submission_bodies WHERE submission = ?`, e.ID)
	}
	return err
}

// EraseSettled removes the last trace of deleted bodies. Deleting has zeroed
// them, but only in new versions of their pages: the old ones last until the
// write-ahead log is emptied. A reader that outlasts patience prevents that: ErrInUse.
func (s *Store) EraseSettled(patience time.Duration) (err error) {
	db := statedb.Connect(s.db.Path, "_synchronous=FULL")
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1)
	var busy, logged, copied int
	if _, err = db.Exec(fmt.Sprintf(`PRAGMA busy_timeout = %d`, patience.Milliseconds())); err == nil {
		err = db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logged, &copied)
	}
	if err == nil && busy != 0 {
		return fmt.Errorf("%w: another process is reading %s", ErrInUse, s.db.Path)
	}
	return s.db.Explain(err)
}

// Count is how many of a batch's submissions share an outcome and, for
// identity checks, a result.
type Count struct {
	Ledger
	Batch   string  `db:"batch" json:"batch"`
	Outcome Outcome `db:"outcome" json:"outcome"`
	Result  string  `db:"status" json:"result,omitempty"`
	Rows    int     `db:"count" json:"rows"`
}

// Summary counts every ledger's submissions. It holds no personal data.
func (s *Store) Summary(ctx context.Context) ([]Count, error) {
	counts := []Count{}
	err := s.db.List(ctx, &counts, `
		SELECT vendor, origin, mode, batch, outcome, status, count(*) AS count
		FROM submissions JOIN ledgers ON ledgers.id = ledger
		GROUP BY vendor, origin, mode, batch, outcome, status
		ORDER BY vendor, origin, mode, batch, outcome, status`)
	return counts, err
}
