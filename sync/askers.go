package sync

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

// trialThreads are asked for first when the state holds no thread. If all are
// 404, the route does not exist.
const trialThreads = 8

var errNoRoute = errors.New("the route for threads does not seem to exist: Ody answered 404 for each of the first conversations")

type askFunc func(due []checkpoint.ThreadFetch) error

// askers fetch threads side by side. A thread that fails holds up no other,
// unless so many fail in a row that the API must be down.
type askers struct {
	*stage
	heldBefore int // threads in the state when the run began
	inFlight   sync.WaitGroup

	mu                          sync.Mutex
	underway                    map[string]chan struct{}
	due, asked, ended, notFound int
	failedInARow                int
	failure                     error // the gravest
}

func newAskers(s *stage) *askers {
	return &askers{stage: s, heldBefore: s.mirror.Len(), underway: map[string]chan struct{}{}}
}

// run fetches and stores the threads that find passes to ask.
func (a *askers) run(ctx context.Context, find func(context.Context, askFunc) error) error {
	return pipeline(ctx, func(ctx context.Context, emit func(fetchedThread)) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(a.client.Concurrency)
		err := find(ctx, func(due []checkpoint.ThreadFetch) error {
			a.expect(due)
			for _, thread := range due {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := a.start(ctx, group, thread, emit); err != nil {
					return err
				}
			}
			return nil
		})
		return cmp.Or(group.Wait(), err)
	}, func(batch []fetchedThread) error { return a.storeThreads(ctx, batch) })
}

func (a *askers) start(ctx context.Context, group *errgroup.Group, thread checkpoint.ThreadFetch, emit func(fetchedThread)) error {
	// A conversation can fall due twice in a run; its replies must be stored in order.
	a.await(thread.ID)
	switch {
	case thread.Gone:
		emit(fetchedThread{ThreadFetch: thread})
		return nil
	case strings.HasPrefix(thread.ID, ody.UnnamedPrefix):
		thread.Flaw = "Ody gave no id"
		emit(fetchedThread{ThreadFetch: thread})
		return nil
	}
	done := make(chan struct{})
	a.mu.Lock()
	a.underway[thread.ID] = done
	a.mu.Unlock()
	a.inFlight.Add(1)
	group.Go(func() error {
		defer a.inFlight.Done()
		defer func() {
			a.mu.Lock()
			defer a.mu.Unlock()
			delete(a.underway, thread.ID)
			close(done)
		}()
		return a.fetch(ctx, thread, emit)
	})
	if a.asked++; a.heldBefore == 0 && a.asked == trialThreads {
		if a.inFlight.Wait(); a.notFound == trialThreads {
			return errNoRoute
		}
	}
	return nil
}

func (a *askers) fetch(ctx context.Context, due checkpoint.ThreadFetch, emit func(fetchedThread)) error {
	thread, err := a.client.Thread(ctx, due.ID)
	_, answered := errors.AsType[*api.Error](err)
	switch status := api.StatusOf(err); {
	case err == nil && thread.More:
		due.Flaw = "Ody's reply hints at more pages"
	case err == nil:
	case status == http.StatusNotFound:
		due.Flaw, due.Failed = "Ody answered 404", true
	case answered && status != http.StatusUnauthorized:
		due.Flaw, due.Failed = "the request failed", true
	default:
		return err
	}
	emit(fetchedThread{due, thread})
	return a.count(err)
}

func (a *askers) count(err error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ended++
	// Due threads are found only a block ahead, but every conversation without one will be.
	a.report(a.ended, max(a.due, int(a.stages[record.Conversations].size.Load())-a.heldBefore))
	switch {
	case err == nil:
		a.failedInARow = 0
	case api.StatusOf(err) == http.StatusNotFound:
		a.notFound++
	default:
		if gravity(err) > gravity(a.failure) {
			a.failure = err
		}
		if a.failedInARow++; a.failedInARow > max(a.client.Concurrency, trialThreads) {
			return a.failure
		}
	}
	return nil
}

// gravity ranks failures by how little use it is to run again.
func gravity(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, api.ErrUnavailable):
		return 1
	case errors.Is(err, api.ErrRefused):
		return 3
	}
	return 2
}

func (a *askers) expect(due []checkpoint.ThreadFetch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, thread := range due {
		if !thread.Gone {
			a.due++
		}
	}
}

func (a *askers) await(id string) {
	a.mu.Lock()
	done := a.underway[id]
	a.mu.Unlock()
	if done != nil {
		<-done
	}
}
