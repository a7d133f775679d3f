package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"odysync/checkpoint"
)

// run is a command at work on the state, under its locks.
type run struct {
	command string
	started time.Time
	state   *checkpoint.State // nil if it could not be opened
	id      string            // empty if the locks could not be had
	unlock  []func()
}

// begin opens the state, takes a lock for each kind of work, and records the
// run. Call end and close whatever it returns.
func (r *run) begin(ctx context.Context, a *app, open func(context.Context, string) (*checkpoint.State, error), work ...string) (err error) {
	if r.state, err = open(ctx, a.State); err != nil {
		return err
	}
	for _, kind := range work {
		unlock, err := r.state.Lock(ctx, kind, a.LockWait-time.Since(r.started))
		if err != nil {
			return err
		}
		r.unlock = append(r.unlock, unlock)
	}
	id, err := r.state.BeginRun(ctx, r.command)
	if err == nil {
		r.id = id
	}
	return err
}

func newRun(command string) *run { return &run{command: command, started: time.Now()} }

// end records the run's outcome and passes it on.
func (r *run) end(ctx context.Context, a *app, outcome error) error {
	if r.id == "" {
		return outcome
	}
	return errors.Join(outcome, r.state.EndRun(ctx, r.id, exitCode(outcome), strings.Join(a.problems(outcome), "; ")))
}

// close passes the outcome on.
func (r *run) close(outcome error) error {
	if r.state != nil {
		outcome = errors.Join(outcome, r.state.Close())
	}
	for _, unlock := range r.unlock {
		unlock()
	}
	return outcome
}
