package sync

import (
	"cmp"
	"context"
	"slices"
	"time"

	"odysync/checkpoint"
)

// A change such as a delivery status may leave the conversation's list record as it
// was. So each run rereads the threads with a recent message, and the stalest others.
const (
	recentFor       = 3 * 24 * time.Hour
	rotationPercent = 3
)

// threadPlan is a run's work on threads, in the order in which a scarce budget is spent.
type threadPlan struct {
	deleted []string            // with their conversations
	due     []checkpoint.Thread // never read; then changed, longest waiting first; then the rest of a --full run
	retries []checkpoint.Thread // whose last request failed
	rereads []checkpoint.Thread // recent, then the rotation; a run is complete without them
}

// planThreads leaves out the threads that were asked for since the run began, unless they have changed again.
func (s *stage) planThreads(ctx context.Context, began time.Time) (plan threadPlan, err error) {
	var unread, changed, full, recent, others []checkpoint.Thread
	var newlyChanged []string
	var live int
	now := time.Now()
	err = s.eachConversation(ctx, func(c checkpoint.Conversation) {
		if c.Digest == 0 {
			if c.Thread != nil {
				plan.deleted = append(plan.deleted, c.ID)
			}
			return
		}
		live++
		thread := s.threadOf(c)
		if thread.AskedAt > now.UnixNano() { // the clock ran ahead
			thread.AskedAt = 0
		}
		askedAt := time.Unix(0, thread.AskedAt)
		switch {
		case c.Thread == nil:
			unread = append(unread, thread)
		case c.Thread.Under != c.Digest && !thread.Failed:
			if thread.DueSince == 0 || thread.DueSince > now.UnixNano() {
				thread.DueSince, newlyChanged = now.UnixNano(), append(newlyChanged, c.ID)
			}
			changed = append(changed, thread)
		case !askedAt.Before(began):
		case thread.Failed:
			plan.retries = append(plan.retries, thread)
		case askedAt.Before(s.progress.DueBefore):
			full = append(full, thread)
		case now.Sub(time.Unix(thread.NewestAt, 0)).Abs() < recentFor:
			recent = append(recent, thread)
		default:
			others = append(others, thread)
		}
	})
	if err != nil {
		return plan, err
	}
	for _, threads := range [][]checkpoint.Thread{changed, full, plan.retries, recent, others} {
		slices.SortStableFunc(threads, longestWaiting)
	}
	rotation := min(len(others), (live*rotationPercent+99)/100)
	plan.due, plan.rereads = slices.Concat(unread, changed, full), slices.Concat(recent, others[:rotation])
	return plan, s.state.MarkThreadsWaiting(ctx, newlyChanged, now)
}

func longestWaiting(a, b checkpoint.Thread) int {
	return cmp.Or(cmp.Compare(a.DueSince, b.DueSince), cmp.Compare(a.AskedAt, b.AskedAt))
}

// threadOf is what is known of a conversation's thread, with what its list record now says.
func (s *stage) threadOf(c checkpoint.Conversation) checkpoint.Thread {
	thread := checkpoint.Thread{ID: c.ID}
	if c.Thread != nil {
		thread = *c.Thread
	}
	if thread.Under != c.Digest {
		thread.Under, thread.Expected = c.Digest, s.Reader.Conversation(c.JSON).Count
	}
	return thread
}

func (s *stage) eachConversation(ctx context.Context, visit func(checkpoint.Conversation)) error {
	for position := int64(0); ; {
		batch, next, err := s.state.Conversations(ctx, position)
		if err != nil || next == position {
			return err
		}
		for _, conversation := range batch {
			visit(conversation)
		}
		position = next
	}
}
