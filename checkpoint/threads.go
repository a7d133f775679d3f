package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"odysync/record"

	"github.com/jmoiron/sqlx"
)

// ThreadFetch is a conversation whose thread needs attention, and then what came of it.
type ThreadFetch struct {
	ID     string
	Under  int64  // stands for the form of the conversation's list record; the thread is due again when that differs
	Gone   bool   // the conversation is deleted
	Failed bool   // there was no good reply
	Flaw   string // why the stored thread is missing or not whole
}

// DueThreads looks through the first block of conversations past a position,
// which starts at zero, and returns the position after it. At the end the
// position stays as it was, and conversations stored later will follow it.
// Threads asked for before dueBefore are due whatever their conversation says.
func (s *State) DueThreads(ctx context.Context, position int64, dueBefore time.Time) (due []ThreadFetch, next int64, err error) {
	tx, err := s.db.Reader.BeginTxx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, 0, s.db.Explain(err)
	}
	defer func() { _, err = tx.Rollback(), s.db.Explain(err) }()

	forms, next, err := s.records.Next(tx, record.Conversations, position)
	if err != nil || next == position {
		return nil, next, err
	}
	var listed []ThreadFetch
	var ids []string
	for _, form := range forms {
		listed, ids = append(listed, ThreadFetch{ID: form.ID, Under: form.Digest, Gone: form.Digest == 0}), append(ids, form.ID)
	}
	idList, err := json.Marshal(ids)
	if err != nil {
		return nil, 0, err
	}
	var last []struct {
		Under, Asked int64
		Failed       bool
	}
	err = tx.Select(&last, `
		SELECT coalesce(under, 0) AS under, coalesce(asked_at, 0) AS asked, coalesce(failed, 0) AS failed
		FROM json_each(?) j LEFT JOIN threads t ON t.id = j.value ORDER BY j.key`, string(idList))
	for i, row := range last {
		if listed[i].Gone || row.Under != listed[i].Under || !row.Failed && time.Unix(0, row.Asked).Before(dueBefore) {
			due = append(due, listed[i])
		}
	}
	return due, next, err
}

// LeftoverThreads returns, of the threads not asked for since a given time, the
// stalest (a percentage of all, rounded up) and then those that failed. These
// come last so that, however many always fail, they hold up no other.
func (s *State) LeftoverThreads(ctx context.Context, percent int, before time.Time) (due []ThreadFetch, err error) {
	var failed []ThreadFetch
	err = errors.Join(
		s.db.List(ctx, &due, `
			SELECT id, under FROM threads WHERE NOT failed AND asked_at < ? ORDER BY asked_at
			LIMIT (SELECT (count(*) * ? + 99) / 100 FROM threads)`, before.UnixNano(), percent),
		s.db.List(ctx, &failed, `SELECT id, under FROM threads WHERE failed AND asked_at < ? ORDER BY asked_at`, before.UnixNano()))
	return append(due, failed...), err
}

// ThreadFlaw counts the threads that share a flaw.
type ThreadFlaw struct {
	Flaw    string
	Threads int
	Example string // a conversation's id
}

// ThreadFlaws lists what is wrong with the threads of live conversations.
func (s *State) ThreadFlaws(ctx context.Context) (flaws []ThreadFlaw, err error) {
	err = s.db.List(ctx, &flaws, `SELECT flaw, count(*) AS threads, min(id) AS example FROM threads WHERE flaw != '' GROUP BY flaw`)
	return flaws, err
}

func saveThreadFetches(tx *sqlx.Tx, fetches []ThreadFetch) (err error) {
	for _, f := range fetches {
		if f.Gone {
			_, err = tx.Exec(`DELETE FROM threads WHERE id = ?`, f.ID)
		} else {
			_, err = tx.Exec(`REPLACE INTO threads (id, under, failed, asked_at, flaw) VALUES (?, ?, ?, ?, ?)`,
				f.ID, f.Under, f.Failed, time.Now().UnixNano(), f.Flaw)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) describeThreads(_ context.Context, stream *Stream, p Progress) error {
	if stream.Coverage == Complete && s.view.Summary(record.Conversations).Newest > p.Through {
		stream.addDoubt("conversations have changed since their threads were fetched")
	}
	return nil
}
