package submit

import (
	"context"
	"errors"
	"time"

	"odysync/checkpoint"
	"odysync/checkpoint/ledger"
)

const (
	linger        = 5 * time.Millisecond
	eraseAfter    = time.Second // gathers the rows that settle together
	erasePatience = 5 * time.Second
)

// journal is the ledger's one writer. It commits whatever has queued up, in
// order, so that many rows share each sync to disk.
type journal struct {
	*Plan
	recorder *ledger.Recorder
	queue    chan write
	closed   chan error
}

type write struct {
	entry  ledger.Submission
	onDisk chan error // nil if nobody waits
}

func (p *Plan) openJournal(ctx context.Context) *journal {
	j := &journal{Plan: p, queue: make(chan write, 4*p.terms.client.Concurrency), closed: make(chan error)}
	go func() { j.closed <- j.work(ctx) }()
	return j
}

// sync returns once the entry is on disk.
func (j *journal) sync(entry ledger.Submission) error {
	onDisk := make(chan error, 1)
	j.queue <- write{entry, onDisk}
	return <-onDisk
}

// add does not wait. If the entry is lost, the row stays unknown, which is safe.
func (j *journal) add(entry ledger.Submission) { j.queue <- write{entry: entry} }

func (j *journal) close() error {
	close(j.queue)
	return <-j.closed
}

// work fails every write after one has failed, so that no further attempt leaves.
func (j *journal) work(ctx context.Context) (err error) {
	j.recorder, err = j.state.Ledger().NewRecorder()
	var erase <-chan time.Time
	for {
		select {
		case first, open := <-j.queue:
			if !open {
				return errors.Join(err, j.eraseAtLast())
			}
			err = j.commit(ctx, first, err)
			if j.terms.sensitive && erase == nil {
				erase = time.After(eraseAfter)
			}
		case <-erase:
			if erase = nil; j.state.Ledger().EraseSettled(0) != nil {
				erase = time.After(erasePatience) // a lasting fault is reported at the end
			}
		}
	}
}

// gather takes what has queued up. Outcomes linger for an intent, which usually
// follows at once and would otherwise wait out their commit before its own.
func (j *journal) gather(first write) []write {
	writes, timeout := []write{first}, time.After(linger)
	for open := true; open && writes[len(writes)-1].onDisk == nil; {
		var next write
		select {
		case next, open = <-j.queue:
		case <-timeout:
			open = false
		}
		if open {
			writes = append(writes, next)
		}
	}
	for range len(j.queue) {
		writes = append(writes, <-j.queue)
	}
	return writes
}

func (j *journal) commit(ctx context.Context, first write, err error) error {
	writes := j.gather(first)
	entries := make([]ledger.Submission, len(writes))
	for i, w := range writes {
		entries[i] = w.entry
	}
	if err == nil {
		err = j.recorder.Record(ctx, entries)
	}
	for _, w := range writes {
		if w.onDisk != nil {
			w.onDisk <- err
		}
	}
	return err
}

// eraseAtLast runs even if nothing was submitted, for what a killed run left behind.
func (j *journal) eraseAtLast() error {
	if !j.terms.sensitive {
		return nil
	}
	err := j.state.Ledger().EraseSettled(erasePatience)
	if errors.Is(err, checkpoint.ErrInUse) {
		j.Log.Warn("ID numbers may stay in the state's write-ahead log until the next verify", "cause", err)
		return nil
	}
	return err
}
