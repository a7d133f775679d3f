package sandbox

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// The methods here panic on a stream or an id that the workspace does not have:
// that is a mistake in the calling test, which must not pass for a change made.

// Put lists records at the front of a stream, byte for byte and in the order
// given. Each replaces any record with its id. Messages go to search alone.
func (s *Server) Put(stream string, records ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.list(stream)
	for _, json := range slices.Backward(records) {
		id := idOf([]byte(json))
		r, found := l.find(id)
		if !found {
			r = record{id: id, serial: l.nextSerial()}
		}
		r.json = []byte(json)
		l.push(r)
	}
}

// PutThread fixes the reply to a conversation's thread request, byte for byte.
// The conversation's list record stays as it is.
func (s *Server) PutThread(id, reply string) {
	s.change(Conversations, id, func(_ *list, r record) { s.keepThread(r).verbatim = []byte(reply) })
}

// Add makes n new contacts, conversations or calls at the front, and returns their ids, oldest first.
func (s *Server) Add(stream string, n int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := make([]string, n)
	for i := range ids {
		ids[i] = s.list(stream).add()
	}
	return ids
}

// Edit changes a record where it stands in its list.
func (s *Server) Edit(stream, id string) { s.change(stream, id, s.edit) }

// Set gives a record's top-level field a raw JSON value, where it stands in its list.
func (s *Server) Set(stream, id, field, value string) {
	s.change(stream, id, func(l *list, r record) { l.replace(r.with(field, value)) })
}

// AddField gives every record now in a stream a top-level field with a raw JSON value.
func (s *Server) AddField(stream, field, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.list(stream)
	for _, slot := range l.index() {
		l.replace(l.at(slot).with(field, value))
	}
}

// Jump changes a record and moves it to the front. A conversation gains a message.
func (s *Server) Jump(stream, id string) { s.change(stream, id, s.jump) }

// EditThread changes the delivery status of a conversation's newest message,
// which its list record does not show.
func (s *Server) EditThread(id string) {
	s.change(Conversations, id, func(_ *list, r record) {
		messages := s.keepThread(r).messages
		newest := record{json: messages[len(messages)-1]}
		messages[len(messages)-1] = newest.with("status", `"delivered"`).with("deliveredAt", s.tick()).json
	})
}

// Delete removes a record. Put brings it back.
func (s *Server) Delete(stream, id string) {
	s.change(stream, id, func(l *list, r record) { l.remove(r.id) })
}

// Churn makes a seeded day's changes to that fraction of the contacts and of the
// conversations, rounded up: edits, jumps, additions and deletions. Calls grow by
// the same fraction.
func (s *Server) Churn(fraction float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	share := func(l *list) int { return int(math.Ceil(fraction * float64(len(l.index())))) }
	for _, l := range []*list{s.lists[Contacts], s.lists[Conversations]} {
		left := share(l)
		for _, slot := range s.churn.Perm(len(l.slots)) {
			if left > 0 && l.slots[slot] != gone && l.at(slot).id != "" {
				s.churnOne(l, l.at(slot))
				left--
			}
		}
	}
	for range share(s.lists[Calls]) {
		s.lists[Calls].add()
	}
}

func (s *Server) churnOne(l *list, r record) {
	switch roll := s.churn.IntN(10); {
	case roll < 4:
		s.edit(l, r)
	case roll < 7:
		s.jump(l, r)
	case roll < 9:
		l.add()
	default:
		l.remove(r.id)
	}
}

func (s *Server) list(stream string) *list {
	l := s.lists[stream]
	if l == nil {
		panic(fmt.Sprintf("sandbox: %q is not a listed stream", stream))
	}
	return l
}

func (s *Server) change(stream, id string, apply func(*list, record)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, found := s.list(stream).find(id)
	if !found {
		panic(fmt.Sprintf("sandbox: %s has no record %q", stream, id))
	}
	apply(s.list(stream), r)
}

func (l *list) add() string {
	r := l.seeded(l.nextSerial())
	l.push(r)
	return r.id
}

func (s *Server) edit(l *list, r record) { l.replace(r.with("updatedAt", s.tick())) }

func (s *Server) jump(l *list, r record) {
	now := s.tick()
	if l.stream == Conversations {
		t := s.keepThread(r)
		message := s.newMessage(r, len(t.messages), s.clock)
		t.messages = append(t.messages, message)
		r = r.with("messageCount", strconv.Itoa(len(t.messages))).
			with("preview", gjson.GetBytes(message, "body").Raw).
			with("lastActivityAt", now)
	}
	l.push(r.with("updatedAt", now))
}

func (s *Server) keepThread(conversation record) *thread {
	s.threads[conversation.id] = s.threadOf(conversation)
	return s.threads[conversation.id]
}

// tick moves the workspace's calendar on and returns it as JSON, so that no two
// changes give the same bytes even while virtual time stands still.
func (s *Server) tick() string {
	s.clock = s.clock.Add(time.Second)
	return string(text(nil).time(s.clock))
}

// with returns the record with one top-level field set, and every other byte kept.
func (r record) with(field, value string) record {
	if old := gjson.GetBytes(r.json, gjson.Escape(field)); old.Exists() {
		r.json = slices.Concat(r.json[:old.Index], []byte(value), r.json[old.Index+len(old.Raw):])
		return r
	}
	end := bytes.LastIndexByte(r.json, '}')
	r.json = fmt.Appendf(nil, "%s,%s:%s%s", r.json[:end], toJSON(field), value, r.json[end:])
	return r
}

func idOf(json []byte) string { return gjson.GetBytes(json, "id").String() }
