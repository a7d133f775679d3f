package erasure

import (
	"cmp"
	"slices"

	"odysync/record"
)

// List is some of a state's erasures, oldest first. It is safe for concurrent use.
type List struct {
	All []*Erasure

	byDigest map[string][]*Erasure // so that a record costs the same however many there are
}

// NewList takes erasures that share a key.
func NewList(all []*Erasure) List {
	l := List{All: all, byDigest: map[string][]*Erasure{}}
	for _, e := range all {
		for digest := range e.Digests {
			l.byDigest[digest] = append(l.byDigest[digest], e)
		}
	}
	return l
}

// Only narrows the list.
func (l List) Only(keep func(*Erasure) bool) List {
	return NewList(slices.DeleteFunc(slices.Clone(l.All), func(e *Erasure) bool { return !keep(e) }))
}

// InForce leaves out those that have been lifted.
func (l List) InForce() List { return l.Only(func(e *Erasure) bool { return !e.Lifted }) }

func (l List) having(of kind, parts ...string) []*Erasure {
	if len(l.All) == 0 {
		return nil
	}
	return l.byDigest[l.All[0].digest(of, parts...)]
}

// Removes reports whether the record with this id was erased whole.
func (l List) Removes(stream, id string) bool { return len(l.having(removedRecord, stream, id)) > 0 }

// Edits reports whether the record with this id stays, without someone who was erased.
func (l List) Edits(stream, id string) bool { return len(l.having(sharedRecord, stream, id)) > 0 }

// HasNumber reports whether a phone number, in E.164 form, is that of someone who was erased.
func (l List) HasNumber(number string) bool { return len(l.having(address, number)) > 0 }

// Removed counts the records of a stream that were erased whole.
func (l List) Removed(stream string) (count int) {
	for _, e := range l.All {
		if !e.Lifted {
			count += e.Removed[stream]
		}
	}
	return count
}

// MessagesRemoved counts the messages that a group's thread has lost, though Ody may still count them.
func (l List) MessagesRemoved(conversation string) (count int) {
	for _, e := range l.having(sharedRecord, record.Threads, conversation) {
		count += e.Digests[e.digest(sharedRecord, record.Threads, conversation)]
	}
	return count
}

// Apply returns what may be stored of a record, or of a thread's reply: nil if nothing.
func (l List) Apply(reader *record.Reader, stream string, r record.Record) []byte {
	switch {
	case len(l.All) == 0:
		return r.JSON
	case l.Removes(stream, r.ID):
		return nil
	case stream == record.Messages:
		return l.applyToHit(reader, r)
	}
	for _, e := range l.having(sharedRecord, stream, r.ID) {
		r.JSON = reader.Without(inGroup{e, r.ID, reader}, stream, r.JSON)
	}
	return r.JSON
}

// applyToHit knows a hit by its message's id too. That id may be unique only within its thread, so the hit must not be someone else's.
func (l List) applyToHit(reader *record.Reader, hit record.Record) []byte {
	said, id := reader.Message(hit.JSON), reader.ItemID(hit.JSON, true)
	parties := slices.Concat(said.From, said.To, said.Others)
	isTheirs := func(e *Erasure) bool { return e.isAmong(parties) || len(parties) == 0 && said.ConversationID == "" }
	if l.Removes(record.Conversations, said.ConversationID) || slices.ContainsFunc(l.having(removedMessage, id), isTheirs) {
		return nil
	}
	sharing := slices.Concat(l.having(sharedRecord, record.Messages, hit.ID), l.having(sharedMessage, id), l.having(sharedRecord, record.Threads, said.ConversationID))
	for _, e := range sharing {
		hit.JSON = reader.Without(inGroup{e, cmp.Or(said.ConversationID, hit.ID), reader}, record.Messages, hit.JSON)
	}
	return hit.JSON
}

// Naming returns the newest erasure of the person who is meant by all of who, or nil. Region is that of a number without +.
func (l List) Naming(who []string, region string) *Erasure {
	for _, e := range slices.Backward(l.All) {
		asTyped := &Erasure{Key: e.Key, Digests: e.Digests, Region: cmp.Or(region, e.Region)}
		if !slices.ContainsFunc(who, func(given string) bool { return !asTyped.HasAddress(given) && !e.HasContact(given) }) {
			return e
		}
	}
	return nil
}
