package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"odysync/checkpoint"
	"odysync/checkpoint/ledger"
	"odysync/record"
	"odysync/sink"
)

// runsShown is for each command, so that a calls-only schedule does not crowd out the exports.
const runsShown = 5

// Status is how the state stands. Its JSON is what `status --json` prints.
type Status struct {
	State          string              `json:"state"`
	StateID        string              `json:"state_id"`
	LastGoodExport *GoodExport         `json:"last_good_export"`
	Runs           []checkpoint.Run    `json:"runs"`
	Streams        []StreamStatus      `json:"streams"`
	Destinations   []DestinationStatus `json:"destinations"`
	Ledger         []ledger.Count      `json:"ledger"`
	Erasures       []ErasureStatus     `json:"erasures,omitempty"`
}

// StreamStatus is what the state holds of a stream.
type StreamStatus struct {
	checkpoint.Stream
	Resume *ResumePoint `json:"resume,omitempty"`
}

// ResumePoint is an unfinished sweep, without its cursor, which means nothing to a person.
type ResumePoint struct {
	Sweep   int       `json:"sweep"`
	Began   time.Time `json:"began"`
	Pages   int       `json:"pages"`
	Records int       `json:"records"`
}

// DestinationStatus is the last publish to a destination, and what has changed since.
type DestinationStatus struct {
	Name        string            `json:"name"`
	Run         string            `json:"run,omitempty"`
	PublishedAt time.Time         `json:"published_at,omitzero"`
	Behind      checkpoint.Counts `json:"behind"`
}

// Overdue returns an error unless a good export is at most maxAge old, or maxAge is 0.
func (s *Status) Overdue(maxAge time.Duration) error {
	const remedy = "see how the last runs ended, and that the export is scheduled"
	if maxAge == 0 {
		return nil
	}
	if s.LastGoodExport == nil {
		return errors.New("there has been no good export: " + remedy)
	}
	if age := time.Since(s.LastGoodExport.At); age > maxAge {
		return fmt.Errorf("the last good export was %s ago, and --max-age is %s: %s",
			str2duration.String(age.Round(time.Second)), str2duration.String(maxAge), remedy)
	}
	return nil
}

// ReadStatus also lists the named destinations that the state has never published to.
func ReadStatus(ctx context.Context, statePath string, named []sink.Sink) (s *Status, err error) {
	state, err := checkpoint.OpenReadOnly(ctx, statePath)
	if err != nil {
		return nil, err
	}
	defer state.Close()
	s = &Status{State: state.Path(), StateID: state.ID(), Destinations: []DestinationStatus{}}
	if s.LastGoodExport, err = lastGoodExport(ctx, state); err != nil {
		return nil, err
	}
	if s.Runs, err = recentRuns(ctx, state); err != nil {
		return nil, err
	}
	if s.Ledger, err = state.Ledger().Summary(ctx); err != nil {
		return nil, err
	}
	published, err := state.Destinations(ctx)
	if err != nil {
		return nil, err
	}
	if s.Erasures, err = erasureStatuses(ctx, state, published); err != nil {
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
		row := StreamStatus{Stream: stream}
		if sweep := stream.Sweep; sweep != nil {
			row.Resume = &ResumePoint{sweep.Number, sweep.Began, sweep.Pages, sweep.Records}
		}
		s.Streams = append(s.Streams, row)
	}
	for _, d := range published {
		behind, err := changesSince(ctx, snapshot, d.Version)
		if err != nil {
			return nil, err
		}
		s.Destinations = append(s.Destinations, DestinationStatus{d.Name, d.Run, d.PublishedAt, behind})
	}
	return s, nil
}

func recentRuns(ctx context.Context, state *checkpoint.State) ([]checkpoint.Run, error) {
	all, err := state.Runs(ctx, -1)
	recent, seen := []checkpoint.Run{}, map[string]int{}
	for _, run := range all {
		seen[run.Command]++
		if seen[run.Command] <= runsShown {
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
