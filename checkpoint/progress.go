package checkpoint

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"odysync/checkpoint/records"
	"odysync/record"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
	Reason   string    `json:"reason,omitzero"`
	AsOf     time.Time `json:"as_of,omitzero"`     // when the last finished read began
	MendedAt Version   `json:"mended_at,omitzero"` // when damaged records were last dropped

	// For paged lists.
	Sweep *Sweep `json:"sweep,omitzero"`
	// HeldOf is the stream's size when its deletes were held, so that new records do not dilute the guard.
	HeldOf int `json:"held_of,omitzero"`
	// Sizes are the stream's sizes before its recent deletes.
	Sizes []Size `json:"sizes,omitempty"`
	// ReusableUntil lets a run that resumes one cut short pass over a list which that run had finished.
	ReusableUntil time.Time `json:"reusable_until,omitzero"`
	// SpansRuns means that a sweep needs more than one run's budget, so a fresh one would grow old too.
	SpansRuns bool `json:"spans_runs,omitzero"`

	// For conversations.
	// HidesStatus means that, in the last sweep, a status showed some that the plain list lacked.
	HidesStatus bool `json:"hides_status,omitzero"`
	// MentionsThrough is the version up to which those that other records mention have been looked for.
	MentionsThrough Version `json:"mentions_through,omitzero"`

	// For search: the terms whose hits reached the cap when they were last searched for.
	CappedTerms []string `json:"capped_terms,omitempty"`

	// For threads.
	DueBefore    time.Time `json:"due_before,omitzero"`    // threads asked for earlier are due, until a --full run finishes
	Through      Version   `json:"through,omitzero"`       // the threads match the conversations up to this version
	AssessedWith string    `json:"assessed_with,omitzero"` // the rules by which their messages were counted

	Media *MediaProgress `json:"media,omitzero"`
}

// Size is how many live records a stream had at some time.
type Size struct {
	At      time.Time `json:"at"`
	Records int       `json:"records"`
}

// Sweep is an unfinished reading of a whole list: one pass over the plain list
// and, for conversations, one over each status that it hides.
type Sweep struct {
	Number   int       `json:"number"` // 1, or 2 for the sweep that confirms deletes
	Began    time.Time `json:"began"`
	Known    int       `json:"known"` // live records before the first sweep
	Full     bool      `json:"full,omitzero"`
	Renewals int       `json:"renewals,omitzero"` // times that it was begun again because it had grown old
	Pages    int       `json:"pages"`
	Records  int       `json:"records"`

	// The present pass.
	Status  string `json:"status,omitzero"` // its filter
	Cursor  string `json:"cursor,omitzero"`
	Reread  int    `json:"reread,omitzero"`  // which reread from the front this is; 0 on the way to the end
	Changed bool   `json:"stirred,omitzero"` // this reread has brought something new
	Ended   bool   `json:"ended,omitzero"`

	// The search for hidden conversations.
	Shown       []string `json:"shown,omitempty"`       // the statuses on the first page of the plain list
	Tried       []string `json:"tried,omitempty"`       // statuses that have been asked for
	Widened     bool     `json:"widened,omitzero"`      // status=all has been considered in place of the plain list
	HidesStatus bool     `json:"hides_status,omitzero"` // a status has shown some that the plain list lacks
	Doubt       string   `json:"doubt,omitzero"`        // why the sweep may have left some out
}

// anyText lets JSON carry text that is not UTF-8, as an error message or a search term may be.
var anyText = jsontext.AllowInvalidUTF8(true)

// inFuture reports whether a stored time must have come from a clock that ran ahead.
func inFuture(t time.Time) bool {
	const skew = 10 * time.Minute // between machines that share a state
	return time.Until(t) > skew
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
	return s.db.Exec(ctx, `UPDATE streams SET progress = json_remove(progress, '$.reusable_until') WHERE name IN `+inList, jsonList(streams))
}

// neverFetched is the reason of a stream that no run has asked for.
const neverFetched = "not fetched yet"

func loadProgress(from sqlx.Queryer, stream string) (p Progress, err error) {
	var text []byte
	switch err = sqlx.Get(from, &text, `SELECT progress FROM streams WHERE name = ?`, stream); {
	case errors.Is(err, sql.ErrNoRows):
		return Progress{Coverage: Skipped, Reason: neverFetched}, nil
	case err != nil:
		return p, err
	}
	err = json.Unmarshal(text, &p, anyText)
	if inFuture(p.AsOf) {
		p.AsOf = time.Time{}
	}
	return p, err
}

func saveProgress(tx *sqlx.Tx, stream string, p *Progress, seen []record.Record) error {
	text, err := json.Marshal(p, anyText)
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
