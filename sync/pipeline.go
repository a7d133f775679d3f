package sync

import (
	"cmp"
	"context"

	"odysync/internal/batch"
)

const batchSize = 512 << 10

// pipeline commits what read emits while read goes on. Nothing is queued
// between reading, gathering and committing, so a kill loses at most three
// batches, and on a real network a batch is one page. What was emitted is
// committed even if read fails; a commit that fails stops read.
func pipeline[T any](ctx context.Context, size func(T) int, read func(ctx context.Context, emit func(T)) error, commit func([]T) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	writer := batch.Start(batch.Options[T]{Size: size, MaxSize: batchSize}, func(items []T) error {
		err := commit(items)
		if err != nil {
			stop(err)
		}
		return err
	})
	readErr := read(ctx, func(item T) { _ = writer.Add(item) }) // Close returns the same error
	return cmp.Or(writer.Close(), readErr)
}
