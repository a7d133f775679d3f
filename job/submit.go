package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"odysync/checkpoint"
	"odysync/checkpoint/ledger"
	"odysync/internal/osfile"
	"odysync/submit"
)

// Submission is a run of send or verify.
type Submission struct {
	Command     string
	Path        string // of the list
	Kind        submit.Kind
	Options     submit.Options
	DryRun      bool
	SkipBadRows bool
	Report      string // the path of the report, if one is wanted
	View        SubmissionView
}

// SubmissionView is how a submission speaks with its user.
type SubmissionView interface {
	// Busy shows progress until done is called.
	Busy() (done func())
	ShowPlan(*submit.Plan, submit.Tally, []submit.Fact)
	// Preview shows the requests of a dry run.
	Preview(context.Context, *submit.Plan) error
	// Confirm returns an error unless the run may go ahead.
	Confirm(context.Context, submit.Tally) error
	ShowOutcomes(submit.Tally)
}

// Submit plans a list and then, unless it is a dry run, submits it.
func (r Runner) Submit(ctx context.Context, s Submission) error {
	if _, err := os.Stat(s.Path); err != nil {
		return WithExit(ExitSettings, fmt.Errorf("%w: check the file's name", err))
	}
	if err := checkReportPath(s.Report, s.Path, r.StatePath, r.StatePath+"-wal", r.StatePath+"-shm"); err != nil {
		return WithExit(ExitSettings, err)
	}
	if !s.DryRun {
		task := Task{Command: s.Command, Locks: []string{s.Command}, CreateState: true}
		return r.Do(ctx, task, func(ctx context.Context, run *Run) error { return s.on(ctx, run.State) })
	}
	// A dry run takes no lock, and neither makes nor migrates a state.
	ctx, cancel := r.Limit(ctx)
	defer cancel()
	state, err := checkpoint.OpenReadOnly(ctx, r.StatePath)
	if errors.Is(err, fs.ErrNotExist) {
		var scratch string
		if scratch, err = os.MkdirTemp("", "odysync"); err != nil {
			return err
		}
		defer func() { _ = osfile.RemoveAll(scratch) }()
		state, err = checkpoint.Open(ctx, filepath.Join(scratch, "empty.db"))
	}
	if err != nil {
		return err
	}
	return errors.Join(s.on(ctx, state), state.Close())
}

func (s Submission) on(ctx context.Context, state *checkpoint.State) (err error) {
	s.Options.Exported = state.Snapshot
	s.Options.Notes.StateID, s.Options.Notes.StatePath = state.ID(), state.Path()
	done := s.View.Busy()
	plan, err := submit.NewPlan(ctx, state.Ledger(), s.Kind, s.Path, s.Options)
	done()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plan.Close()) }()
	tally, err := plan.Tally(ctx)
	if err != nil {
		return err
	}
	if tally.Verdicts[ledger.Bad] > 0 && !s.SkipBadRows {
		return s.reported(ctx, plan, func() error { return s.refuseBadRows(ctx, plan) })
	}
	if err := plan.CheckState(ctx, tally); err != nil {
		return err
	}
	facts, err := plan.Describe(ctx)
	if err != nil {
		return err
	}
	s.View.ShowPlan(plan, tally, facts)
	if s.DryRun {
		return s.reported(ctx, plan, func() error { return errors.Join(s.View.Preview(ctx, plan), askForALook(ctx, plan, ledger.LeftOut)) })
	}
	if err := s.View.Confirm(ctx, tally); err != nil {
		return err
	}
	return s.reported(ctx, plan, func() error { return s.carryOut(ctx, plan) })
}

func (s Submission) refuseBadRows(ctx context.Context, plan *submit.Plan) error {
	count, err := plan.NameRows(ctx, ledger.BadRows, slog.LevelError)
	if err != nil {
		return err
	}
	return fmt.Errorf("%w: %s has %s: correct them and run again, or pass --skip-bad-rows to submit the others; --report lists them all",
		submit.ErrInput, s.Path, submit.Count(count, "bad row"))
}

func (s Submission) carryOut(ctx context.Context, plan *submit.Plan) error {
	done := s.View.Busy()
	outcome := plan.Run(ctx)
	done()
	tally, err := plan.Tally(ctx)
	if err != nil {
		return errors.Join(outcome, err)
	}
	s.View.ShowOutcomes(tally)
	var errs []error
	for _, part := range Split(outcome) {
		if errors.Is(part, submit.ErrNoResult) || errors.Is(part, submit.ErrSentBefore) {
			part = WithExit(ExitAttention, part)
		}
		errs = append(errs, part)
	}
	return errors.Join(append(errs, askForALook(ctx, plan, ledger.NeedAPerson))...)
}

// askForALook names the chosen rows, and ends in an error if there are any.
func askForALook(ctx context.Context, plan *submit.Plan, chosen ledger.Selection) error {
	count, err := plan.NameRows(ctx, chosen, slog.LevelWarn)
	if err != nil || count == 0 {
		return err
	}
	return WithExit(ExitAttention, fmt.Errorf("look at the %s above; --report lists every row", submit.Count(count, "row")))
}
