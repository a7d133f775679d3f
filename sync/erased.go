package sync

import (
	"odysync/record"
)

// withoutErased passes over the records that forget has erased, and takes the person out of those that they shared with others.
func (s *stage) withoutErased(records []record.Record) []record.Record {
	if len(s.erasures.All) == 0 {
		return records
	}
	var kept []record.Record
	for _, r := range records {
		if r.JSON = s.erasures.Apply(s.Reader, s.stream.Name, r); r.JSON != nil {
			kept = append(kept, r)
		}
	}
	return kept
}

// replyWithoutErased comes before a reply meets the stored thread, or each message
// that has no id would seem to be another. It also counts the messages that went.
func (s *stage) replyWithoutErased(id string, reply record.Reply) (left record.Reply, removed int) {
	if !s.erasures.Edits(record.Threads, id) {
		return reply, 0
	}
	left = reply
	left.JSON = s.erasures.Apply(s.Reader, record.Threads, record.Record{ID: id, JSON: reply.JSON})
	return left, len(reply.Messages) - len(s.Reader.Reply(left.JSON).Messages)
}

// visitWithoutErased keeps a renewal from taking an erased person's link for the one that stood in its place.
func (f *fetch) visitWithoutErased(stream string, visit func(record.Record) error) func(record.Record) error {
	return func(r record.Record) error {
		r.JSON = f.erasures.Apply(f.Reader, stream, r)
		return visit(r)
	}
}
