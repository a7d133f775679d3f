package html

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"odysync/record"
	"odysync/record/history"
)

const (
	entriesPerPage = 1000
	// conversationRoot leads from a conversation's page to the top of the archive.
	conversationRoot = "../../"
)

// conversationHeading is the same on all of a conversation's pages.
type conversationHeading struct {
	Avatar  avatar
	Members []member
	Own     phone
	Totals  string
	Status  string
	Deleted bool
	Zone    string
	Fields  []record.Value // where there is nothing else to show
}

type conversationPage struct {
	conversationHeading
	Entries    []entry
	Pager      pager
	Unanswered []string
}

// pagesOf names a conversation's pages by a digest, since an id may hold any character. The newest has no number.
// They are spread over 16 folders because a FAT32 memory stick takes only about 20,000 such names in one.
func pagesOf(id string) func(number, count int) string {
	sum := sha256.Sum256([]byte(id))
	digest := hex.EncodeToString(sum[:8])
	base := "conversations/" + digest[:1] + "/" + digest[1:]
	return func(number, count int) string {
		if number == count {
			return base + ".html"
		}
		return fmt.Sprintf("%s-%d.html", base, number)
	}
}

func (s *site) addConversation(c history.Conversation, messages []history.Message) error {
	heading := s.headingOf(c, messages)
	title, name := titleOf(c, heading.Members), pagesOf(c.ID)
	entries := s.timeline(c, messages, heading.Members)
	row := listed{Link: name(1, 1), Title: title, Avatar: heading.Avatar, Preview: "No messages", time: c.Time}
	if len(entries) > 0 {
		last := entries[len(entries)-1]
		row.Preview, row.time = last.preview(), cmp.Or(last.time, c.Time)
	}
	if c.Unreadable != nil {
		row.Preview = "Shown as Ody's own fields"
		s.search.addText(place{row.Link, title}, "main", c.Time.In(s.clock.zone), wordsOf(heading.Fields))
	}
	s.listConversation(c, row, heading.Members)

	split(entries, evenSize(len(entries), entriesPerPage), name, func(name string, entries []entry, p pager) {
		s.clock.headDays(entries)
		nameSendersOnce(entries)
		body := conversationPage{heading, entries, p.From(conversationRoot), s.unanswered(record.Threads)}
		for _, e := range entries {
			s.totals.add(e, s.clock.zone)
			s.search.addText(place{name, title}, e.Anchor, e.time.In(s.clock.zone), e.words())
			if e.call != nil {
				s.callLinks[e.call] = name + "#" + e.Anchor
			}
		}
		s.addPage(name, page{Template: "conversation", Title: title, Root: conversationRoot, Current: row.Link, Body: body})
	})
	return s.ctx.Err()
}

func (s *site) headingOf(c history.Conversation, messages []history.Message) conversationHeading {
	h := conversationHeading{
		Avatar: s.avatarOf(c.People...), Own: s.ownPhone(c.OwnNumber), Totals: count(len(messages), "message"),
		Status: c.Status, Deleted: c.Deleted, Zone: s.clock.zoneName,
	}
	for _, person := range c.People {
		h.Members = append(h.Members, newMember(person))
	}
	if len(c.Calls) > 0 {
		h.Totals += ", " + count(len(c.Calls), "call")
	}
	if len(messages) == 0 || len(c.People) == 0 {
		h.Fields = slices.Concat(record.Flatten(c.JSON), record.Flatten(c.Unreadable))
	}
	return h
}

// ownPhone formats each of the business's few numbers once.
func (s *site) ownPhone(value string) phone {
	if _, known := s.ownPhones[value]; !known {
		s.ownPhones[value] = newPhone(value)
	}
	return s.ownPhones[value]
}

// titleOf is the conversation's label, with readable numbers.
func titleOf(c history.Conversation, members []member) string {
	c.People = nil
	for _, m := range members {
		c.People = append(c.People, m.Person)
	}
	return c.Label()
}

// timeline puts the calls among the messages, oldest first. The messages keep their order, even those with no time.
func (s *site) timeline(c history.Conversation, messages []history.Message, members []member) []entry {
	entries, calls := make([]entry, 0, len(messages)+len(c.Calls)), c.Calls
	addCallsWhile := func(wanted func(at time.Time) bool) {
		for len(calls) > 0 && wanted(calls[len(calls)-1].Time) {
			entries = append(entries, s.callEntry(calls[len(calls)-1], conversationRoot))
			calls = calls[:len(calls)-1]
		}
	}
	senders := newSenders(members, s.ownPhone(c.OwnNumber))
	for _, m := range messages {
		addCallsWhile(func(at time.Time) bool { return at.Before(m.Time) })
		e := s.messageEntry(m)
		e.Sender = senders.of(m)
		entries = append(entries, e)
	}
	addCallsWhile(func(time.Time) bool { return true })
	for i := range entries {
		entries[i].Anchor = "m" + strconv.Itoa(i+1)
	}
	return entries
}

// senders gives all of one person's messages the same *sender.
type senders struct {
	members  []member
	business *sender
	others   map[history.Person]*sender
}

func newSenders(members []member, own phone) senders {
	return senders{members, &sender{cmp.Or(own.Shown, "The business"), "business"}, map[history.Person]*sender{{}: {"Unknown sender", "colour0"}}}
}

func (s senders) of(m history.Message) *sender {
	if m.Direction == record.Outbound {
		return s.business
	}
	if s.others[m.From] == nil {
		// Colours go by a member's place in the group, so that no two have the same.
		at := slices.IndexFunc(s.members, func(known member) bool { return known.Number.Value == m.From.Phone })
		label := m.From.Name
		if label == "" {
			label = newMember(m.From).Label()
		}
		s.others[m.From] = &sender{label, "colour" + strconv.Itoa((at+1)%avatarColours)}
	}
	return s.others[m.From]
}

// nameSendersOnce leaves the sender only on the first of a run of messages.
func nameSendersOnce(entries []entry) {
	var last *sender
	for i, e := range entries {
		if e.Sender == last && e.Day == "" {
			entries[i].Sender = nil
		}
		last = e.Sender
	}
}

// keywordsOf are what a search finds people by, besides the title that they go under.
func keywordsOf(members []member) string {
	var words []string
	for _, m := range members {
		words = append(words, m.Name, m.Email, m.Number.keywords())
	}
	return strings.Join(words, " ")
}
