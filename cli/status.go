package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"odysync/checkpoint"
	"odysync/checkpoint/ledger"
	"odysync/record"
	"odysync/sink"
)

// runsShown is for each command, so that a calls-only schedule does not crowd out the exports.
const runsShown = 5

// status is what the status command prints, and the format of its JSON.
type status struct {
	State          string               `json:"state"`
	StateID        string               `json:"state_id"`
	LastGoodExport *checkpoint.Run      `json:"last_good_export"`
	Runs           []checkpoint.Run     `json:"runs"`
	Streams        []streamStatus       `json:"streams"`
	Destinations   []destinationStatus  `json:"destinations"`
	Ledger         []ledger.LedgerCount `json:"ledger"`
}

type streamStatus struct {
	checkpoint.Stream
	Resume *resumePoint `json:"resume,omitempty"`
}

// resumePoint is an unfinished sweep, without its cursor, which means nothing to a person.
type resumePoint struct {
	Sweep   int       `json:"sweep"`
	Began   time.Time `json:"began"`
	Pages   int       `json:"pages"`
	Records int       `json:"records"`
}

type destinationStatus struct {
	Name        string            `json:"name"`
	Run         string            `json:"run,omitempty"`
	PublishedAt time.Time         `json:"published_at,omitzero"`
	Behind      checkpoint.Counts `json:"behind"`
}

func (a *app) status(command *cobra.Command, _ []string) error {
	state, err := checkpoint.OpenExisting(command.Context(), a.State)
	if errors.Is(err, fs.ErrNotExist) && a.MaxAge > 0 {
		return withExit(exitAttention, fmt.Errorf("there has been no export, as there is no state at %s: check --state, and that the export is scheduled", a.State))
	} else if err != nil {
		return err
	}
	defer state.Close()

	var named []sink.Sink
	if command.Flags().Changed("to") {
		if named, err = a.sinks(); err != nil {
			return err
		}
	}
	s, err := readStatus(command.Context(), state, named)
	if err != nil {
		return err
	}
	if a.JSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(s)
	} else {
		err = a.printStatus(s)
	}
	return errors.Join(err, withExit(exitAttention, s.overdue(a.MaxAge)))
}

func (s *status) overdue(maxAge time.Duration) error {
	const remedy = "see how the last runs ended, and that the export is scheduled"
	switch {
	case maxAge == 0:
	case s.LastGoodExport == nil:
		return errors.New("there has been no good export: " + remedy)
	case time.Since(*s.LastGoodExport.EndedAt) > maxAge:
		return fmt.Errorf("the last good export ended %s ago, and --max-age is %s: %s", time.Since(*s.LastGoodExport.EndedAt).Round(time.Second), maxAge, remedy)
	}
	return nil
}

// readStatus also lists the named destinations that the state has never published to.
func readStatus(ctx context.Context, state *checkpoint.State, named []sink.Sink) (s *status, err error) {
	s = &status{State: state.Path(), StateID: state.ID(), Destinations: []destinationStatus{}}
	if s.LastGoodExport, err = state.LastDone(ctx, "export"); err != nil {
		return nil, err
	}
	if s.Runs, err = recentRuns(ctx, state); err != nil {
		return nil, err
	}
	if s.Ledger, err = state.Ledger().LedgerSummary(ctx); err != nil {
		return nil, err
	}
	published, err := state.Destinations(ctx)
	if err != nil {
		return nil, err
	}
	for _, d := range named {
		if !slices.ContainsFunc(published, func(p checkpoint.Destination) bool { return p.Name == d.String() }) {
			published = append(published, checkpoint.Destination{Name: d.String()})
		}
	}
	snapshot, err := state.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	for _, stream := range snapshot.Streams {
		row := streamStatus{Stream: stream}
		if sweep := stream.Sweep; sweep != nil {
			row.Resume = &resumePoint{sweep.Number, sweep.Began, sweep.Pages, sweep.Records}
		}
		s.Streams = append(s.Streams, row)
	}
	for _, d := range published {
		behind, err := changesSince(ctx, snapshot, d.Version)
		if err != nil {
			return nil, err
		}
		s.Destinations = append(s.Destinations, destinationStatus{d.Name, d.Run, d.PublishedAt, behind})
	}
	return s, nil
}

func recentRuns(ctx context.Context, state *checkpoint.State) ([]checkpoint.Run, error) {
	all, err := state.Runs(ctx, -1)
	recent, seen := []checkpoint.Run{}, map[string]int{}
	for _, run := range all {
		if seen[run.Command]++; seen[run.Command] <= runsShown {
			recent = append(recent, run)
		}
	}
	return recent, err
}

func changesSince(ctx context.Context, snapshot *checkpoint.Snapshot, since checkpoint.Version) (sum checkpoint.Counts, err error) {
	for _, stream := range record.StreamNames() {
		counts, err := snapshot.Count(ctx, stream, since)
		if err != nil {
			return sum, err
		}
		sum = checkpoint.Counts{Added: sum.Added + counts.Added, Changed: sum.Changed + counts.Changed, Deleted: sum.Deleted + counts.Deleted}
	}
	return sum, nil
}
