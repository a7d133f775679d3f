package html

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"odysync/record"
	"odysync/record/history"
)

const (
	conversationsPerPage = 250
	callsPerPage         = 200 // each may have a player, of which a browser allows a page only so many
)

// listed is a row in the list of conversations. The script gets the same rows.
type listed struct {
	Link    string `json:"link"`
	Title   string `json:"title"`
	Date    string `json:"date"`
	Preview string `json:"preview"`
	Avatar  avatar `json:"avatar"`

	time time.Time
}

type conversationList struct {
	Rows  []listed
	Pager pager
}

func (s *site) listConversation(c history.Conversation, row listed, members []member) {
	row.Date = s.clock.format(row.time, shortDate)
	if c.Deleted {
		row.Preview = joined(deletedMark, row.Preview)
	}
	s.conversations = append(s.conversations, row)
	if len(c.People) == 1 && c.People[0].ContactID != "" {
		id := c.People[0].ContactID
		if known, has := s.conversationOf[id]; !has || row.time.After(known.time) {
			s.conversationOf[id] = row
		}
	}
	var numbers []string
	for _, m := range members {
		numbers = append(numbers, m.Number.Shown)
	}
	s.search.addName(conversationNames, place{row.Link, row.Title}, "end", joined(numbers...), keywordsOf(members))
}

// addConversationList returns the list's first page.
func (s *site) addConversationList() (newest *conversationList) {
	slices.SortFunc(s.conversations, func(a, b listed) int { return cmp.Or(b.time.Compare(a.time), cmp.Compare(a.Link, b.Link)) })
	split(s.conversations, conversationsPerPage, numbered("conversations"), func(name string, rows []listed, p pager) {
		list := &conversationList{rows, p}
		newest = cmp.Or(newest, list)
		s.addPage(name, page{Template: "conversations", Title: "Conversations", Sidebar: list, Body: count(len(s.conversations), "conversation")})
	})
	s.addScript("search/conversations.js", func() any { return s.conversations })
	return newest
}

// callRow is a call in the list of calls.
type callRow struct {
	entry
	Who     string
	Members []member
	Avatar  avatar
	Link    string // to its place in a conversation, if it has one
}

// listPage is one page of the calls or of the contacts.
type listPage[T any] struct {
	Total      string
	Rows       []T
	Pager      pager
	Unanswered []string
}

func (s *site) addCallList() {
	split(s.History.Calls, callsPerPage, numbered("calls"), func(name string, calls []*history.Call, p pager) {
		entries, rows := make([]entry, len(calls)), make([]callRow, len(calls))
		for i, call := range calls {
			entries[i] = s.callEntry(call, "")
			entries[i].Anchor = "c" + strconv.Itoa(i+1)
		}
		s.clock.headDays(entries)
		for i, e := range entries {
			rows[i] = s.callRow(e)
			if rows[i].Link == "" { // no conversation has counted it, or lets a search find it
				s.totals.add(e, s.clock.zone)
				s.indexCall(name, rows[i])
			}
		}
		body := listPage[callRow]{joined(count(len(s.History.Calls), "call"), s.clock.zoneName+" time"), rows, p, s.unanswered(record.Calls)}
		s.addPage(name, page{Template: "calls", Title: "Calls", Body: body})
	})
}

func (s *site) callRow(e entry) callRow {
	row := callRow{entry: e, Avatar: s.avatarOf(e.call.People...), Link: s.callLinks[e.call]}
	var names []string
	for _, person := range e.call.People {
		m := newMember(person)
		row.Members, names = append(row.Members, m), append(names, m.Label())
	}
	row.Who = cmp.Or(strings.Join(names, ", "), "Unknown")
	return row
}

func (s *site) indexCall(name string, row callRow) {
	at := place{name, row.Who}
	s.search.addName(callNames, at, row.Anchor, joined(row.Details.Call.Title, s.clock.format(row.time, shortDate)), keywordsOf(row.Members))
	s.search.addText(at, row.Anchor, row.time.In(s.clock.zone), row.words())
}
