package sync

import (
	"context"
	"fmt"
	"strings"

	"odysync/checkpoint"
	"odysync/record"
)

// maxThreadSize stops the following of a thread's cursor. Its reply then still shows that there is more.
const maxThreadSize = 64 << 20

// readThread reads a conversation's thread, and joins its pages.
func (s *stage) readThread(ctx context.Context, id string) (*record.Reply, error) {
	pages, err := s.readThreadPages(ctx, id)
	if len(pages) > 0 && refused(err) { // the cursor may only have gone stale
		pages, err = s.readThreadPages(ctx, id)
	}
	// If Ody does not take its cursor, the first pages are all that can be had.
	if err != nil && (len(pages) == 0 || !refused(err)) {
		return nil, err
	}
	joined := s.Reader.Join(pages)
	return &joined, nil
}

func (s *stage) readThreadPages(ctx context.Context, id string) (pages []record.Reply, err error) {
	for cursor, size, trail := "", 0, newTrail(); ; {
		json, err := s.client.Thread(ctx, id, cursor)
		if err != nil {
			return pages, err
		}
		page := s.Reader.Reply(json)
		if cursor == "" && page.Cursor == "" {
			return []record.Reply{page}, nil
		}
		var content []byte
		for _, message := range page.Messages {
			content = append(content, record.Comparable(message)...)
		}
		repeated, endless := trail.follow(cursor, page.Cursor, string(content))
		if repeated && page.Cursor != "" { // Ody ignores the cursor
			return pages, nil
		}
		pages, size = append(pages, page), size+len(json)
		if page.Cursor == "" || !page.Found || endless != nil || size > maxThreadSize {
			return pages, nil
		}
		cursor = page.Cursor
	}
}

// fetchedThread is what came of asking for one thread.
type fetchedThread struct {
	checkpoint.Thread
	reply    *record.Reply // nil if there was no good one
	reserved int64         // of bytesInFlight
}

func (t fetchedThread) size() int {
	if t.reply == nil {
		return len(t.ID)
	}
	return max(len(t.reply.JSON), t.Size)
}

func (s *stage) storeThreads(ctx context.Context, batch []fetchedThread) error {
	var commit checkpoint.Commit
	for _, t := range batch {
		if t.reply != nil {
			last, err := s.mirror.Last(t.ID)
			if err != nil {
				return err
			}
			reply, erased := s.replyWithoutErased(t.ID, *t.reply)
			json := s.Reader.ThreadRecord(t.ID, reply.JSON, last)
			t.Gap = t.Gap || s.Reader.SkipsMessages(last, reply)
			s.assess(&t.Thread, json, reply, erased)
			commit.Records = append(commit.Records, record.Record{ID: t.ID, JSON: json})
		}
		commit.Threads = append(commit.Threads, t.Thread)
	}
	return s.store(ctx, commit)
}

// assess counts the messages in a threads record, and looks for any sign that Ody has others.
// Erased is how many were taken out of this reply, which Ody counts all the same.
func (s *stage) assess(thread *checkpoint.Thread, json []byte, reply record.Reply, erased int) {
	messages, _ := s.Reader.ThreadMessages(json)
	thread.Messages, thread.Size, thread.NewestAt = len(messages), len(json), 0
	for _, message := range messages {
		thread.NewestAt = max(thread.NewestAt, message.Time.Unix())
	}
	accounted := len(messages) + max(erased, s.erasures.MessagesRemoved(thread.ID))
	// A gap is closed by a reply that has every message again, and measured by a count of the whole thread.
	if len(reply.Messages) >= len(messages) || max(reply.Count, thread.Expected) > len(reply.Messages) {
		thread.Gap = false
	}
	switch {
	case thread.Failed: // that flaw stands
	case !reply.Found:
		thread.Flaw = fmt.Sprintf("no messages can be found in Ody's reply (its fields are: %s; see --field)", strings.Join(reply.Fields, ", "))
	case reply.More != "":
		thread.Flaw = fmt.Sprintf("Ody's reply hints at more pages (%s)", reply.More)
	case reply.Count > accounted:
		thread.Flaw = fmt.Sprintf("Ody counts more messages (%s) than it returns", reply.CountField)
	case thread.Expected > accounted:
		thread.Flaw = "Ody's list of conversations counts more messages than it returns"
	case thread.Gap:
		thread.Flaw = "Ody returns only the newest messages, and some may have passed out of reach between two runs"
	default:
		thread.Flaw = ""
	}
}

// reassessThreads assesses the stored threads anew after an upgrade, or a change
// to --field. It makes no request, but a thread with a cursor to follow falls due.
func (s *stage) reassessThreads(ctx context.Context) error {
	const rulesVersion = "1"
	progress := s.progress
	if progress.AssessedWith = rulesVersion + " " + s.Reader.Settings(); progress.AssessedWith == s.progress.AssessedWith {
		return nil
	}
	commit := checkpoint.Commit{Progress: &progress}
	if s.mirror.Len() > 0 {
		var err error
		if commit.Threads, err = s.assessStoredThreads(ctx); err != nil {
			return err
		}
	}
	return s.store(ctx, commit)
}

func (s *stage) assessStoredThreads(ctx context.Context) (assessed []checkpoint.Thread, err error) {
	threads := map[string]checkpoint.Thread{}
	err = s.eachConversation(ctx, func(c checkpoint.Conversation) {
		if c.Thread != nil {
			c.Thread.Expected = s.Reader.Conversation(c.JSON).Count
			threads[c.ID] = *c.Thread
		}
	})
	if err != nil {
		return nil, err
	}
	snapshot, err := s.state.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = snapshot.Close() }()
	err = snapshot.Records(ctx, record.Threads, func(r record.Record) error {
		thread, known := threads[r.ID]
		if !known {
			return nil
		}
		stored, _ := record.ThreadParts(r.JSON)
		reply := s.Reader.Reply(stored)
		s.assess(&thread, r.JSON, reply, 0)
		if reply.Cursor != "" {
			thread.Under = 0
		}
		assessed = append(assessed, thread)
		return nil
	})
	return assessed, err
}
