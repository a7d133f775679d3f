package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"odysync/checkpoint"
	"odysync/record/erasure"
	"odysync/record/history"
)

// ForgetCommand is forget's name in the history of runs.
const ForgetCommand = "forget"

// Forgotten is the outcome of a forget, and what still holds the person.
type Forgotten struct {
	*erasure.Erasure
	Earlier      bool     // they had been erased before, and nothing of theirs has come since
	Destinations []string // all that the state has published to
	Copies       []string // of the state, in its folder
	// SentKeys and SentRequests count the sent rows that still name them.
	SentKeys, SentRequests int
}

// Forget erases a person, if confirm returns nil. With both locks, nothing is fetched or published meanwhile.
func (r Runner) Forget(ctx context.Context, request erasure.Request, confirm func(*erasure.Plan) error) (f Forgotten, err error) {
	err = r.Do(ctx, Task{Command: ForgetCommand, Locks: []string{FetchLock, PublishLock}}, func(ctx context.Context, run *Run) error {
		erasures, err := run.State.Erasures(ctx)
		if err != nil {
			return err
		}
		plan, err := planErasure(ctx, run.State, erasures, request)
		switch {
		case errors.Is(err, history.ErrNoSuchPerson):
			if f.Erasure = erasures.InForce().Naming(request.Who, request.Region); f.Erasure == nil {
				return WithExit(ExitSettings, err)
			}
			f.Earlier = true
		case err != nil:
			return err
		default:
			if err := f.erase(ctx, run.State, plan, confirm); err != nil {
				return err
			}
		}
		return errors.Join(run.State.FinishErasures(ctx), f.findHolders(ctx, run.State))
	})
	return f, err
}

func planErasure(ctx context.Context, state *checkpoint.State, erasures erasure.List, request erasure.Request) (*erasure.Plan, error) {
	snapshot, err := state.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	return erasures.Plan(ctx, snapshot.EveryRecord, request)
}

func (f *Forgotten) erase(ctx context.Context, state *checkpoint.State, plan *erasure.Plan, confirm func(*erasure.Plan) error) (err error) {
	if f.SentKeys, f.SentRequests, err = state.SubmissionsNaming(ctx, plan); err != nil {
		return err
	}
	if err := confirm(plan); err != nil {
		return err
	}
	if err := state.Erase(ctx, plan); err != nil {
		return err
	}
	f.Erasure = plan.Erasure
	return nil
}

func (f *Forgotten) findHolders(ctx context.Context, state *checkpoint.State) error {
	destinations, err := state.Destinations(ctx)
	if err != nil {
		return err
	}
	for _, d := range destinations {
		f.Destinations = append(f.Destinations, d.Name)
	}
	f.Copies, err = state.CopiesBeside()
	return err
}

// Lift lets the records of an erasure be fetched again.
func (r Runner) Lift(ctx context.Context, receipt string) error {
	return r.Do(ctx, Task{Command: ForgetCommand, Locks: []string{FetchLock, PublishLock}}, func(ctx context.Context, run *Run) error {
		err := run.State.Lift(ctx, receipt)
		if errors.Is(err, checkpoint.ErrNoSuchReceipt) {
			return WithExit(ExitSettings, err)
		}
		return err
	})
}

// unfinishedErasure asks for a look if opening the state could not finish an erasure.
func unfinishedErasure(ctx context.Context, state *checkpoint.State) error {
	if unfinished, err := state.HasUnfinishedErasure(ctx); err != nil || !unfinished {
		return err
	}
	return WithExit(ExitAttention, errors.New("the bytes of someone who was erased are still on the state's disk: run that `odysync forget` again to see why"))
}

// ErasureStatus is an erasure's receipt, and how far it has come.
type ErasureStatus struct {
	Receipt  string         `json:"receipt"`
	At       time.Time      `json:"at"`
	Counts   erasure.Counts `json:"counts"`
	Finished bool           `json:"finished"` // the bytes have left the state
	Lifted   bool           `json:"lifted"`
	// Waiting names the destinations that were last written before it.
	Waiting []string `json:"waiting"`
}

func erasureStatuses(ctx context.Context, state *checkpoint.State, published []checkpoint.Destination) ([]ErasureStatus, error) {
	erasures, err := state.Erasures(ctx)
	statuses := []ErasureStatus{}
	for _, e := range slices.Backward(erasures.All) {
		status := ErasureStatus{Receipt: e.Receipt, At: e.At, Counts: e.Counts, Finished: e.Finished, Lifted: e.Lifted, Waiting: []string{}}
		for _, d := range published {
			if int64(d.Version) < e.Version {
				status.Waiting = append(status.Waiting, d.Name)
			}
		}
		statuses = append(statuses, status)
	}
	return statuses, err
}
