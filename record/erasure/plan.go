package erasure

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"odysync/record"
	"odysync/record/history"
)

// Plan is an erasure that has yet to be made. Unlike the Erasure, it knows who the person is.
type Plan struct {
	*Erasure
	Person *history.Match
	// Edits has, by stream and id, each record's new JSON, or nil for one that goes whole.
	Edits map[string]map[string][]byte

	reader *record.Reader
	source history.Source
}

// Request says whom to erase.
type Request struct {
	Who    []string // phone numbers, e-mail addresses and contacts' ids
	Region string   // of a number without +
	Reader *record.Reader
}

// Plan finds all that a source has of a person. The source must give its deleted records too.
func (l List) Plan(ctx context.Context, source history.Source, request Request) (*Plan, error) {
	h, err := history.Read(ctx, source, history.Options{Reader: request.Reader, Region: history.SuggestedRegion(request.Who, request.Region)})
	if err != nil {
		return nil, err
	}
	return l.plan(ctx, h, source, request)
}

func (l List) plan(ctx context.Context, h *history.History, source history.Source, request Request) (*Plan, error) {
	person, err := h.Find(ctx, request.Who, request.Region)
	if err != nil {
		return nil, err
	}
	p := &Plan{Erasure: l.newErasure(h.Region()), Person: person, Edits: map[string]map[string][]byte{}, reader: request.Reader, source: source}
	for _, stream := range record.StreamNames() {
		p.Edits[stream] = map[string][]byte{}
	}
	p.learnWho()
	err = source(ctx, record.Contacts, func(stored history.Stored) error {
		if slices.Contains(person.ContactIDs, stored.ID) {
			p.remove(record.Contacts, stored.Record)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, call := range person.Calls {
		p.planCall(call)
	}
	for _, thread := range person.Threads {
		p.planConversation(thread)
	}
	p.Counts.Contacts, p.Counts.Calls, p.Counts.SearchHits = p.Removed[record.Contacts], p.Removed[record.Calls], p.Removed[record.Messages]
	if err := p.planFiles(ctx); err != nil {
		return nil, err
	}
	return p, p.countMentions(ctx)
}

func (l List) newErasure(region string) *Erasure {
	now := time.Now().UTC().Truncate(time.Second)
	e := &Erasure{
		Receipt: "erasure-" + now.Format("20060102-") + strings.ToLower(rand.Text()[:8]), At: now,
		Key: []byte(rand.Text()), Region: region, Removed: map[string]int{}, Digests: map[string]int{},
	}
	if len(l.All) > 0 {
		e.Key = l.All[0].Key
	}
	return e
}

func (p *Plan) learnWho() {
	for _, text := range slices.Concat(p.Person.Phones, p.Person.Emails) {
		p.add(address, text)
	}
	for _, id := range p.Person.ContactIDs {
		p.add(contact, id)
	}
}

// learnNames waits for a group, since a name is easier to guess from its digest than a number is.
func (p *Plan) learnNames() {
	for _, text := range p.Person.Names {
		p.add(name, folded(text))
		for _, part := range record.NameParts(text) {
			p.add(namePart, folded(part))
		}
	}
}

// remove takes a record with no JSON for one that the source lacks, such as a thread that was never fetched.
func (p *Plan) remove(stream string, r record.Record) {
	p.mark(removedRecord, stream, r)
	p.Edits[stream][r.ID] = nil
	if r.JSON != nil {
		p.Removed[stream]++
		p.HidesIDs = p.HidesIDs || p.IsPersonal(r.ID)
	}
}

func (p *Plan) mark(as kind, stream string, r record.Record) {
	p.add(as, stream, r.ID)
	if strings.HasPrefix(r.ID, record.DigestPrefix) && r.JSON != nil { // release 0.1.0 took that digest of other bytes
		p.add(as, stream, fmt.Sprintf("%s%.16x", record.DigestPrefix, sha256.Sum256(record.Comparable(r.JSON))))
	}
}

// share takes the person out of a record that stays.
func (p *Plan) share(stream string, r record.Record, as record.Someone) {
	p.learnNames()
	p.mark(sharedRecord, stream, r)
	if left := p.reader.Without(as, stream, r.JSON); !bytes.Equal(left, r.JSON) {
		p.Edits[stream][r.ID] = left
	}
}

func (p *Plan) planCall(call *history.Call) {
	if p.Person.IsAlone(call.People, p.reader.Call(call.JSON).Parties) {
		p.remove(record.Calls, call.Record)
		return
	}
	p.Counts.Groups++
	p.share(record.Calls, call.Record, learning{inGroup: inGroup{p.Erasure, call.ID, p.reader}, person: p.Person})
}

func (p *Plan) planConversation(t history.Thread) {
	thread := record.Record{ID: t.ID, JSON: p.Person.ThreadRecords[t.ID]}
	alone := p.Person.IsAlone(t.People, p.reader.Conversation(t.JSON).Parties)
	group := learning{inGroup: inGroup{p.Erasure, t.ID, p.reader}, person: p.Person}
	for _, message := range t.Messages {
		if !alone && !p.Person.Wrote(message.JSON) {
			p.add(sharedMessage, message.ID)
			group.othersTexts = append(group.othersTexts, message.Text)
			continue
		}
		p.add(removedMessage, message.ID)
		group.theirTexts = append(group.theirTexts, message.Text)
		if !message.SearchHit {
			p.Counts.Messages++
		}
	}
	for _, hit := range t.Hits() {
		if alone || p.Person.Wrote(hit.JSON) {
			p.remove(record.Messages, hit.Record)
		} else {
			p.share(record.Messages, hit.Record, group)
		}
	}
	if t.JSON == nil && thread.JSON == nil { // only search hits tell of it
		return
	}
	if alone {
		p.Counts.Conversations++
		p.remove(record.Conversations, t.Record)
		p.remove(record.Threads, thread)
		return
	}
	p.Counts.Groups++
	p.share(record.Conversations, t.Record, group)
	p.share(record.Threads, thread, group)
	p.Digests[p.digest(sharedRecord, record.Threads, t.ID)] = len(group.theirTexts)
	if thread.JSON == nil {
		p.add(unreadGroup, t.ID)
	}
}

// learning is inGroup while the person is still known. It notes each answer, so that inGroup can give it again.
type learning struct {
	inGroup
	person                  *history.Match
	theirTexts, othersTexts []string
}

func (l learning) Wrote(id string, message []byte) bool {
	if l.person.Wrote(message) {
		l.add(groupMessage, l.id, id)
	}
	return l.inGroup.Wrote(id, message)
}

// ShowsIn takes a preview for theirs unless only someone else's message accounts for it.
func (l learning) ShowsIn(preview string) bool {
	shows := func(text string) bool {
		start := strings.TrimRight(preview, ".… ")
		_, afterName, _ := strings.Cut(start, ": ")
		return strings.HasPrefix(text, start) || afterName != "" && strings.HasPrefix(text, afterName)
	}
	if slices.ContainsFunc(l.theirTexts, shows) || !slices.ContainsFunc(l.othersTexts, shows) {
		l.add(groupPreview, l.id, preview)
	}
	return l.inGroup.ShowsIn(preview)
}

// MessagesLeft counts the messages that stay in a group's thread.
func (p *Plan) MessagesLeft(conversation string) int {
	messages, _ := p.reader.ThreadMessages(p.Edits[record.Threads][conversation])
	return len(messages)
}
