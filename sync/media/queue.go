package media

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"odysync/api"
	"odysync/checkpoint/files"
	"odysync/record"
)

// renewEvery is how many refused links may gather before their records are read again.
const renewEvery = 1000

// queue downloads files side by side, and renews the links that are refused.
type queue struct {
	*stage
	parent context.Context

	// A round lasts until all its downloads have ended.
	round *errgroup.Group
	ctx   context.Context

	mu      sync.Mutex
	refused []task
	saved   int
}

func (s *stage) newQueue(ctx context.Context) *queue {
	q := &queue{stage: s, parent: ctx}
	q.beginRound()
	return q
}

func (q *queue) beginRound() {
	q.round, q.ctx = errgroup.WithContext(q.parent)
	q.round.SetLimit(2 * q.Concurrency) // each host's throttle bounds the requests, and the others wait for the disk
}

// endRound waits for the downloads under way, and takes the tasks whose links were refused.
func (q *queue) endRound() (refused []task, err error) {
	err = q.round.Wait()
	refused, q.refused = q.refused, nil
	q.beginRound()
	return refused, err
}

// add returns once every task has been started.
func (q *queue) add(tasks []task) error {
	q.meter.expect(len(tasks))
	for _, t := range tasks {
		if err := q.start(t); err != nil {
			return err
		}
		q.mu.Lock()
		due := len(q.refused) >= renewEvery
		q.mu.Unlock()
		if due {
			if _, err := q.finish(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *queue) start(t task) error {
	ctx := q.ctx
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	q.round.Go(func() error { return q.download(ctx, t) })
	return nil
}

// abandon waits for the downloads under way. The next run finds the rest again.
func (q *queue) abandon(cause error) error { return cmp.Or(q.round.Wait(), cause) }

// finish settles every task, and returns how many files the queue has saved. A renewed
// link may expire again while it waits, so it renews for as long as that saves files.
func (q *queue) finish() (saved int, err error) {
	refused, err := q.endRound()
	for before := -1; err == nil && len(refused) > 0 && q.saved > before; {
		before = q.saved
		if err = q.renew(refused); err != nil {
			return q.saved, q.abandon(err)
		}
		refused, err = q.endRound()
	}
	if err != nil {
		return q.saved, err
	}
	return q.saved, q.giveUp(refused)
}

// renew reads the tasks' records again, and starts each task that gets another link.
func (q *queue) renew(tasks []task) error {
	byStream := map[string]map[string][]task{}
	for _, t := range tasks {
		if byStream[t.stream] == nil {
			byStream[t.stream] = map[string][]task{}
		}
		byStream[t.stream][t.record] = append(byStream[t.stream][t.record], t)
	}
	for stream, byRecord := range byStream {
		var taking sync.Mutex
		err := q.Reread(q.ctx, stream, slices.Collect(maps.Keys(byRecord)), func(r record.Record) error {
			taking.Lock()
			waiting := byRecord[r.ID]
			delete(byRecord, r.ID)
			taking.Unlock()
			found, _ := q.Reader.Links(stream, r.JSON)
			return q.restart(waiting, identify(source{stream, r.ID}, found))
		})
		if err != nil {
			return err
		}
		for _, unread := range byRecord {
			if err := q.giveUp(unread); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *queue) restart(tasks []task, fresh []link) (err error) {
	for _, t := range tasks {
		if url, found := t.renewed(fresh); found && url != t.URL {
			t.URL = url
			err = q.start(t)
		} else {
			err = q.giveUp([]task{t})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// download returns an error only if no other file could be saved either.
func (q *queue) download(ctx context.Context, t task) error {
	saved, err := q.save(ctx, t)
	failure, linkFailed := errors.AsType[*api.LinkError](err)
	switch {
	case err == nil:
		q.mu.Lock()
		q.saved++
		q.mu.Unlock()
		return q.settle(t, saved)
	case !linkFailed && !errors.Is(err, files.ErrDiskLow) && !errors.Is(err, files.ErrTooLarge):
		return err
	}
	t.problem = err.Error()
	if !linkFailed || !failure.MayHaveExpired || t.Unlisted {
		return q.giveUp([]task{t})
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.refused = append(q.refused, t)
	return nil
}

func (q *queue) save(ctx context.Context, t task) (saved savedFile, err error) {
	if q.folder.Has(t.before.saved.name) { // its record was deleted, and has come back
		return t.before.saved, nil
	}
	// Only the very same link is known to be the same file: what looks like a signature may name it.
	key := xxh3.HashString128(t.URL)
	if same, ok := q.savedLinks.Load(key); ok {
		return same.(savedFile), nil
	}
	if saved, err = q.fetch(ctx, t.URL); err == nil {
		q.savedLinks.Store(key, saved)
	}
	return saved, err
}

func (q *queue) fetch(ctx context.Context, link string) (savedFile, error) {
	if err := q.folder.CheckRoom(0); err != nil {
		return savedFile{}, err
	}
	var found content
	var received *files.Received
	err := q.Downloader.Get(ctx, link, func(download api.Download) (err error) {
		if err := q.folder.CheckRoom(download.Length); err != nil {
			return err
		}
		if found, err = inspect(download, link); err != nil {
			return err
		}
		received, err = q.folder.Receive(q.meter.count(found), found.extension)
		return err
	})
	if err != nil {
		return savedFile{}, err
	}
	file, err := received.Keep()
	return savedFile{file.Name, found.mediaType, file.Bytes}, err
}

// giveUp enters each task's problem in the index. What is known of a file that was once saved stays there.
func (q *queue) giveUp(tasks []task) error {
	for _, t := range tasks {
		file := t.file(t.before.saved, t.problem)
		if err := q.enter(update{file: &file, remove: t.replaces(savedFile{}), newProblem: t.isNew()}); err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) settle(t task, saved savedFile) error {
	file := t.file(saved, "")
	return q.enter(update{file: &file, remove: t.replaces(saved)})
}

func (q *queue) enter(u update) error {
	q.meter.settled()
	return q.updates.Add(u)
}
