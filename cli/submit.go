package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/checkpoint/ledger"
	"odysync/config"
	"odysync/internal/osfile"
	"odysync/job"
	"odysync/submit"
)

// submitFlags are the flags of send or verify, given those that it alone has.
func submitFlags(own flagGroup) []flagGroup {
	return []flagGroup{{"The list", (*config.Config).SubmitFlags}, own, requestFlags, runFlags}
}

// submission is a run of send or verify.
type submission struct {
	command, thing string
	path, batch    string
	wait           bool // for results
	client         *api.Client
	kind           submit.Kind
	exampleName    string
	example        []byte

	*submit.Plan
}

func (in *invocation) submit(ctx context.Context, s *submission) error {
	s.batch = in.settings.Batch
	switch {
	case len(in.args) > 0:
		s.path = in.args[0]
	case !in.settings.Demo:
		return job.WithExit(job.ExitSettings, fmt.Errorf("name the FILE to %s, or try --demo", s.command))
	default:
		s.path, s.batch = filepath.Join("demo", s.exampleName), cmp.Or(s.batch, "demo")
		if err := errors.Join(os.MkdirAll("demo", 0o700), os.WriteFile(s.path, s.example, 0o600)); err != nil {
			return fmt.Errorf("write the example file: %w", err)
		}
	}
	if _, err := os.Stat(s.path); err != nil {
		return job.WithExit(job.ExitSettings, fmt.Errorf("%w: check the file's name", err))
	}
	if in.settings.DryRun {
		ctx, cancel := in.runner().Limit(ctx)
		defer cancel()
		return in.dryRun(ctx, s)
	}
	task := job.Task{Command: s.command, Locks: []string{s.command}, CreateState: true}
	return in.runner().Do(ctx, task, func(ctx context.Context, run *job.Run) error {
		return in.withPlan(ctx, s, run.State, in.carryOut)
	})
}

// dryRun takes no lock, and makes no state where there is none.
func (in *invocation) dryRun(ctx context.Context, s *submission) error {
	state, err := checkpoint.OpenExisting(ctx, in.settings.State)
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
	return errors.Join(in.withPlan(ctx, s, state, in.preview), state.Close())
}

// withPlan checks the file, shows the plan, and hands it to work.
func (in *invocation) withPlan(ctx context.Context, s *submission, state *checkpoint.State, work func(context.Context, *submission, submit.Tally) error) (err error) {
	hide := in.display.show(s.client, in.log)
	s.Plan, err = submit.NewPlan(ctx, state.Ledger(), s.kind, s.path, submit.Options{
		Batch: strings.TrimSpace(s.batch), Limit: in.settings.Limit, Unknown: ledger.Verdict(in.settings.Unknown),
		AllowRepeats: in.settings.AllowRepeats, SameWorkspace: in.settings.SameWorkspace, Wait: s.wait,
		Log: in.log, Progress: in.display.report,
	})
	hide()
	if errors.Is(err, submit.ErrInput) {
		return job.WithExit(job.ExitSettings, err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	tally, err := s.Tally(ctx)
	if err != nil {
		return err
	}
	in.showPlan(s, tally)
	return work(ctx, s, tally)
}

func (in *invocation) preview(ctx context.Context, s *submission, tally submit.Tally) error {
	report, err := in.openReport(s)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(in.stdout)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for row, err := range s.ToSubmit(ctx) {
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			err = lines.Encode(s.kind.Preview(row))
		}
		if err != nil {
			return errors.Join(err, in.writeReport(ctx, s, report))
		}
	}
	leftOut := tally.Verdicts[ledger.Conflict] + tally.Verdicts[ledger.Held] + tally.Verdicts[ledger.Undecided]
	return errors.Join(out.Flush(), in.writeReport(ctx, s, report), in.nameRows(ctx, s, ledger.LeftOut, leftOut))
}

func (in *invocation) carryOut(ctx context.Context, s *submission, planned submit.Tally) error {
	if err := in.confirm(ctx, s, planned); err != nil {
		return err
	}
	report, err := in.openReport(s)
	if err != nil {
		return err
	}
	hide := in.display.show(s.client, in.log)
	for _, part := range job.Split(s.Run(ctx)) {
		if errors.Is(part, submit.ErrNoResult) {
			part = job.WithExit(job.ExitAttention, part)
		}
		err = errors.Join(err, part)
	}
	hide()
	return errors.Join(err, in.writeReport(ctx, s, report), in.sumUp(ctx, s))
}

func (in *invocation) confirm(ctx context.Context, s *submission, planned submit.Tally) error {
	switch {
	case in.settings.Yes:
		return nil
	case !isTerminal(in.stdin) || !isTerminal(in.stderr):
		return job.WithExit(job.ExitSettings, fmt.Errorf("%w: there is no terminal to ask on: pass --yes to go ahead, or --dry-run to look", submit.ErrInput))
	case planned.ToSubmit == 0:
		return nil
	}
	_, _ = fmt.Fprintf(in.stderr, "Submit %s? [y/N] ", submit.Count(planned.ToSubmit, s.thing)) // unseen, it gets no yes
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(in.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
		in.display.println("")
		return context.Cause(ctx)
	case answer := <-answers:
		if !slices.Contains([]string{"y", "yes"}, answer) {
			return job.WithExit(job.ExitSettings, fmt.Errorf("%w: the answer was not yes", submit.ErrInput))
		}
		return nil
	}
}
