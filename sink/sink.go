// Package sink publishes the state to destinations. It makes no API request.
//
// Its rules: a destination is whole or untouched; each records which run it
// holds, so one that missed a night catches up; and every refusal that a setting
// can cause comes before the first write to any of them.
package sink

import (
	"context"
	"errors"
	"fmt"
)

// Sink is one destination. It holds nothing open between calls.
type Sink interface {
	// String names the destination, without any password.
	String() string
	// LocalFile is a file that a publish writes, if the destination is on this machine.
	LocalFile() (path string, local bool)
	// Last returns the manifest of the run that the destination holds, or nil
	// if it holds none. It changes nothing.
	Last(ctx context.Context) (*Manifest, error)
	// Check refuses a publication that would harm what is not ours. It changes nothing.
	Check(ctx context.Context, p *Publication) error
	// Write publishes, and completes p.Manifest and p.Written on the way.
	Write(ctx context.Context, p *Publication) error
}

// ErrSettings matches every error that only a change of settings can cure.
var ErrSettings = errors.New("wrong settings")

// ErrOvertaken means that a destination changed between its check and its write.
var ErrOvertaken = errors.New("another run wrote here meanwhile: run again, and give each state a destination of its own")

// Refuse returns an error that matches ErrSettings.
func Refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrSettings }
