package ledger

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
)

// webhooksKept outlasts any run of repeats. A later repeat is harmless, as it is no newer.
const webhooksKept = 90 * 24 * time.Hour

// Stage is how far an identity check has come. The numbers are stored.
type Stage int

// The stages, in order.
const (
	CheckRunning Stage = 0
	CheckPaused  Stage = 1 // it will not end soon by itself, so it is asked about once a run
	CheckEnded   Stage = 2
)

// CheckResult is where an identity check stood at a time on the vendor's clock.
type CheckResult struct {
	Status      string `db:"status"`
	CheckStatus string `db:"check_status"` // what the check itself found, whatever a reviewer decided
	ReasonCode  string `db:"reason_code"`
	Stage       Stage  `db:"stage"`
	Attempt     int    `db:"attempt"`
	StatusAt    int64  `db:"status_at"`
}

// RecordPoll stores what a poll said of entry, unless a webhook has brought news since entry was read.
func (s *Store) RecordPoll(ctx context.Context, entry Submission, r CheckResult) error {
	return s.db.Exec(ctx, `
		UPDATE submissions SET status = ?1, reason_code = iif(?2 = '' AND (status, attempt) = (?1, ?4), reason_code, ?2),
			stage = ?3, attempt = ?4, status_at = max(status_at, ?5), polled_at = ?6, check_status = ?10
		WHERE id = ?7 AND status_at = ?8 AND stage < ?9`,
		r.Status, r.ReasonCode, r.Stage, r.Attempt, r.StatusAt, time.Now().UnixMilli(), entry.ID, entry.StatusAt, CheckEnded, r.CheckStatus)
}

// RecordWebhook stores a delivery on disk, and reports whether it is the first of its id.
func (s *Store) RecordWebhook(ctx context.Context, delivery, vendorID string, r CheckResult) (first bool, err error) {
	now := time.Now()
	err = s.db.Transact(ctx, s.db.Synced, func(tx *sqlx.Tx) error {
		if _, err := tx.Exec(`DELETE FROM webhooks WHERE received_at < ?`, now.Add(-webhooksKept).UnixMilli()); err != nil {
			return err
		}
		inserted, err := tx.Exec(`INSERT OR IGNORE INTO webhooks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			delivery, now.UnixMilli(), vendorID, r.Status, r.ReasonCode, r.Stage, r.Attempt, r.StatusAt, r.CheckStatus)
		if err != nil {
			return err
		}
		count, err := inserted.RowsAffected()
		if first = count > 0; err != nil || !first {
			return err
		}
		return applyWebhooks(tx, vendorID)
	})
	return first, err
}

// applyWebhooks gives a check the newest of its events, whatever order they came in.
// An event with no reason code leaves the one given for the same status and attempt.
func applyWebhooks(tx *sqlx.Tx, vendorID string) error {
	_, err := tx.Exec(`
		UPDATE submissions AS s
		SET status = w.status, stage = w.stage, attempt = w.attempt, status_at = w.status_at, check_status = ifnull(
			(SELECT e.check_status FROM webhooks AS e WHERE (e.vendor_id, e.attempt) = (?1, w.attempt) AND e.check_status != '' ORDER BY e.status_at DESC),
			iif(s.attempt = w.attempt, s.check_status, '')
		), reason_code = ifnull(
			(SELECT e.reason_code FROM webhooks AS e WHERE (e.vendor_id, e.status, e.attempt) = (?1, w.status, w.attempt) AND e.reason_code != ''
			 ORDER BY e.status_at DESC, e.reason_code DESC),
			iif((s.status, s.attempt) = (w.status, w.attempt), s.reason_code, ''))
		FROM (SELECT * FROM webhooks WHERE vendor_id = ?1 AND status != ''
		      ORDER BY status_at DESC, attempt DESC, stage DESC, reason_code DESC, status LIMIT 1) AS w
		WHERE s.vendor_id = ?1 AND s.status != ''
		  AND (w.status_at, w.attempt, w.stage) >= (s.status_at, s.attempt, s.stage)`, vendorID)
	return err
}
