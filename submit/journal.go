package submit

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"odysync/checkpoint/ledger"
	"odysync/internal/batch"
)

const (
	eraseEvery    = time.Second
	erasePatience = 5 * time.Second
)

// journal is the ledger's one writer. Many rows share each sync to disk. Once a
// write has failed so does every later one, and no further attempt leaves.
type journal struct {
	*Plan
	*batch.Writer[ledger.Submission]
	written atomic.Bool // since the last erasure
	closing chan struct{}
	eraser  sync.WaitGroup
}

func (p *Plan) openJournal(ctx context.Context) *journal {
	j := &journal{Plan: p, closing: make(chan struct{})}
	j.Writer = batch.Start(batch.Options[ledger.Submission]{Backlog: 4 * p.terms.client.Concurrency}, func(entries []ledger.Submission) error {
		defer j.written.Store(true)
		return p.store.Record(ctx, entries)
	})
	if p.terms.sensitive {
		j.eraser.Go(j.eraseAsRowsSettle)
	}
	return j
}

// add does not wait for the disk. If the entry is lost, its row stays unknown,
// which is safe; the next intent and close both report the failure.
func (j *journal) add(entry ledger.Submission) { _ = j.Add(entry) }

func (j *journal) eraseAsRowsSettle() {
	for {
		select {
		case <-j.closing:
			return
		case <-time.After(eraseEvery):
		}
		if j.written.Swap(false) && j.store.EraseSettled(0) != nil {
			j.written.Store(true) // close reports a fault that lasts
		}
	}
}

// close erases even if nothing was submitted, for what a killed run left behind.
func (j *journal) close() error {
	unwritten := j.Writer.Close()
	close(j.closing)
	j.eraser.Wait()
	if !j.terms.sensitive {
		return unwritten
	}
	err := j.store.EraseSettled(erasePatience)
	if errors.Is(err, ledger.ErrInUse) {
		j.Log.Warn("ID numbers may stay in the state's write-ahead log until the next verify", "cause", err)
		return unwritten
	}
	return errors.Join(unwritten, err)
}
