package job

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/sink"
	"odysync/submit"
	"odysync/sync"
)

// The exit codes.
const (
	ExitDone      = 0
	ExitFailed    = 1
	ExitSettings  = 2  // wrong settings or input; nothing was published or submitted
	ExitRefused   = 3  // the API refused
	ExitAttention = 4  // done, but a person must look
	ExitStopped   = 75 // stopped early; the next run resumes
)

// ErrSignal is the cause with which a signal cancels a run. It matches context.Canceled.
var ErrSignal error = signalError{}

type signalError struct{}

func (signalError) Error() string { return "stopped by a signal" }
func (signalError) Unwrap() error { return context.Canceled }

// exits gives each cause its code. When a run has several errors, the first row that any of them reaches wins.
var exits = []struct {
	code   int
	causes []error
}{
	{ExitSettings, []error{checkpoint.ErrUnusable, checkpoint.ErrWouldOverwrite, sync.ErrOtherWorkspace, sink.ErrSettings, submit.ErrInput}},
	{ExitRefused, []error{api.ErrRefused}},
	{ExitFailed, nil}, // any error with none of these causes
	{ExitStopped, []error{context.Canceled, api.ErrOutOfTime, api.ErrUnavailable, checkpoint.ErrInUse}},
	{ExitAttention, []error{checkpoint.ErrIncompleteCopy}}, // otherwise only through WithExit
}

type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// WithExit gives err an exit code, whatever its cause. It returns nil for nil.
func WithExit(code int, err error) error {
	var errs []error
	for _, part := range Split(err) {
		errs = append(errs, exitError{part, code})
	}
	return errors.Join(errs...)
}

// ExitCode is the code with which a command that ended in err exits.
func ExitCode(err error) int {
	codes := map[int]bool{}
	for _, part := range Split(err) {
		codes[codeOf(part)] = true
	}
	for _, exit := range exits {
		if codes[exit.code] {
			return exit.code
		}
	}
	return ExitDone
}

func codeOf(err error) int {
	if coded, ok := errors.AsType[exitError](err); ok {
		return coded.code
	}
	for _, exit := range exits {
		if slices.ContainsFunc(exit.causes, func(cause error) bool { return errors.Is(err, cause) }) {
			return exit.code
		}
	}
	return ExitFailed
}

// joinType tells errors.Join's list of failures from one failure that wraps several causes.
var joinType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))

// Split undoes errors.Join.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || reflect.TypeOf(err) != joinType {
		return []error{err}
	}
	var parts []error
	for _, part := range joined.Unwrap() {
		parts = append(parts, Split(part)...)
	}
	return parts
}

// interrupted reports whether a signal or --max-duration had a part in err.
func interrupted(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, api.ErrOutOfTime)
}

// Problem is one thing that a person should know of how a run ended.
type Problem struct {
	Text string // not yet scrubbed of secrets
	// Notice means that nothing failed: the run is done, and asks for a look.
	Notice bool
}

// Problems lists what err holds. Every stream reports an interruption or a wrong key, which is listed once.
func Problems(err error) []Problem {
	var problems []Problem
	var stopListed, keyListed bool
	for _, part := range Split(err) {
		switch {
		case api.StatusOf(part) == http.StatusUnauthorized:
			if !keyListed {
				problems = append(problems, Problem{Text: part.Error()})
			}
			keyListed = true
		case !interrupted(part):
			problems = append(problems, Problem{Text: part.Error(), Notice: codeOf(part) == ExitAttention})
		case !stopListed:
			stopListed = true
			if errors.Is(part, ErrSignal) {
				part = ErrSignal // without the stream that happened to see it first
			}
			problems = append(problems, Problem{Text: part.Error() + ": run again to resume"})
		}
	}
	return problems
}
