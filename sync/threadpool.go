package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/internal/breaker"
	"odysync/record"
)

const (
	// trialThreads are asked for first when the state holds no thread. If all are 404, the route does not exist.
	trialThreads = 8
	// bytesInFlight bounds the threads that are asked for and not yet stored, by their likely sizes.
	bytesInFlight = 16 << 20
)

var (
	errNoRoute = errors.New("no conversation's messages can be had from Ody: run `odysync doctor`, and report it")
	errOutage  = errors.New("too many threads have failed in a row")
)

// threadPool fetches threads side by side. A thread that fails holds up no
// other, unless so many fail in a row that the API must be down.
type threadPool struct {
	stage      *stage
	began      time.Time
	heldBefore int // threads in the state when the run began
	started    int
	inFlight   *semaphore.Weighted

	mu              sync.Mutex
	likelySize      int // follows the largest of the last few replies
	planned, ended  int
	answered        bool     // some thread has been read
	notFound        []string // conversations
	repeats         int      // threads that have failed again
	fresh, repeated error    // the worst failure of a thread that had not failed before, and of one that had
}

func newThreadPool(s *stage) *threadPool {
	return &threadPool{
		stage: s, began: time.Now(), heldBefore: s.mirror.Len(),
		inFlight: semaphore.NewWeighted(bytesInFlight), likelySize: bytesInFlight / 2,
	}
}

func (f *fetch) newBreaker() *breaker.Breaker {
	return breaker.New(max(f.client.Concurrency, trialThreads) + 1) // more than one moment's requests
}

// askFunc starts the request for a thread. No thread may be asked for twice in one fetch.
type askFunc func(checkpoint.Thread) error

func (p *threadPool) fetchAll(ctx context.Context, threads []checkpoint.Thread) error {
	if len(threads) == 0 {
		return nil
	}
	p.planned = p.ended + len(threads)
	return p.fetch(ctx, func(_ context.Context, ask askFunc) error {
		for _, thread := range threads {
			if err := ask(thread); err != nil {
				return err
			}
		}
		return nil
	})
}

// fetch reads and stores the threads that find passes to ask.
func (p *threadPool) fetch(ctx context.Context, find func(context.Context, askFunc) error) error {
	read := func(ctx context.Context, emit func(fetchedThread)) error {
		workers, ctx := errgroup.WithContext(ctx)
		workers.SetLimit(p.stage.client.Concurrency)
		outage := p.stage.newBreaker()
		err := find(ctx, func(thread checkpoint.Thread) error {
			if isUnnamed(thread.ID) {
				thread.Flaw, thread.AskedAt = "Ody gave no id", time.Now().UnixNano()
				emit(fetchedThread{Thread: thread})
				return nil
			}
			size := p.reserveFor(thread)
			if err := p.inFlight.Acquire(ctx, size); err != nil {
				return context.Cause(ctx)
			}
			workers.Go(func() error { return p.fetchOne(ctx, fetchedThread{Thread: thread, reserved: size}, outage, emit) })
			return p.checkRoute(ctx)
		})
		return cmp.Or(workers.Wait(), err)
	}
	return pipeline(ctx, fetchedThread.size, read, func(batch []fetchedThread) error {
		err := p.stage.storeThreads(ctx, batch)
		for _, thread := range batch {
			p.inFlight.Release(thread.reserved)
		}
		return err
	})
}

func (p *threadPool) reserveFor(thread checkpoint.Thread) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return int64(min(max(thread.Size, p.likelySize, 1), bytesInFlight))
}

// checkRoute counts a request. After the last of the trial, it waits for them all, unless one has answered.
func (p *threadPool) checkRoute(ctx context.Context) error {
	p.started++
	p.mu.Lock()
	routeExists := p.heldBefore > 0 || p.answered
	p.mu.Unlock()
	if routeExists || p.started != trialThreads {
		return nil
	}
	if err := p.inFlight.Acquire(ctx, bytesInFlight); err != nil {
		return context.Cause(ctx)
	}
	defer p.inFlight.Release(bytesInFlight)
	if len(p.notFound) == trialThreads {
		return errNoRoute
	}
	return nil
}

func (p *threadPool) fetchOne(ctx context.Context, thread fetchedThread, outage *breaker.Breaker, emit func(fetchedThread)) error {
	reply, err := p.stage.readThread(ctx, thread.ID)
	if err != nil && (ctx.Err() != nil || !failedAlone(err)) {
		p.inFlight.Release(thread.reserved)
		return err
	}
	p.count(thread.Thread, reply, err)
	thread.reply, thread.Failed = reply, err != nil
	thread.AskedAt, thread.DueSince = time.Now().UnixNano(), 0
	if err != nil {
		thread.Flaw = describeFailure(err)
	}
	emit(thread)
	switch {
	case err == nil:
		outage.Success()
	case api.StatusOf(err) != http.StatusNotFound && outage.Failure():
		return fmt.Errorf("%w: %w", errOutage, err)
	}
	return nil
}

func describeFailure(err error) string {
	switch status := api.StatusOf(err); {
	case errors.Is(err, api.ErrOversized):
		return "Ody's reply is too large"
	case errors.Is(err, api.ErrMalformed):
		return "Ody's reply is malformed"
	case status >= http.StatusMultipleChoices:
		return fmt.Sprint("Ody answered ", status)
	}
	return "the request failed"
}

func (p *threadPool) count(thread checkpoint.Thread, reply *record.Reply, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended++
	// While conversations are still arriving, the total is an estimate: each one that had no thread will need a request.
	conversations := int(p.stage.stageOf(record.Conversations).size.Load())
	p.stage.report(p.ended, max(p.planned, conversations-p.heldBefore))

	switch {
	case err == nil && !p.answered:
		p.answered, p.likelySize = true, len(reply.JSON)
	case err == nil:
		p.likelySize = max(len(reply.JSON), p.likelySize*3/4)
	case api.StatusOf(err) == http.StatusNotFound:
		p.notFound = append(p.notFound, thread.ID)
	case thread.Failed:
		p.stage.Log.Warn("a thread has failed again", "conversation", thread.ID, "cause", err)
		p.repeats++
		p.repeated = worse(p.repeated, fmt.Errorf("conversation %s: %w", thread.ID, err))
	default:
		p.fresh = worse(p.fresh, fmt.Errorf("conversation %s: %w", thread.ID, err))
	}
}

// failure is what the run must fail with, if anything. A thread that goes on failing
// makes the stream partial, and fails no run, unless it seems that none can be read at all.
func (p *threadPool) failure() error {
	if !p.answered && (p.repeats > 1 || errors.Is(p.repeated, api.ErrRefused)) {
		return worse(p.fresh, p.repeated)
	}
	return p.fresh
}

func worse(a, b error) error {
	if severity(b) > severity(a) {
		return b
	}
	return a
}

// severity ranks failures by how little use it is to run again.
func severity(err error) int {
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
