package checkpoint

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"
)

// Unlisted is a conversation that no list shows, and what Ody said when asked for it by id.
type Unlisted struct {
	ID   string
	Gone bool // it answered 404
}

// Unlisted returns the answers so far, as whether each conversation is gone.
func (s *State) Unlisted(ctx context.Context) (gone map[string]bool, err error) {
	var all []Unlisted
	err = s.db.List(ctx, &all, `SELECT id, gone FROM unlisted`)
	gone = make(map[string]bool, len(all))
	for _, conversation := range all {
		gone[conversation.ID] = conversation.Gone
	}
	return gone, err
}

// SaveUnlisted stores answers. The threads of those conversations fall due, since
// no list record will show their last messages.
func (s *State) SaveUnlisted(ctx context.Context, answers []Unlisted) error {
	return s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error {
		var present []string
		for _, answer := range answers {
			if _, err := tx.Exec(`REPLACE INTO unlisted (id, gone) VALUES (?, ?)`, answer.ID, answer.Gone); err != nil {
				return err
			}
			if !answer.Gone {
				present = append(present, answer.ID)
			}
		}
		return markThreadsDue(tx, present)
	})
}

// RemoveUnlisted forgets the answers for these conversations.
func (s *State) RemoveUnlisted(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error {
		_, err := tx.Exec(`DELETE FROM unlisted WHERE id IN `+inList, jsonList(ids))
		return err
	})
}

// describeUnlisted doubts a stream while Ody's list is known to hide conversations: it may hide others.
func (s *Snapshot) describeUnlisted(stream *Stream) error {
	if s.state.lacks("thread_queue") {
		return nil
	}
	var hidden int
	if err := s.tx.Get(&hidden, `SELECT count(*) FROM unlisted WHERE NOT gone`); err != nil || hidden == 0 {
		return err
	}
	stream.addDoubt(fmt.Sprintf("Ody's list hides %d of the conversations, which are kept, and may hide others: "+
		"name their status with --conversation-status", hidden))
	return nil
}
