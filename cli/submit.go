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

	"github.com/spf13/cobra"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/checkpoint/ledger"
	"odysync/submit"
)

func (a *app) submitCommands() []*cobra.Command {
	return []*cobra.Command{a.sendCommand(), a.verifyCommand(), a.listenCommand()}
}

// submitCommand gives send and verify what they share: one file, and most flags.
func (a *app) submitCommand(command *cobra.Command, own flagGroup, work func(ctx context.Context, path string) error) *cobra.Command {
	command.Args = cobra.MaximumNArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 && !a.Demo {
			return withExit(exitSettings, fmt.Errorf("name the FILE to %s, or try --demo", command.Name()))
		}
		return work(command.Context(), append(args, "")[0])
	}
	return declare(command, a.SubmitFlags, own, a.RequestFlags, a.RunFlags)
}

// submission is a run of send or verify.
type submission struct {
	command, thing string
	path           string // empty for the example
	client         *api.Client
	kind           submit.Kind
	exampleName    string
	example        []byte

	*submit.Plan
}

func (a *app) submit(ctx context.Context, s *submission) error {
	if s.path == "" {
		s.path, a.Batch = filepath.Join("demo", s.exampleName), cmp.Or(a.Batch, "demo")
		if err := errors.Join(os.MkdirAll("demo", 0o700), os.WriteFile(s.path, s.example, 0o600)); err != nil {
			return fmt.Errorf("write the example file: %w", err)
		}
	}
	if _, err := os.Stat(s.path); err != nil {
		return withExit(exitSettings, fmt.Errorf("%w: check the file's name", err))
	}
	ctx, cancel := a.bounded(ctx)
	defer cancel()
	if a.DryRun {
		return a.dryRun(ctx, s)
	}
	r := newRun(s.command)
	err := r.begin(ctx, a, checkpoint.Open, s.command)
	if err == nil {
		err = a.withPlan(ctx, s, r.state, a.carryOut)
	}
	return r.close(r.end(ctx, a, err))
}

// dryRun takes no lock, and makes no state where there is none.
func (a *app) dryRun(ctx context.Context, s *submission) error {
	state, err := checkpoint.OpenExisting(ctx, a.State)
	if errors.Is(err, fs.ErrNotExist) {
		var scratch string
		if scratch, err = os.MkdirTemp("", "odysync"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		state, err = checkpoint.Open(ctx, filepath.Join(scratch, "empty.db"))
	}
	if err != nil {
		return err
	}
	return errors.Join(a.withPlan(ctx, s, state, a.preview), state.Close())
}

// withPlan checks the file, shows the plan, and hands it to work.
func (a *app) withPlan(ctx context.Context, s *submission, state *checkpoint.State, work func(context.Context, *submission, submit.Tally) error) (err error) {
	hide := a.display.show(s.client, a.log)
	s.Plan, err = submit.NewPlan(ctx, state, s.kind, s.path, submit.Options{
		Batch: strings.TrimSpace(a.Batch), Limit: a.Limit, Unknown: ledger.Verdict(a.Unknown),
		AllowRepeats: a.AllowRepeats, SameWorkspace: a.SameWorkspace, Wait: a.Wait,
		Log: a.log, Progress: a.display.report,
	})
	hide()
	if errors.Is(err, submit.ErrInput) {
		return withExit(exitSettings, err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	tally, err := s.Tally(ctx)
	if err != nil {
		return err
	}
	a.showPlan(s, tally)
	return work(ctx, s, tally)
}

func (a *app) preview(ctx context.Context, s *submission, tally submit.Tally) error {
	report, err := a.openReport(s)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(a.stdout)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for row, err := range s.ToSubmit(ctx) {
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			err = lines.Encode(s.kind.Preview(row))
		}
		if err != nil {
			return errors.Join(err, a.writeReport(ctx, s, report))
		}
	}
	leftOut := tally.Verdicts[ledger.Conflict] + tally.Verdicts[ledger.Held] + tally.Verdicts[ledger.Undecided]
	return errors.Join(out.Flush(), a.writeReport(ctx, s, report), a.nameRows(ctx, s, ledger.LeftOut, leftOut))
}

func (a *app) carryOut(ctx context.Context, s *submission, planned submit.Tally) error {
	if err := a.confirm(ctx, s, planned); err != nil {
		return err
	}
	report, err := a.openReport(s)
	if err != nil {
		return err
	}
	hide := a.display.show(s.client, a.log)
	for _, part := range parts(s.Run(ctx)) {
		if errors.Is(part, submit.ErrNoResult) {
			part = withExit(exitAttention, part)
		}
		err = errors.Join(err, part)
	}
	hide()
	return errors.Join(err, a.writeReport(ctx, s, report), a.sumUp(ctx, s))
}

func (a *app) confirm(ctx context.Context, s *submission, planned submit.Tally) error {
	switch {
	case a.Yes:
		return nil
	case !isTerminal(a.stdin) || !isTerminal(a.stderr):
		return withExit(exitSettings, fmt.Errorf("%w: there is no terminal to ask on: pass --yes to go ahead, or --dry-run to look", submit.ErrInput))
	case planned.ToSubmit == 0:
		return nil
	}
	_, _ = fmt.Fprintf(a.stderr, "Submit %s? [y/N] ", submit.Count(planned.ToSubmit, s.thing)) // unseen, it gets no yes
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
		a.display.println("")
		return context.Cause(ctx)
	case answer := <-answers:
		if !slices.Contains([]string{"y", "yes"}, answer) {
			return withExit(exitSettings, fmt.Errorf("%w: the answer was not yes", submit.ErrInput))
		}
		return nil
	}
}
