package extract

import (
	"context"
	"slices"
	"time"

	"odysync/record"
	"odysync/record/history"
	"odysync/sink"
)

// selection is one person's records between two dates, redacted, by stream.
type selection struct {
	Request
	records map[string][]history.Stored

	chosen    map[attachment]bool // every selected record and message, as the index of files names it
	shortened map[string]bool     // conversations that have messages outside the dates
	Counts
	undated int
}

// attachment is what a file in the index belongs to.
type attachment struct{ stream, record, item string }

// covers also takes what has no date, since it may well lie between the two.
func (s *selection) covers(at time.Time) bool {
	if at.IsZero() {
		s.undated++
		return true
	}
	return !at.Before(s.From) && (s.To.IsZero() || at.Before(s.To))
}

// choose picks from records that are not redacted, since a rule may hide the very numbers and times that decide.
func choose(match *history.Match, request Request) *selection {
	s := &selection{Request: request, records: map[string][]history.Stored{}, chosen: map[attachment]bool{}, shortened: map[string]bool{}}
	for _, id := range match.ContactIDs {
		s.chosen[attachment{record.Contacts, id, ""}] = true
	}
	for _, call := range match.Calls {
		if s.covers(call.Time) {
			s.chosen[attachment{record.Calls, call.ID, ""}] = true
			s.Calls++
		}
	}
	for _, thread := range match.Threads {
		s.addThread(thread)
	}
	return s
}

// collect keeps the chosen records, redacted.
func (s *selection) collect(ctx context.Context, p *sink.Publication) error {
	for _, stream := range record.Streams {
		redact := p.Redactor(stream.Name)
		err := p.Unredacted(ctx, stream.Name, func(stored history.Stored) error {
			if !s.has(stream.Name, stored) {
				return nil
			}
			if stream.Name == record.Threads {
				stored.JSON = p.Options.Reader.ThreadOf(stored.ID, stored.JSON, func(item record.Item) bool {
					return s.chosen[attachment{record.Threads, stored.ID, item.ID}]
				})
			}
			stored.JSON = slices.Clone(redact(stored.JSON))
			s.records[stream.Name] = append(s.records[stream.Name], stored)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *selection) addThread(thread history.Thread) {
	messages := 0
	for _, m := range thread.Messages {
		at := attachment{record.Threads, thread.ID, m.ID}
		if m.SearchHit {
			at = attachment{record.Messages, m.ID, ""}
		}
		if s.covers(m.Time) {
			s.chosen[at] = true
			messages++
		}
	}
	s.shortened[thread.ID] = messages < len(thread.Messages)
	if messages > 0 || !s.shortened[thread.ID] {
		s.chosen[attachment{record.Conversations, thread.ID, ""}], s.chosen[attachment{record.Threads, thread.ID, ""}] = true, true
		s.Conversations++
		s.Messages += messages
	}
}

func (s *selection) has(stream string, stored history.Stored) bool {
	if stream != record.Media {
		return s.chosen[attachment{stream, stored.ID, ""}]
	}
	file, err := record.ParseFile(stored.JSON)
	return err == nil && s.hasFile(file)
}

// hasFile passes over a conversation's own files: one may be its last message's, which is chosen or not with that message.
func (s *selection) hasFile(file record.File) bool {
	return file.Stream != record.Conversations && s.chosen[attachment{file.Stream, file.Record, file.Item}]
}

// source is a history.Source.
func (s *selection) source(_ context.Context, stream string, visit func(history.Stored) error) error {
	for _, stored := range s.records[stream] {
		if err := visit(stored); err != nil {
			return err
		}
	}
	return nil
}
