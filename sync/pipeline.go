package sync

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

// A commit takes what arrives within linger of its first item, up to batchSize bytes.
const (
	linger    = 5 * time.Millisecond
	batchSize = 512 << 10
)

// pipeline commits what read emits while read goes on. Nothing is queued
// between its three steps, so a kill loses at most three batches, and on a real
// network a batch is one page. What was emitted is committed even if read fails.
func pipeline[T interface{ size() int }](ctx context.Context, read func(ctx context.Context, emit func(T)) error, commit func([]T) error) error {
	items, batches := make(chan T), make(chan []T)
	group, ctx := errgroup.WithContext(ctx)
	var readErr error
	group.Go(func() error {
		defer close(items)
		readErr = read(ctx, func(item T) { items <- item })
		return nil
	})
	group.Go(func() error {
		defer close(batches)
		for first := range items {
			batches <- gather(first, items)
		}
		return nil
	})
	group.Go(func() error {
		for batch := range batches {
			if err := commit(batch); err != nil {
				go drain(batches)
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return readErr
}

func gather[T interface{ size() int }](first T, more <-chan T) []T {
	batch, timeout := []T{first}, time.After(linger)
	for size := first.size(); size < batchSize; {
		select {
		case <-timeout:
			return batch
		case item, open := <-more:
			if !open {
				return batch
			}
			batch, size = append(batch, item), size+item.size()
		}
	}
	return batch
}

func drain[T any](items <-chan T) {
	for open := true; open; {
		_, open = <-items
	}
}
