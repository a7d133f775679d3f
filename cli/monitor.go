package cli

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"odysync/checkpoint"
	"odysync/job/monitor"
)

// How long monitors may hold up the exit; a signal leaves only a few seconds for everything.
const (
	monitorPatience = 4 * time.Second
	stoppedPatience = 2 * time.Second
)

func (a *app) monitors() monitor.Targets {
	return monitor.Targets{MetricsFile: a.MetricsFile, Pushgateway: a.Pushgateway, PingURL: a.PingURL}
}

// monitor reports the end of an export, fetch, publish or backup. It cannot fail the run.
func (a *app) monitor(ctx context.Context, e *export, outcome error) {
	targets := a.monitors()
	if targets == (monitor.Targets{}) {
		return
	}
	report := monitor.Report{
		Name: a.MetricsName, Command: e.command, ExitCode: exitCode(outcome),
		Ended: time.Now(), Took: time.Since(e.started), Requests: e.requests,
	}
	report.StatePath, _ = filepath.Abs(a.State) // it is only a label
	for _, stream := range e.streams {
		report.Streams = append(report.Streams, stream.Stream)
	}
	state := e.state
	if state == nil { // the settings were wrong, or the state is
		if state, _ = checkpoint.OpenExisting(ctx, a.State); state != nil {
			defer state.Close()
		}
	}
	if state != nil {
		report.StateID = state.ID()
		if last, _ := state.LastDone(ctx, "export"); last != nil { // else the time last reported stands
			report.LastSuccess = *last.EndedAt
		}
	}

	patience := monitorPatience
	if errors.Is(outcome, context.Canceled) {
		patience = stoppedPatience
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, err := range monitor.Send(ctx, report, targets) {
		a.log.Warn(err.Error())
	}
}
