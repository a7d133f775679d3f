package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"odysync/api"
	"odysync/checkpoint/ledger"
	"odysync/config"
	"odysync/job"
	"odysync/submit"
)

// submitFlags are the flags of send or verify, given those that it alone has.
func submitFlags(own ...flagGroup) []flagGroup {
	return slices.Concat([]flagGroup{{"The list", (*config.Config).SubmitFlags}}, own, []flagGroup{requestFlags, runFlags})
}

// listKind is what send and verify differ in.
type listKind struct {
	submit.Kind
	command, thing string
	client         *api.Client
	options        submit.Options // those that only this command has
	exampleName    string
	example        []byte
}

func (in *invocation) submit(ctx context.Context, kind listKind) error {
	s, options := in.settings, kind.options
	options.Batch, options.Columns, options.Set, options.Limit = s.Batch, s.Columns, s.Set, s.Limit
	options.Unknown, options.AllowRepeats, options.SameWorkspace = ledger.Verdict(s.Unknown), s.AllowRepeats, s.SameWorkspace
	options.Log, options.Progress = in.log, in.display.report
	if dir, err := os.UserConfigDir(); err == nil && !s.Demo {
		options.Notes.Dir = filepath.Join(dir, "odysync", "lists")
	}
	var path string
	switch {
	case len(in.args) > 0:
		path = in.args[0]
	case !s.Demo:
		return job.WithExit(job.ExitSettings, fmt.Errorf("name the FILE to %s, or try --demo", kind.command))
	default:
		path, options.Batch = filepath.Join("demo", kind.exampleName), cmp.Or(s.Batch, "demo")
		if err := errors.Join(os.MkdirAll("demo", 0o700), os.WriteFile(path, kind.example, 0o600)); err != nil {
			return fmt.Errorf("write the example file: %w", err)
		}
	}
	return in.runner().Submit(ctx, job.Submission{
		Command: kind.command, Path: path, Kind: kind.Kind, Options: options,
		DryRun: s.DryRun, SkipBadRows: s.SkipBadRows, Report: s.Report,
		View: &submitView{invocation: in, kind: kind, path: path},
	})
}
