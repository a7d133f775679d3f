// Package batch commits items in groups, so that many share one transaction.
//
// Its rule: items are committed in the order in which they came, and none is
// committed after a commit has failed.
package batch

import "time"

// linger is how long a batch waits for more items after its first.
const linger = 5 * time.Millisecond

// Options bound a batch. The zero value takes whatever comes within the linger.
type Options[T any] struct {
	// A batch stops lingering once the sizes of its items add up to MaxSize. Size may be nil.
	Size    func(T) int
	MaxSize int
	// Backlog is how many more items may join a batch while the one before it
	// is being committed. Past that, Add blocks.
	Backlog int
}

// Writer gathers one batch while it commits the one before. It is safe for concurrent use.
type Writer[T any] struct {
	options Options[T]
	items   chan item[T]
	batches chan []item[T]
	failed  chan struct{} // closed once err is set
	closed  chan struct{}
	err     error
}

type item[T any] struct {
	value     T
	committed chan error // nil if nobody waits
}

// Start returns a Writer that calls commit, from one goroutine, until it is closed.
func Start[T any](options Options[T], commit func([]T) error) *Writer[T] {
	w := &Writer[T]{
		options: options,
		items:   make(chan item[T]), batches: make(chan []item[T]),
		failed: make(chan struct{}), closed: make(chan struct{}),
	}
	go func() {
		defer close(w.batches)
		for first := range w.items {
			w.handOver(w.gather(first))
		}
	}()
	go w.commitAll(commit)
	return w
}

// Add queues a value and does not wait for its commit. It fails if an earlier commit has.
func (w *Writer[T]) Add(value T) error {
	select {
	case <-w.failed:
		return w.err
	default:
		w.items <- item[T]{value: value}
		return nil
	}
}

// Commit queues a value, ends its batch's linger, and returns once it is committed.
func (w *Writer[T]) Commit(value T) error {
	committed := make(chan error, 1)
	w.items <- item[T]{value, committed}
	return <-committed
}

// Close commits what is queued, and returns the error of the commit that failed, if one did.
func (w *Writer[T]) Close() error {
	close(w.items)
	<-w.closed
	return w.err
}

func (w *Writer[T]) gather(next item[T]) (batch []item[T]) {
	timeout := time.After(linger)
	for size, open := 0, true; open; {
		batch = append(batch, next)
		if next.committed != nil {
			break
		}
		if w.options.Size != nil {
			size += w.options.Size(next.value)
			if size >= w.options.MaxSize {
				break
			}
		}
		select {
		case next, open = <-w.items:
		case <-timeout:
			return batch
		}
	}
	return batch
}

func (w *Writer[T]) handOver(batch []item[T]) {
	for range w.options.Backlog {
		select {
		case w.batches <- batch:
			return
		case next, open := <-w.items:
			if open {
				batch = append(batch, next)
			}
		}
	}
	w.batches <- batch
}

func (w *Writer[T]) commitAll(commit func([]T) error) {
	defer close(w.closed)
	for batch := range w.batches {
		if w.err == nil {
			values := make([]T, len(batch))
			for i := range batch {
				values[i] = batch[i].value
			}
			if w.err = commit(values); w.err != nil {
				close(w.failed)
			}
		}
		for _, item := range batch {
			if item.committed != nil {
				item.committed <- w.err
			}
		}
	}
}
