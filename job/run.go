// Package job takes one run from start to end: its locks, its work, its outcome
// and its report to monitors. It parses no flag and prints nothing.
//
// Its rules: a run's outcome is recorded and reported however it ends, and the
// exit code is chosen in one place, exit.go.
package job

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/internal/secret"
	"odysync/job/monitor"
	"odysync/record/history"
)

// The locks of an export's two halves. Two runs that need the same lock never overlap.
const (
	FetchLock   = "fetch"
	PublishLock = "publish"
)

// Runner starts runs on one state.
type Runner struct {
	StatePath   string
	LockWait    time.Duration // for all of a run's locks together
	MaxDuration time.Duration // 0 for no limit
	Monitors    monitor.Targets
	MetricsName string   // the workspace's name in metrics; the state's path if empty
	Secrets     []string // kept out of the state's history of runs
	Log         *slog.Logger
	// OnSummary, if set, is called as an export or a backup ends, before monitors hear of it.
	OnSummary func(Summary)
}

// Task says what a run needs.
type Task struct {
	Command     string   // its name in the history of runs
	Locks       []string // taken in this order; FetchLock comes before PublishLock
	CreateState bool     // otherwise a missing state is an error
}

// Run is a command at work on the state, under its locks.
type Run struct {
	ID    string            // empty if the locks could not be had
	State *checkpoint.State // nil if it could not be opened

	unlocks []func()
}

// Do opens the state, takes the task's locks, calls work, and records how it
// ended. The context that work gets ends after MaxDuration.
func (r Runner) Do(ctx context.Context, task Task, work func(context.Context, *Run) error) error {
	ctx, cancel := r.Limit(ctx)
	defer cancel()
	run, err := r.begin(ctx, task)
	if err == nil {
		err = work(ctx, run)
		err = errors.Join(err, r.recordEnd(context.WithoutCancel(ctx), run, err))
	}
	return errors.Join(err, run.close())
}

// Limit returns a context that ends after MaxDuration.
func (r Runner) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.MaxDuration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, r.MaxDuration, api.ErrOutOfTime)
}

// begin returns a run that must be closed, also beside an error.
func (r Runner) begin(ctx context.Context, task Task) (run *Run, err error) {
	run = &Run{}
	deadline := time.Now().Add(r.LockWait)
	open := checkpoint.OpenExisting
	if task.CreateState {
		open = checkpoint.Open
	}
	if run.State, err = open(ctx, r.StatePath); err != nil {
		return run, err
	}
	for _, lock := range task.Locks {
		unlock, err := run.State.Lock(ctx, lock, time.Until(deadline))
		if err != nil {
			return run, err
		}
		run.unlocks = append(run.unlocks, unlock)
	}
	id, err := run.State.BeginRun(ctx, task.Command)
	if err != nil {
		return run, err
	}
	run.ID = id
	return run, nil
}

func (r Runner) recordEnd(ctx context.Context, run *Run, outcome error) error {
	if errors.Is(outcome, history.ErrNoSuchPerson) { // it may quote the number of someone who has been erased
		return run.State.EndRun(ctx, run.ID, ExitCode(outcome), "--person did not pick out anyone")
	}
	var texts []string
	for _, problem := range Problems(outcome) {
		texts = append(texts, secret.Scrub(problem.Text, r.Secrets...))
	}
	return run.State.EndRun(ctx, run.ID, ExitCode(outcome), strings.Join(texts, "; "))
}

func (run *Run) close() (err error) {
	if run.State != nil {
		err = run.State.Close()
	}
	for _, unlock := range run.unlocks {
		unlock()
	}
	return err
}
