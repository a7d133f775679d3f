package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"odysync/api/ody"
	"odysync/checkpoint"
	"odysync/record"
)

// refreshPercent of the threads are fetched again each run, for changes that
// leave the conversation's list record as it was, such as a delivery status.
const refreshPercent = 3

// readThreads fetches the threads that are due. Its queue is the state: it
// follows the conversations there as the other stage stores them.
func (s *stage) readThreads(ctx context.Context) error {
	began := time.Now()
	if s.Full && began.Sub(s.progress.DueBefore) > oldSweep {
		s.progress.DueBefore = began.UTC()
	}
	if s.Full || s.progress.Coverage != checkpoint.Complete {
		s.progress.Coverage, s.progress.Reason = checkpoint.Partial, "some threads are still due"
		if err := s.state.SaveProgress(ctx, s.name, s.progress); err != nil {
			return err
		}
	}
	conversations, askers := s.stages[record.Conversations], newAskers(s)
	err := askers.run(ctx, func(ctx context.Context, ask askFunc) error { return s.followConversations(ctx, conversations, ask) })
	if err == nil && conversations.finished {
		err = askers.run(ctx, func(ctx context.Context, ask askFunc) error {
			leftover, err := s.state.LeftoverThreads(ctx, refreshPercent, began)
			if err != nil {
				return err
			}
			return ask(leftover)
		})
	}
	if errors.Is(err, errNoRoute) {
		s.progress = checkpoint.Progress{Coverage: checkpoint.Skipped, Reason: err.Error()}
		return s.state.SaveProgress(ctx, s.name, s.progress)
	}
	if err != nil {
		return err
	}
	err = s.coverThreads(ctx, began, conversations)
	s.finished = err == nil && askers.failure == nil && conversations.finished
	return cmp.Or(err, askers.failure)
}

func (s *stage) followConversations(ctx context.Context, conversations *stage, ask askFunc) error {
	for position, listed := int64(0), false; ctx.Err() == nil; {
		due, next, err := s.state.DueThreads(ctx, position, s.progress.DueBefore)
		if err == nil {
			err = ask(due)
		}
		switch {
		case err != nil:
			return err
		case next != position:
			position = next
		case listed:
			return nil
		default:
			select {
			case <-conversations.stored:
			case <-conversations.done:
				listed = true
			case <-ctx.Done():
			}
		}
	}
	return context.Cause(ctx)
}

func (s *stage) coverThreads(ctx context.Context, began time.Time, conversations *stage) error {
	flaws, err := s.state.ThreadFlaws(ctx)
	if err != nil {
		return err
	}
	var doubts []string
	if !conversations.finished || conversations.held {
		doubts = append(doubts, "the list of conversations is not complete")
	}
	for _, f := range flaws {
		doubts = append(doubts, fmt.Sprintf("%s for %d of the conversations, such as %s", f.Flaw, f.Threads, f.Example))
	}
	if s.progress.Through, err = s.state.Version(ctx); err != nil {
		return err
	}
	if !s.progress.DueBefore.IsZero() { // a --full run may have been resumed
		began, s.progress.DueBefore = s.progress.DueBefore, time.Time{}
	}
	return s.cover(ctx, began, strings.Join(doubts, "; "), checkpoint.Commit{})
}

// fetchedThread is what came of one due thread. It has no JSON if there was no good reply.
type fetchedThread struct {
	checkpoint.ThreadFetch
	ody.Thread
}

func (t fetchedThread) size() int { return len(t.JSON) + len(t.ID) }

func (s *stage) storeThreads(ctx context.Context, batch []fetchedThread) error {
	var commit checkpoint.Commit
	inCommit := map[string]bool{}
	for i, t := range batch {
		if inCommit[t.ID] { // its second form must be compared with its first
			if err := s.store(ctx, commit); err != nil {
				return err
			}
			return s.storeThreads(ctx, batch[i:])
		}
		inCommit[t.ID] = true
		commit.Threads = append(commit.Threads, t.ThreadFetch)
		if t.Gone {
			commit.Delete = append(commit.Delete, t.ID)
		} else if t.JSON != nil {
			stored, err := s.threadRecord(t)
			if err != nil {
				return err
			}
			commit.Records = append(commit.Records, stored)
		}
	}
	return s.store(ctx, commit)
}

// threadRecord wraps a reply, and adds under "earlier" the items that only
// earlier replies held, so that a capped thread never erases history.
func (s *stage) threadRecord(t fetchedThread) (record.Record, error) {
	id, err := jsontext.AppendQuote(nil, t.ID)
	if err != nil {
		return record.Record{}, err
	}
	stored := record.Record{ID: t.ID, JSON: fmt.Appendf(nil, `{"id":%s,"thread":%s}`, id, t.JSON)}
	last, err := s.mirror.Last(t.ID)
	if last == nil {
		return stored, err
	}
	if lost := t.Lost(gjson.GetManyBytes(last, "thread", "earlier")...); lost != nil {
		stored.JSON = fmt.Appendf(stored.JSON[:len(stored.JSON)-1], `,"earlier":%s}`, lost)
	}
	return stored, nil
}
