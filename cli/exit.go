package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/sink"
	"odysync/sync"
)

const (
	exitDone      = 0
	exitFailed    = 1
	exitSettings  = 2  // wrong settings or input; nothing was published or submitted
	exitRefused   = 3  // by the API
	exitAttention = 4  // done, but a person must look
	exitStopped   = 75 // early; the next run resumes
)

var errSignal = fmt.Errorf("stopped by a signal%.0w", context.Canceled)

// exits is in order of precedence. An error that matches no row is exitFailed.
var exits = []struct {
	code   int
	causes []error
}{
	{exitSettings, []error{checkpoint.ErrUnusable, sync.ErrOtherWorkspace, sink.ErrSettings}},
	{exitRefused, []error{api.ErrRefused}},
	{exitFailed, nil},
	{exitStopped, []error{context.Canceled, api.ErrOutOfTime, api.ErrUnavailable, checkpoint.ErrInUse}},
	{exitAttention, nil},
}

type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// withExit gives err, unless it is nil, an exit code of its own.
func withExit(code int, err error) error {
	var errs []error
	for _, part := range parts(err) {
		errs = append(errs, exitError{part, code})
	}
	return errors.Join(errs...)
}

func exitCode(err error) int {
	codes := map[int]bool{}
	for _, part := range parts(err) {
		codes[codeOf(part)] = true
	}
	for _, exit := range exits {
		if codes[exit.code] {
			return exit.code
		}
	}
	return exitDone
}

func codeOf(err error) int {
	if own, ok := errors.AsType[exitError](err); ok {
		return own.code
	}
	for _, exit := range exits {
		if slices.ContainsFunc(exit.causes, func(cause error) bool { return errors.Is(err, cause) }) {
			return exit.code
		}
	}
	return exitFailed
}

// parts undoes errors.Join, but leaves whole an error that only wraps several.
func parts(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	switch {
	case err == nil:
		return nil
	case !ok || errors.Join(joined.Unwrap()...).Error() != err.Error():
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		all = append(all, parts(part)...)
	}
	return all
}

// cutShort reports whether a signal or --max-duration had a part in err.
func cutShort(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, api.ErrOutOfTime)
}

// problems words err as lines that are fit to show. Every stage reports a stop, which is told once.
func (a *app) problems(err error) (lines []string) {
	var stopped bool
	for _, part := range parts(err) {
		if !cutShort(part) {
			lines = append(lines, a.clean(part.Error()))
		} else if !stopped {
			if stopped = true; errors.Is(part, errSignal) {
				part = errSignal
			}
			lines = append(lines, a.clean(part.Error())+": run again to resume")
		}
	}
	return lines
}
