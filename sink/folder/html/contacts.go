package html

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"odysync/record"
	"odysync/record/history"
)

const contactsPerPage = 500

// contactRow is a contact on a page.
type contactRow struct {
	Anchor, Name, Company string
	Avatar                avatar
	Numbers               []labelledPhone
	Emails                []record.Labelled
	Notes                 []string // addresses, tags and notes
	Details               *details
	Link                  string // to their conversation, if they have one
}

type labelledPhone struct {
	Label  string
	Number phone
}

// contactsPage has an index, so that a name in a long list is quick to reach.
type contactsPage struct {
	listPage[contactRow]
	Index []indexLink
}

type indexLink struct{ Label, Link string }

// readContacts lists the contacts by name, and notes their photos. Only those that were not understood keep their JSON.
func (s *site) readContacts() (contacts []history.Contact, err error) {
	err = s.History.EachContact(s.ctx, func(c history.Contact) error {
		json := c.JSON
		c.ID, c.JSON = strings.Clone(c.ID), nil
		if c.Name+c.Company == "" || len(c.Phones) == 0 {
			c.JSON = slices.Clone(json)
		}
		for _, file := range s.attachments(c.Files, "") {
			if file.Kind == "picture" {
				s.photos[c.ID] = cmp.Or(s.photos[c.ID], file.Link)
			}
		}
		contacts = append(contacts, c)
		return nil
	})
	history.SortContacts(contacts)
	return contacts, err
}

func (s *site) addContactList(contacts []history.Contact) {
	s.totals.Contacts = len(contacts)
	index := indexOf(contacts)
	split(contacts, contactsPerPage, numbered("contacts"), func(name string, onPage []history.Contact, p pager) {
		rows := make([]contactRow, len(onPage))
		for i, c := range onPage {
			rows[i] = s.contactRow(c, contactAnchor(i))
			s.indexContact(name, rows[i])
		}
		body := contactsPage{listPage[contactRow]{count(len(contacts), "contact"), rows, p, s.unanswered(record.Contacts)}, index}
		s.addPage(name, page{Template: "contacts", Title: "Contacts", Body: body})
	})
}

func contactAnchor(onPage int) string { return "p" + strconv.Itoa(onPage+1) }

func (s *site) contactRow(c history.Contact, anchor string) contactRow {
	row := contactRow{
		Anchor: anchor, Name: c.Label(), Emails: c.Emails, Details: s.contactDetails(c), Link: s.conversationOf[c.ID].Link,
		Avatar: s.avatarOf(history.Person{Name: cmp.Or(c.Name, c.Company), ContactID: c.ID}),
	}
	if c.Name != "" {
		row.Company = c.Company
	}
	for _, number := range c.Phones {
		row.Numbers = append(row.Numbers, labelledPhone{number.Label, newPhone(number.Value)})
	}
	for _, a := range c.Addresses {
		parts := slices.DeleteFunc([]string{a.Street, a.City, a.Region, a.PostalCode, a.Country}, func(part string) bool { return part == "" })
		row.Notes = append(row.Notes, strings.Join(parts, ", "))
	}
	if notes := joined(strings.Join(c.Tags, ", "), c.Notes); notes != "" {
		row.Notes = append(row.Notes, notes)
	}
	return row
}

func (s *site) contactDetails(c history.Contact) *details {
	d := details{Files: s.attachments(c.Files, "")}
	d.Files = slices.DeleteFunc(d.Files, func(a attachment) bool { return a.Link != "" && a.Link == s.photos[c.ID] })
	s.totals.addMissing(d.Files)
	if c.Deleted {
		d.Marks = append(d.Marks, deletedMark)
	}
	if c.OptedOut {
		d.Marks = append(d.Marks, "Blocked or opted out")
	}
	if c.JSON != nil {
		d.Fields = record.Flatten(c.JSON)
	}
	return d.orNil()
}

// indexOf links to the first contact under each Latin letter, and to the first in another script.
func indexOf(contacts []history.Contact) (index []indexLink) {
	seen := map[string]bool{}
	for i, c := range contacts {
		label := "…"
		switch folded := fold(c.Label()); {
		case folded < "a":
			continue
		case folded[0] <= 'z':
			label = strings.ToUpper(folded[:1])
		case len(index) == 0: // symbols come before the letters
			continue
		}
		if !seen[label] {
			seen[label] = true
			index = append(index, indexLink{label, numbered("contacts")(i/contactsPerPage+1, 0) + "#" + contactAnchor(i%contactsPerPage)})
		}
	}
	return index
}

func (s *site) indexContact(name string, row contactRow) {
	shown, keywords := []string{row.Company}, slices.Clone(row.Notes)
	for _, n := range row.Numbers {
		shown, keywords = append(shown, n.Number.Shown), append(keywords, n.Number.keywords())
	}
	for _, email := range row.Emails {
		keywords = append(keywords, email.Value)
	}
	if row.Details != nil {
		keywords = append(keywords, wordsOf(row.Details.Fields))
	}
	s.search.addName(contactNames, place{name, row.Name}, row.Anchor, joined(shown...), strings.Join(keywords, " "))
}
