package job

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/job/monitor"
	"odysync/sink"
)

// How long monitors may hold up the exit. A signal leaves only a few seconds for everything.
const (
	monitorTimeout            = 4 * time.Second
	monitorTimeoutAfterSignal = 2 * time.Second
)

// Summary is all that there is to tell of an export, a fetch, a publish or a backup.
type Summary struct {
	Command   string
	RunID     string // empty if the run did not begin
	Started   time.Time
	Streams   []StreamSummary // nil if the run got nowhere
	Published []sink.Result
	Requests  api.Stats
	Err       error
}

// StreamSummary is what the state holds of a stream, and what the run changed in it.
type StreamSummary struct {
	checkpoint.Stream
	checkpoint.Counts
}

func summarizeStreams(ctx context.Context, state *checkpoint.State, since checkpoint.Version) ([]StreamSummary, error) {
	snapshot, err := state.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	var streams []StreamSummary
	for _, stream := range snapshot.Streams {
		counts, err := snapshot.Count(ctx, stream.Name, since)
		if err != nil {
			return streams, err
		}
		streams = append(streams, StreamSummary{stream, counts})
	}
	return streams, nil
}

func (s Summary) outcome() monitor.Outcome {
	publishes := s.Command == ExportCommand || s.Command == PublishCommand
	switch code := ExitCode(s.Err); {
	case publishes && code == ExitDone:
		return monitor.Success
	case !publishes && (code == ExitDone || code == ExitStopped):
		// A fetch or backup publishes nothing, so it must not report success. One that stopped early just runs again.
		return monitor.Neither
	}
	return monitor.Failure
}

// Refuse reports that a command cannot start, because its settings are wrong. A
// monitor that heard nothing would notice only when the export was overdue.
func (r Runner) Refuse(ctx context.Context, command string, cause error) error {
	err := WithExit(ExitSettings, cause)
	r.report(context.WithoutCancel(ctx), nil, Summary{Command: command, Started: time.Now(), Err: err})
	return err
}

// report tells OnSummary and the monitors how a run ended. It cannot fail the run.
// The state is nil if the run did not open it.
func (r Runner) report(ctx context.Context, state *checkpoint.State, summary Summary) {
	if r.OnSummary != nil {
		r.OnSummary(summary)
	}
	if r.Monitors == (monitor.Targets{}) {
		return
	}
	report := monitor.Report{
		Name: r.MetricsName, Command: summary.Command, ExitCode: ExitCode(summary.Err), Outcome: summary.outcome(),
		Ended: time.Now(), Took: time.Since(summary.Started), Requests: summary.Requests,
	}
	report.StatePath, _ = filepath.Abs(r.StatePath) // it is only a label
	for _, stream := range summary.Streams {
		report.Streams = append(report.Streams, stream.Stream)
	}
	if state == nil {
		if state, _ = checkpoint.OpenReadOnly(ctx, r.StatePath); state != nil {
			defer state.Close()
		}
	}
	if state != nil {
		report.StateID = state.ID()
		report.LastSuccess = r.lastSuccess(ctx, state)
	}

	timeout := monitorTimeout
	if errors.Is(summary.Err, context.Canceled) {
		timeout = monitorTimeoutAfterSignal
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, err := range monitor.Send(ctx, report, r.Monitors) {
		r.Log.Warn(err.Error())
	}
}

// lastSuccess is zero if it is unknown, so that the time last reported stands.
func (r Runner) lastSuccess(ctx context.Context, state *checkpoint.State) time.Time {
	if good, err := lastGoodExport(ctx, state); err == nil && good != nil {
		return good.At
	}
	// A time from a clock that ran ahead must not stand, or it would silence every alert until that day.
	runs, _ := state.Runs(ctx, -1)
	if slices.ContainsFunc(runs, func(run checkpoint.Run) bool { return inFuture(run.StartedAt) }) {
		return time.Unix(0, 0)
	}
	return time.Time{}
}
