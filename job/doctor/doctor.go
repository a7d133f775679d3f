// Package doctor finds out, in a few read-only requests, whether an export will
// work, and whether what we assume of Ody holds.
//
// Its rules: it changes neither the state nor a destination, and it tells names
// of fields but never a value, so that its findings can go into a bug report.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/job"
	"odysync/record"
	"odysync/sink"
)

// Verdict says how much a finding matters.
type Verdict string

// The verdicts. Only Fail means that an export would fail, or be wrong.
const (
	OK   Verdict = "ok"
	Warn Verdict = "warn"
	Fail Verdict = "FAIL"
)

// Checkup is what to check, and where findings go.
type Checkup struct {
	Client        *ody.Client // nil if there is no key
	Streams       []string
	Search        []string
	Reader        *record.Reader
	State         string
	Sinks         []sink.Sink
	Publishing    sink.Options
	SameWorkspace bool
	Tell          func(verdict Verdict, subject, finding string)

	state    *checkpoint.State // nil if there is none, or it cannot be used
	unusable bool
	held     map[string]int // records in the state
	lists    map[string]sample
	links    []string // to files, as the samples have them
	threads  bool     // their route works
	answered bool     // Ody has taken the key
	gaveUp   bool     // more requests would fail in the same way
	fastest  time.Duration
	window   time.Duration // the longest reset seen
	failures []error
}

// Run makes every check, and returns the failures joined.
func (c *Checkup) Run(ctx context.Context) error {
	c.held, c.lists = map[string]int{}, map[string]sample{}
	c.checkState(ctx)
	if c.state != nil {
		defer c.state.Close()
	}
	c.checkDemo(ctx)
	for _, to := range c.Sinks {
		c.checkDestination(ctx, to)
	}
	c.rehearse(ctx)
	if c.Client != nil {
		c.checkOdy(ctx)
	}
	if c.answered {
		c.checkWorkspace(ctx)
		c.checkQuota()
		c.estimate()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(c.failures...)
}

// checkDemo also notes whether an export would write the demo's records, which the check of each destination needs.
func (c *Checkup) checkDemo(ctx context.Context) {
	var err error
	switch usable := c.state != nil && !c.unusable; {
	case c.Client != nil:
		c.Publishing.Demo = job.IsDemo(c.Client)
		if usable {
			err = job.CheckDemo(ctx, c.state, c.Client)
		}
	case usable:
		c.Publishing.Demo, err = job.HoldsDemo(ctx, c.state)
	}
	if err != nil {
		c.unusable = true
		c.fail("state", err)
	}
}

func (c *Checkup) okf(subject, format string, args ...any) {
	c.Tell(OK, subject, fmt.Sprintf(format, args...))
}

func (c *Checkup) warnf(subject, format string, args ...any) {
	c.Tell(Warn, subject, fmt.Sprintf(format, args...))
}

func (c *Checkup) fail(subject string, err error) {
	c.Tell(Fail, subject, err.Error())
	c.failures = append(c.failures, fmt.Errorf("%s: %w", subject, err))
}
