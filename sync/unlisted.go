package sync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/record"
)

// A conversation that no list shows may exist all the same. It is asked for by id
// if it has left the list, or if a call or a search hit mentions it.

// withoutKnownHidden drops from the missed conversations those that have answered
// by id before. It forgets the answers for any that a list shows again.
func (s *stage) withoutKnownHidden(ctx context.Context, missed []string) ([]string, error) {
	answers, err := s.state.Unlisted(ctx)
	if err != nil {
		return nil, err
	}
	outdated := maps.Clone(answers)
	// A 404 for one that the state lacks stays, so that no mention of it is followed twice.
	maps.DeleteFunc(outdated, func(id string, gone bool) bool { return gone && !s.mirror.Has(id) })
	missed = slices.DeleteFunc(missed, func(id string) bool {
		delete(outdated, id)
		gone, answered := answers[id]
		return answered && !gone
	})
	return missed, s.state.RemoveUnlisted(ctx, slices.Collect(maps.Keys(outdated)))
}

// askForMentioned adds the conversations that other records mention and Ody still has.
func (s *stage) askForMentioned(ctx context.Context, sweep checkpoint.Sweep) (found bool, doubt string, err error) {
	if s.stream.Name != record.Conversations || sweep.Doubt != "" { // a list that failed may have them
		return false, "", nil
	}
	for _, other := range s.stages {
		if other.stream.Kind == record.RecentList || other.stream.Kind == record.SearchHits {
			<-other.idle
		}
	}
	ids, version, err := s.mentionedConversations(ctx)
	if err != nil {
		return false, "", err
	}
	before := s.mirror.Len()
	if _, doubt, err = s.askForUnlisted(ctx, ids); err == nil && doubt == "" {
		progress := s.progress
		progress.MentionsThrough = version
		err = s.saveProgress(ctx, progress)
	}
	return s.mirror.Len() > before, doubt, err
}

// mentionedConversations lists those that the state lacks, among the mentions that are new up to the version returned.
func (s *stage) mentionedConversations(ctx context.Context) ([]string, checkpoint.Version, error) {
	snapshot, err := s.state.Snapshot(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer snapshot.Close()
	since, ids := s.progress.MentionsThrough, map[string]bool{}
	sources := []string{record.Calls, record.Messages}
	if since == 0 && s.mirror.Deleted() > 0 { // release 0.1.0 took a closed conversation for deleted, without asking
		sources = append(sources, record.Conversations)
	}
	for _, stream := range snapshot.Streams {
		if stream.Damaged || !slices.Contains(sources, stream.Name) {
			continue
		}
		err := snapshot.Changes(ctx, stream.Name, since, func(c checkpoint.Change) error {
			id := c.ID
			if stream.Name != record.Conversations {
				id = s.Reader.ConversationID(stream.Name, c.JSON)
			}
			if id != "" && !s.mirror.Has(id) {
				ids[strings.Clone(id)] = true
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
	}
	return slices.Sorted(maps.Keys(ids)), snapshot.Version, nil
}

// askForUnlisted returns those of the conversations that are gone. Each answer
// is saved, so that a run which is stopped does not ask again.
func (s *stage) askForUnlisted(ctx context.Context, ids []string) (gone []string, doubt string, err error) {
	if len(ids) == 0 {
		return nil, "", nil
	}
	answers, err := s.state.Unlisted(ctx)
	if err != nil {
		return nil, "", err
	}
	toAsk := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return answers[id] || isUnnamed(id) })
	read := func(ctx context.Context, emit func(answer)) error { return s.askByID(ctx, toAsk, emit) }
	if err := pipeline(ctx, nil, read, func(batch []answer) error { return s.storeAnswers(ctx, batch) }); err != nil {
		return nil, "", err
	}
	if answers, err = s.state.Unlisted(ctx); err != nil {
		return nil, "", err
	}
	var unanswered []string
	for _, id := range ids {
		if isGone, answered := answers[id]; isGone || isUnnamed(id) {
			gone = append(gone, id)
		} else if !answered {
			unanswered = append(unanswered, id)
		}
	}
	if len(unanswered) > 0 {
		doubt = fmt.Sprintf("%d of the conversations, such as %s, are in none of Ody's lists and could not be asked for", len(unanswered), unanswered[0])
	}
	return gone, doubt, nil
}

// answer is what Ody said when it was asked for a conversation by id.
type answer struct {
	id           string
	conversation []byte // as its thread describes it; nil if Ody refused
	notFound     bool
}

func (s *stage) askByID(ctx context.Context, ids []string, emit func(answer)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.client.Concurrency)
	outage := s.newBreaker()
	var down atomic.Bool
	for _, id := range ids {
		if ctx.Err() != nil {
			return cmp.Or(group.Wait(), context.Cause(ctx))
		}
		if down.Load() {
			break
		}
		group.Go(func() error {
			switch reply, err := s.client.Thread(ctx, id, ""); {
			case err == nil:
				outage.Success()
				emit(answer{id: id, conversation: s.Reader.ConversationIn(id, reply)})
			case refused(err):
				outage.Success()
				emit(answer{id: id, notFound: api.StatusOf(err) == http.StatusNotFound})
			case !failedAlone(err):
				return err
			case outage.Failure():
				down.Store(true)
			}
			return nil
		})
	}
	return group.Wait()
}

// storeAnswers adds each conversation that answered and is not in the state, in its last listed form if it ever had one.
func (s *stage) storeAnswers(ctx context.Context, batch []answer) error {
	var found []record.Record
	for _, a := range batch {
		if a.conversation == nil || s.mirror.Has(a.id) {
			continue
		}
		json, err := s.mirror.Last(a.id)
		if err != nil {
			return err
		}
		if json == nil {
			json = a.conversation
		}
		found = append(found, record.Record{ID: a.id, JSON: json})
	}
	if err := s.store(ctx, checkpoint.Commit{Records: found}); err != nil {
		return err
	}
	var settled []checkpoint.Unlisted
	for _, a := range batch {
		// Only a 404 deletes a conversation, but any refusal disposes of a mere mention.
		if gone := a.notFound || !s.mirror.Has(a.id); gone || a.conversation != nil {
			settled = append(settled, checkpoint.Unlisted{ID: a.id, Gone: gone})
		}
	}
	return s.state.SaveUnlisted(ctx, settled)
}
