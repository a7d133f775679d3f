package sandbox

import (
	"fmt"
	"math"
	"slices"
	"time"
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
		id := fieldText([]byte(json), "id")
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
		ids[i] = s.add(s.list(stream)).id
	}
	return ids
}

// Edit changes a record where it stands in its list.
func (s *Server) Edit(stream, id string) { s.change(stream, id, s.edit) }

// Set gives a record's top-level field a raw JSON value, where it stands in its list.
func (s *Server) Set(stream, id, field, value string) {
	s.change(stream, id, func(l *list, r record) { l.replace(r.with(field, raw(value))) })
}

// AddField gives every record now in a stream a top-level field with a raw JSON value.
func (s *Server) AddField(stream, field, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list(stream).setAll(field, raw(value))
}

func (l *list) setAll(field string, value any) {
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
		messages := s.keepThread(r).Messages
		newest := &messages[len(messages)-1]
		newest.Status, newest.deliveredAt = "delivered", s.tick()
	})
}

// Delete removes a record. Put brings it back.
func (s *Server) Delete(stream, id string) {
	s.change(stream, id, func(l *list, r record) { l.remove(r.id) })
}

// NextDay changes what Ody changes overnight, with no sign in any list: in a
// workspace with a Shape, sent texts are delivered and late recordings appear.
// It also moves the DailyField on.
func (s *Server) NextDay() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.yesterday = s.tick()
	if s.opts.HistoryEnds.IsZero() {
		s.clock = s.clock.Add(24 * time.Hour)
	}
	if s.days++; s.opts.DailyField {
		s.lists[Conversations].setAll("daysOpen", s.days)
	}
}

// Churn makes a seeded day's changes to that fraction of the contacts and of the
// conversations, rounded up: edits, jumps, additions and deletions. Calls grow by
// the same fraction. With a Shape, some conversations that jump are closed or reopened.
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
		s.add(s.lists[Calls])
	}
}

func (s *Server) churnOne(l *list, r record) {
	switch roll := s.churn.IntN(10); {
	case roll < 4:
		s.edit(l, r)
	case roll < 7:
		if l.stream == Conversations && s.opts.Shape != Bulk {
			r = r.with("status", s.status(roll == 6))
		}
		s.jump(l, r)
	case roll < 9:
		s.add(l)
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

// add returns a record that is not written yet.
func (s *Server) add(l *list) record {
	serial := l.nextSerial()
	if s.opts.Shape != Bulk {
		l.addedAt[serial] = s.tick()
	}
	r := record{id: l.id(serial), serial: serial}
	l.push(r)
	return r
}

func (s *Server) edit(l *list, r record) { l.replace(r.with(s.shape.updated(s.tick()))) }

func (s *Server) jump(l *list, r record) {
	if l.stream != Conversations {
		l.push(r.with(s.shape.updated(s.tick())))
		return
	}
	c := s.threadOf(r)
	if s.opts.Shape == Bulk {
		s.post(l, r, s.bulkMessage(r, len(c.Messages)))
		return
	}
	d, later := dice(s.churn.Uint64()), exchanges["later"][0]
	s.post(l, r, s.say(c, &d, later[d.roll(len(later))], time.Time{}))
}

// tick moves the workspace's calendar on, so that no two changes give the same
// bytes even while virtual time stands still.
func (s *Server) tick() time.Time {
	s.clock = s.clock.Add(time.Second)
	if now := time.Now().UTC().Truncate(time.Second); !s.opts.HistoryEnds.IsZero() && now.After(s.clock) {
		s.clock = now
	}
	return s.clock
}

// with returns the record with one top-level field set, and every other byte kept.
func (r record) with(field string, value any) record {
	r.json = withField(r.json, field, toJSON(value))
	return r
}
