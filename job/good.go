package job

import (
	"context"
	"slices"
	"time"

	"odysync/checkpoint"
	"odysync/record"
)

// clockSlack is how far ahead a recorded time may be and still be believed, since clocks get corrected.
const clockSlack = 5 * time.Minute

// GoodExport is an export, or a fetch and then a publish, that exited 0 or 4.
type GoodExport struct {
	checkpoint.Run // the export, or the publish
	// At is when the export or the fetch ended, so a late publish does not make old data fresh.
	At time.Time `json:"-"`
}

// lastGoodExport returns nil if there has been none.
func lastGoodExport(ctx context.Context, state *checkpoint.State) (*GoodExport, error) {
	runs, err := state.Runs(ctx, -1)
	if err != nil {
		return nil, err
	}
	stalest, err := stalestRead(state)
	if err != nil {
		return nil, err
	}

	var good *GoodExport
	var fetchedAt time.Time // the end of a good fetch that awaits its publish
	var fetchCounts bool
	for _, run := range slices.Backward(runs) {
		// Fetches count only once every stream has been read since one began.
		// Otherwise a frequent fetch of calls would hide a nightly fetch that fails.
		began := run.StartedAt.Truncate(time.Second) // as the times of reads are
		if run.Command == FetchCommand && !began.After(stalest) {
			fetchCounts = true
		}
		if !endedWell(run) {
			continue
		}
		switch {
		case run.Command == ExportCommand:
			good, fetchedAt, fetchCounts = &GoodExport{run, *run.EndedAt}, time.Time{}, false
		case run.Command == FetchCommand && fetchCounts:
			fetchedAt, fetchCounts = *run.EndedAt, false
		case run.Command == PublishCommand && !fetchedAt.IsZero() && !run.StartedAt.Before(fetchedAt):
			good, fetchedAt = &GoodExport{run, fetchedAt}, time.Time{}
		}
	}
	return good, nil
}

func endedWell(run checkpoint.Run) bool {
	return run.EndedAt != nil && !inFuture(*run.EndedAt) && (*run.ExitCode == ExitDone || *run.ExitCode == ExitAttention)
}

func inFuture(at time.Time) bool { return time.Until(at) > clockSlack }

// stalestRead is when the stream that has waited longest was last read. A search runs only on request, so it is left out.
func stalestRead(state *checkpoint.State) (time.Time, error) {
	stalest := time.Now()
	for _, stream := range record.Streams {
		if stream.Kind == record.SearchHits {
			continue
		}
		progress, err := state.Progress(stream.Name)
		if err != nil {
			return stalest, err
		}
		if !progress.AsOf.IsZero() && progress.AsOf.Before(stalest) {
			stalest = progress.AsOf
		}
	}
	return stalest, nil
}
