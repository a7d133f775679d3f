package checkpoint

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/records"
	"odysync/record"
)

// Thread is what the state knows of the last request for a conversation's thread.
type Thread struct {
	ID       string `db:"id"`
	Under    int64  `db:"under"`     // the digest that the conversation then had; the thread is due when that differs
	AskedAt  int64  `db:"asked_at"`  // Unix nanoseconds
	DueSince int64  `db:"due_since"` // Unix nanoseconds; 0 unless it is waiting
	Failed   bool   `db:"failed"`    // there was no good reply
	Flaw     string `db:"flaw"`      // why the stored thread is missing or not whole
	Gap      bool   `db:"gap"`       // messages may have passed out of reach between two replies

	Expected int   `db:"expected"`  // messages, by the conversation's list record
	Messages int   `db:"messages"`  // in the stored thread
	NewestAt int64 `db:"newest_at"` // of those, in Unix seconds
	Size     int   `db:"size"`      // of the stored thread, in bytes
}

// Conversation is a conversation's stored record, with what is known of its thread.
type Conversation struct {
	records.Form
	Thread *Thread // nil if it has never been asked for
}

// Conversations returns the conversations just past a position, deleted ones too,
// and the position after them. Positions start at zero. At the end the position
// stays as it was, and conversations stored later will follow it.
func (s *State) Conversations(ctx context.Context, position int64) (conversations []Conversation, next int64, err error) {
	var forms []records.Form
	var threads []*Thread
	err = s.db.Transact(ctx, s.db.Reader, func(tx *sqlx.Tx) (err error) {
		if forms, next, err = s.records.Next(tx, record.Conversations, position); err != nil {
			return err
		}
		ids := make([]string, len(forms))
		for i := range forms {
			ids[i] = forms[i].ID
		}
		return tx.Select(&threads, `
			SELECT id, under, asked_at, due_since, failed, flaw, gap, expected, messages, newest_at, size
			FROM threads WHERE id IN `+inList, jsonList(ids))
	})
	byID := make(map[string]*Thread, len(threads))
	for _, thread := range threads {
		byID[thread.ID] = thread
	}
	for _, form := range forms {
		conversations = append(conversations, Conversation{form, byID[form.ID]})
	}
	return conversations, next, err
}

// inList ends a condition whose argument is a jsonList.
const inList = `(SELECT value FROM json_each(?))`

func jsonList(texts []string) string {
	list, _ := json.Marshal(texts, anyText) // text cannot fail
	return string(list)
}

// markThreadsDue has the threads of these conversations read again, as if they had changed.
func markThreadsDue(tx *sqlx.Tx, ids []string) error {
	_, err := tx.Exec(`UPDATE threads SET under = 0 WHERE id IN `+inList, jsonList(ids)) // no live conversation has that digest
	return err
}

// MarkThreadsWaiting notes when these threads were found to be due.
func (s *State) MarkThreadsWaiting(ctx context.Context, ids []string, since time.Time) error {
	return s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error {
		_, err := tx.Exec(`UPDATE threads SET due_since = ? WHERE id IN `+inList, since.UnixNano(), jsonList(ids))
		return err
	})
}

func saveThreads(tx *sqlx.Tx, threads []Thread, deleted []string) error {
	for _, t := range threads {
		_, err := tx.Exec(`
			REPLACE INTO threads (id, under, asked_at, due_since, failed, flaw, gap, expected, messages, newest_at, size)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			t.ID, t.Under, t.AskedAt, t.DueSince, t.Failed, t.Flaw, t.Gap, t.Expected, t.Messages, t.NewestAt, t.Size)
		if err != nil {
			return err
		}
	}
	_, err := tx.Exec(`DELETE FROM threads WHERE id IN `+inList, jsonList(deleted))
	return err
}

// describeThreads adds what the table of threads says. That is saved with each
// thread, so it is true wherever a run was stopped.
func (s *Snapshot) describeThreads(ctx context.Context, stream *Stream, p Progress) error {
	var due bool
	var oldest, newest int64
	err := s.tx.QueryRow(`SELECT coalesce(max(under = 0), 0), coalesce(min(asked_at), 0), coalesce(max(asked_at), 0) FROM threads WHERE NOT failed`).
		Scan(&due, &oldest, &newest)
	if err != nil {
		return err
	}
	if oldest != 0 && !inFuture(time.Unix(0, newest)) {
		stream.OldestRead = time.Unix(0, oldest).UTC().Truncate(time.Second)
	}
	if stream.Coverage == Complete && (due || s.view.Summary(record.Conversations).Newest > p.Through) {
		stream.addDoubt("conversations have changed since their threads were fetched")
	}
	flaws, err := s.threadFlaws()
	if err != nil {
		return err
	}
	for _, flaw := range flaws {
		stream.addDoubt(flaw)
	}
	messages, err := s.countMessages(ctx, p)
	stream.Messages = &messages
	return err
}

// threadFlaws describes the commonest flaws, each with a few of its conversations.
func (s *Snapshot) threadFlaws() (flaws []string, err error) {
	var kinds []struct {
		Flaw    string
		Threads int
	}
	err = s.tx.Select(&kinds, `SELECT flaw, count(*) AS threads FROM threads WHERE flaw != '' GROUP BY flaw ORDER BY threads DESC, flaw LIMIT 6`)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		var examples []string
		if err := s.tx.Select(&examples, `SELECT id FROM threads WHERE flaw = ? ORDER BY id LIMIT 3`, kind.Flaw); err != nil {
			return nil, err
		}
		flaws = append(flaws, fmt.Sprintf("%s for %d of the conversations, such as %s", kind.Flaw, kind.Threads, strings.Join(examples, ", ")))
	}
	return flaws, nil
}

func (s *Snapshot) countMessages(ctx context.Context, p Progress) (count int, err error) {
	if p.AssessedWith != "" {
		err = s.tx.Get(&count, `SELECT coalesce(sum(messages), 0) FROM threads`)
		return count, err
	}
	// Release 0.1.0 kept no count, and no fetch has made one yet.
	err = s.view.Records(ctx, record.Threads, func(r record.Record) error {
		messages, _ := (*record.Reader)(nil).ThreadMessages(r.JSON)
		count += len(messages)
		return nil
	})
	return count, err
}
