package checkpoint

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

// runsKept bounds the history of each command; a calls-only schedule adds hundreds of runs a day.
const runsKept = 1000

// Run is one invocation of a command. It has no end while it runs, or if it was killed.
type Run struct {
	ID        string     `db:"id" json:"id"`
	Command   string     `db:"command" json:"command"`
	StartedAt time.Time  `db:"started_at" json:"started_at"`
	EndedAt   *time.Time `db:"ended_at" json:"ended_at"`
	ExitCode  *int       `db:"exit_code" json:"exit_code"`
	Problem   string     `db:"problem" json:"problem,omitempty"`
}

// BeginRun records the start of a run and returns its id. Ids sort by time.
func (s *State) BeginRun(ctx context.Context, command string) (id string, err error) {
	const tick = time.Second >> 16
	now := time.Now().UTC()
	err = s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error {
		for at, taken := now, true; taken; at = at.Add(tick) {
			id = fmt.Sprintf("%s-%04x", at.Format("20060102T150405Z"), int64(at.Nanosecond())<<16/int64(time.Second))
			if err := tx.Get(&taken, `SELECT count(*) FROM runs WHERE id = ?`, id); err != nil {
				return err
			}
		}
		_, err := tx.Exec(`
			DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE command = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?);
			INSERT INTO runs (id, command, started_at) VALUES (?, ?, ?)`, command, runsKept, id, command, now)
		return err
	})
	return id, err
}

// EndRun records how a run ended. The problem must be free of secrets.
func (s *State) EndRun(ctx context.Context, id string, exitCode int, problem string) error {
	return s.db.Exec(ctx, `UPDATE runs SET ended_at = ?, exit_code = ?, problem = ? WHERE id = ?`, time.Now().UTC(), exitCode, problem, id)
}

// Runs lists the newest runs first.
func (s *State) Runs(ctx context.Context, limit int) (runs []Run, err error) {
	err = s.db.List(ctx, &runs, `SELECT * FROM runs ORDER BY rowid DESC LIMIT ?`, limit)
	return runs, err
}

// Account is the fingerprint of the key and origin that last fetched into this state.
func (s *State) Account(ctx context.Context) (fingerprint string, err error) {
	err = s.db.Get(ctx, &fingerprint, `SELECT account FROM state`)
	return fingerprint, err
}

// SaveAccount replaces what Account returns.
func (s *State) SaveAccount(ctx context.Context, fingerprint string) error {
	return s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error {
		_, err := tx.Exec(`UPDATE state SET account = ?`, fingerprint)
		return err
	})
}
