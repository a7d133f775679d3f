package xlsx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"odysync/record"
	"odysync/record/history"
)

const contactsSheet = "Contacts"

// mostRepeats bounds the columns for a record's numbers, addresses or files. The last takes all the rest.
const mostRepeats = 10

// repeated numbers a group of columns after the first: Phone, Phone 2.
func repeated(times int, group ...column) (columns []column) {
	for n := 1; n <= times; n++ {
		for _, c := range group {
			if n > 1 {
				c.heading = fmt.Sprint(c.heading, " ", n)
			}
			columns = append(columns, c)
		}
	}
	return columns
}

// spread fills the columns of repeated with the rows of texts, one row to a group.
func spread(times, width int, rows [][]string) []any {
	cells := slices.Repeat([]any{""}, times*width)
	for n, row := range rows {
		for i, text := range row {
			at := min(n, times-1)*width + i
			if n >= times {
				text = fmt.Sprint(cells[at], "\n", text)
			}
			cells[at] = text
		}
	}
	return cells
}

func (w *workbook) addContacts(ctx context.Context, h *history.History) error {
	var contacts []history.Contact
	phones, emails, addresses, files := 1, 1, 1, 0
	err := h.EachContact(ctx, func(c history.Contact) error {
		if c.Name == "" || len(c.Phones) == 0 {
			c.JSON = slices.Clone(c.JSON)
		} else {
			c.JSON = nil // enough was understood
		}
		phones, emails, addresses, files = max(phones, len(c.Phones)), max(emails, len(c.Emails)), max(addresses, len(c.Addresses)), max(files, len(c.Files))
		contacts = append(contacts, c)
		return nil
	})
	if err != nil {
		return err
	}
	history.SortContacts(contacts)
	phones, emails, addresses, files = min(phones, mostRepeats), min(emails, mostRepeats), min(addresses, mostRepeats), min(files, mostRepeats)
	s, err := w.newSheet(contactsSheet, slices.Concat(
		[]column{{"Name", 26}, {"First name", 14}, {"Last name", 16}, {"Company", 22}},
		repeated(phones, column{"Phone", 17}, column{"Phone type", 13}),
		repeated(emails, column{"E-mail", 30}),
		repeated(addresses, column{"Street", 24}, column{"City", 14}, column{"State", 9}, column{"Postal code", 14}, column{"Country", 11}),
		[]column{{"Tags", 18}, {"Opted out", 12}, {"Notes", 40}}, repeated(files, fileColumn),
		[]column{remarkColumn, {"Contact ID", 38}}))
	if err != nil {
		return err
	}
	for _, c := range contacts {
		var phoneRows, emailRows, addressRows [][]string
		for _, phone := range c.Phones {
			phoneRows = append(phoneRows, []string{phone.Value, phone.Label})
		}
		for _, email := range c.Emails {
			emailRows = append(emailRows, []string{email.Value})
		}
		for _, a := range c.Addresses {
			addressRows = append(addressRows, []string{a.Street, a.City, a.Region, a.PostalCode, a.Country})
		}
		optedOut := ""
		if c.OptedOut {
			optedOut = "Yes"
		}
		err := s.add(slices.Concat(
			[]any{c.Label(), c.FirstName, c.LastName, c.Company},
			spread(phones, 2, phoneRows), spread(emails, 1, emailRows), spread(addresses, 5, addressRows),
			[]any{strings.Join(c.Tags, ", "), optedOut, c.Notes}, w.fileCells(files, c.Files),
			[]any{remark(c.Stored, c.JSON != nil), c.ID})...)
		if err != nil {
			return err
		}
	}
	return s.end()
}

var (
	fileColumn   = column{"File", 16}
	remarkColumn = column{"Remark", 24}
)

func fileColumns(h *history.History, streams ...string) int {
	return min(max(h.MostFiles(streams...), 1), mostRepeats)
}

