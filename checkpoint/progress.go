package checkpoint

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"odysync/checkpoint/records"
	"odysync/record"

	"github.com/jmoiron/sqlx"
)

// Coverage says how much of a stream the state holds.
type Coverage string

// A stream is Complete only when that is proved, and Skipped only while the state holds none of it.
const (
	Complete Coverage = "complete"
	Partial  Coverage = "partial"
	Skipped  Coverage = "skipped"
)

// Progress is where one stream stands.
type Progress struct {
	Coverage Coverage  `json:"coverage"`
	Reason   string    `json:"reason,omitempty"`
	AsOf     time.Time `json:"as_of,omitzero"` // when the last finished read began
	// HeldOf is the stream's size when its deletes were held, so that new records do not dilute the guard.
	HeldOf int `json:"held_of,omitempty"`
	// ReusableUntil lets a run that resumes one cut short pass over a list which that run had finished.
	ReusableUntil time.Time      `json:"reusable_until,omitzero"`
	DueBefore     time.Time      `json:"due_before,omitzero"` // threads asked for earlier are due, until a --full run finishes
	Through       Version        `json:"through,omitempty"`   // the threads match the conversations up to this version
	MendedAt      Version        `json:"mended_at,omitempty"`
	Sweep         *Sweep         `json:"sweep,omitempty"`
	Media         *MediaProgress `json:"media,omitempty"`
}

// Sweep is an unfinished pass over a list.
type Sweep struct {
	Number  int           `json:"number"` // 1, or 2 for the sweep that confirms deletes
	Began   time.Time     `json:"began"`
	Known   int           `json:"known"` // live records before the first sweep
	Full    bool          `json:"full,omitempty"`
	Renewed bool          `json:"renewed,omitempty"` // begun again because it had grown old
	Cursor  string        `json:"cursor,omitempty"`
	Pages   int           `json:"pages"`
	Records int           `json:"records"`
	Took    time.Duration `json:"took"`              // in requests, over all runs
	Reread  int           `json:"reread,omitempty"`  // which reread from the front this is; 0 on the way to the end
	Stirred bool          `json:"stirred,omitempty"` // this reread has brought something new
	Ended   bool          `json:"ended,omitempty"`   // all is read; what was missed is not yet settled
}

// Progress loads a stream's progress.
func (s *State) Progress(stream string) (Progress, error) {
	progress, err := loadProgress(s.db.Reader, stream)
	return progress, s.db.Explain(err)
}

// SaveProgress saves progress that comes with no records.
func (s *State) SaveProgress(ctx context.Context, stream string, p Progress) error {
	return s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error { return saveProgress(tx, stream, &p, nil) })
}

// ExpireReusable makes the next run read these streams afresh.
func (s *State) ExpireReusable(ctx context.Context, streams []string) error {
	names, err := json.Marshal(streams)
	if err != nil {
		return err
	}
	return s.db.Exec(ctx, `UPDATE streams SET progress = json_remove(progress, '$.reusable_until') WHERE name IN (SELECT value FROM json_each(?))`, string(names))
}

func loadProgress(from sqlx.Queryer, stream string) (p Progress, err error) {
	var text []byte
	switch err = sqlx.Get(from, &text, `SELECT progress FROM streams WHERE name = ?`, stream); {
	case errors.Is(err, sql.ErrNoRows):
		return Progress{Coverage: Skipped, Reason: "not fetched yet"}, nil
	case err != nil:
		return p, err
	}
	return p, json.Unmarshal(text, &p)
}

func saveProgress(tx *sqlx.Tx, stream string, p *Progress, seen []record.Record) error {
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`REPLACE INTO streams (name, progress) VALUES (?, ?)`, stream, string(text)); err != nil {
		return err
	}
	switch {
	case p.Sweep == nil:
		_, err = tx.Exec(`DELETE FROM seen WHERE stream = ?`, stream)
	case p.Sweep.Pages == 0: // a sweep that starts over has seen nothing
		_, err = tx.Exec(`DELETE FROM seen WHERE stream = ? AND sweep >= ?`, stream, p.Sweep.Number)
	case len(seen) > 0:
		_, err = tx.Exec(`INSERT INTO seen (stream, sweep, keys) VALUES (?, ?, ?)`, stream, p.Sweep.Number, records.Keys(seen))
	}
	return err
}
