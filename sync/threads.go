package sync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"odysync/checkpoint"
	"odysync/record"
)

// readThreads fetches the threads that are due, and then rereads others if the budget allows.
func (s *stage) readThreads(ctx context.Context) error {
	began := time.Now()
	if err := s.beginThreads(ctx, began); err != nil {
		return err
	}
	pool := newThreadPool(s)
	plan, err := s.readDueThreads(ctx, pool)
	if errors.Is(err, errNoRoute) {
		return s.saveProgress(ctx, skippedRead(s.progress, err.Error()))
	}
	if errors.Is(err, errOutage) {
		return cmp.Or(pool.failure(), err)
	}
	if err != nil {
		return err
	}
	asOf := cmp.Or(s.progress.DueBefore, began) // a --full run may have been resumed
	err = s.finishThreads(ctx, pool, asOf)
	conversations := s.stageOf(record.Conversations)
	if err == nil && conversations.finished {
		if err = pool.fetchAll(ctx, plan.rereads); outOfBudget(err) {
			s.Log.Info("every new or changed thread has been read; the time or the rate limit left no room to check unchanged ones")
			err = nil
		}
		err = cmp.Or(err, s.finishThreads(ctx, pool, asOf))
	}
	err = cmp.Or(pool.failure(), err)
	s.finished = err == nil && conversations.finished
	return err
}

func (s *stage) beginThreads(ctx context.Context, now time.Time) error {
	progress := s.progress
	// A --full run that is under way goes on, however many runs it takes.
	if s.Full && progress.DueBefore.IsZero() || progress.DueBefore.After(now) {
		progress.DueBefore = now.UTC()
	}
	if s.Full || progress.Coverage != checkpoint.Complete {
		if err := s.saveProgress(ctx, unfinishedRead(progress, "some threads have yet to be read")); err != nil {
			return err
		}
	}
	return s.reassessThreads(ctx)
}

func (s *stage) readDueThreads(ctx context.Context, pool *threadPool) (threadPlan, error) {
	// A first export would take a third longer if it waited for the lists. Later
	// runs do wait: under a quota that is not announced, threads would starve them.
	if s.mirror.Len() == 0 {
		if err := pool.fetch(ctx, s.followConversations); err != nil {
			return threadPlan{}, err
		}
	}
	for _, other := range s.stages {
		if other.stream.Kind == record.PagedList || other.stream.Kind == record.SearchHits {
			<-other.done
		}
	}
	plan, err := s.planThreads(ctx, pool.began)
	if err != nil {
		return plan, err
	}
	if err := s.deleteThreads(ctx, plan.deleted); err != nil {
		return plan, err
	}
	if err := pool.fetchAll(ctx, plan.due); err != nil {
		return plan, err
	}
	// However many threads always fail, they hold up no other.
	if err := pool.fetchAll(ctx, plan.retries); !errors.Is(err, errOutage) {
		return plan, err
	}
	return plan, nil
}

// followConversations asks for threads that were never read, as the other stage stores their conversations.
func (s *stage) followConversations(ctx context.Context, ask askFunc) error {
	conversations := s.stageOf(record.Conversations)
	asked := map[string]bool{} // a conversation that changes comes by again
	for position, listed := int64(0), false; ctx.Err() == nil; {
		batch, next, err := s.state.Conversations(ctx, position)
		if err != nil {
			return err
		}
		for _, c := range batch {
			if c.Thread != nil || c.Digest == 0 || asked[c.ID] {
				continue
			}
			asked[c.ID] = true
			if err := ask(s.threadOf(c)); err != nil {
				return err
			}
		}
		switch {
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

func (s *stage) deleteThreads(ctx context.Context, ids []string) error {
	const perCommit = 16 // each keeps its last form, which may be large
	for some := range slices.Chunk(ids, perCommit) {
		if err := s.store(ctx, checkpoint.Commit{Delete: some}); err != nil {
			return err
		}
	}
	return nil
}

// finishThreads saves that no thread is due. What is wrong with single threads is saved with each.
func (s *stage) finishThreads(ctx context.Context, pool *threadPool, asOf time.Time) error {
	conversations := s.stageOf(record.Conversations)
	if conversations.finished && !conversations.held {
		if err := s.deleteUnlisted(ctx, conversations, pool.notFound); err != nil {
			return err
		}
	}
	var doubt string
	if !conversations.finished || conversations.progress.Coverage != checkpoint.Complete {
		doubt = "the list of conversations is not complete"
	}
	version, err := s.state.Version(ctx)
	if err != nil {
		return err
	}
	progress := finishedRead(s.progress, asOf, doubt)
	progress.Through, progress.DueBefore = version, time.Time{}
	return s.saveProgress(ctx, progress)
}

// deleteUnlisted deletes the conversations that no list shows, once their threads answer 404.
func (s *stage) deleteUnlisted(ctx context.Context, conversations *stage, notFound []string) error {
	unlisted, err := s.state.Unlisted(ctx)
	if err != nil {
		return err
	}
	gone := slices.DeleteFunc(slices.Clone(notFound), func(id string) bool {
		_, isUnlisted := unlisted[id]
		return !isUnlisted
	})
	if len(gone) == 0 {
		return nil
	}
	if err := conversations.deleteUnlessHeld(ctx, gone, conversations.mirror.Len(), conversations.progress); err != nil || conversations.held {
		return err
	}
	return errors.Join(s.deleteThreads(ctx, gone), s.state.RemoveUnlisted(ctx, gone))
}