func (w *workbook) addMessages(ctx context.Context, h *history.History) error {
	files := fileColumns(h, record.Threads, record.Messages)
	s, err := w.newSheet("Messages", slices.Concat(
		[]column{{"Date", 20}, {"Conversation", 26}, {"Direction", 11}, {"Name", 24}, {"Number", 17}, {"Text", 70}},
		repeated(files, fileColumn),
		[]column{{"Status", 12}, {"Business number", 18}, remarkColumn, {"Message ID", 38}, {"Conversation ID", 38}}))
	if err != nil {
		return err
	}
	err = h.EachThread(ctx, func(c history.Conversation, messages []history.Message) error {
		title := c.Label()
		if c.Unreadable != nil {
			messages = append(messages, history.Message{Stored: history.Stored{Record: record.Record{JSON: c.Unreadable}}, Unreadable: true})
		}
		for _, m := range messages {
			others := c.People
			if m.Direction != record.Outbound && m.From != (history.Person{}) {
				others = []history.Person{m.From}
			}
			names, numbers := namesAndNumbers(others)
			note := remark(m.Stored, m.Unreadable || m.Time.IsZero())
			if m.Unlisted {
				note = strings.TrimSpace("No longer shown by Ody. " + note)
			}
			text := m.Text
			if m.Transcript != "" {
				text = strings.TrimSpace(text + "\n" + m.Transcript)
			}
			err := s.add(slices.Concat(
				[]any{m.Time, title, messageDirections[m.Direction], names, numbers, text},
				w.fileCells(files, m.Files), []any{m.Status, c.OwnNumber, note, m.ID, c.ID})...)
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.end()
}

var (
	messageDirections = map[record.Direction]string{record.Inbound: "Received", record.Outbound: "Sent"}
	callDirections    = map[record.Direction]string{record.Inbound: "Incoming", record.Outbound: "Outgoing"}
)

func (w *workbook) addCalls(_ context.Context, h *history.History) error {
	files := fileColumns(h, record.Calls)
	s, err := w.newSheet("Calls", slices.Concat(
		[]column{{"Date", 20}, {"Direction", 11}, {"Name", 24}, {"Number", 17}, {"Length", 10}, {"Status", 12}, {"Summary", 44}, {"Transcript", 44}},
		repeated(files, fileColumn), []column{{"Business number", 18}, remarkColumn, {"Call ID", 38}}))
	if err != nil {
		return err
	}
	for _, call := range h.Calls {
		names, numbers := namesAndNumbers(call.People)
		var length any
		if call.Duration > 0 {
			length = call.Duration
		}
		err := s.add(slices.Concat(
			[]any{call.Time, callDirections[call.Direction], names, numbers, length, call.Status, call.Summary, call.Transcript},
			w.fileCells(files, call.Files), []any{call.OwnNumber, remark(call.Stored, call.Time.IsZero() || len(call.People) == 0), call.ID})...)
		if err != nil {
			return err
		}
	}
	return s.end()
}

func namesAndNumbers(people []history.Person) (names, numbers string) {
	if len(people) == 1 {
		return people[0].Name, people[0].Phone
	}
	var allNames, allNumbers []string
	for _, person := range people {
		allNames, allNumbers = append(allNames, person.Label()), append(allNumbers, cmp.Or(person.Phone, "unknown"))
	}
	return strings.Join(allNames, ", "), strings.Join(allNumbers, ", ")
}

// remark tells what the other columns cannot: that a record is deleted, and the fields of one that was not understood.
func remark(stored history.Stored, showFields bool) string {
	var parts []string
	if stored.Deleted {
		parts = append(parts, "Deleted in Ody.")
	}
	if showFields {
		for _, value := range record.Flatten(stored.JSON) {
			parts = append(parts, value.Path+": "+value.Text+";")
		}
	}
	return strings.TrimSuffix(strings.Join(parts, " "), ";")
}

// fileCells gives each file a cell. If there are too few, the last lists the rest by their paths.
func (w *workbook) fileCells(columns int, files []history.File) []any {
	cells := make([]any, columns)
	for i, file := range files {
		text := file.Path
		if text == "" {
			text = file.Kind() + ", not saved: " + cmp.Or(file.Problem, "it was left out")
		}
		switch at := min(i, columns-1); {
		case file.Path != "" && (at < columns-1 || len(files) == columns):
			cells[at] = link{file.Kind(), w.toTop + file.Path}
		case cells[at] == nil:
			cells[at] = text
		default:
			cells[at] = fmt.Sprint(cells[at], "\n", text)
		}
	}
	return cells
}
