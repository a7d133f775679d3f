// Package vcard writes the contacts as vCard 3.0 (RFC 2426), which phones and address books import.
//
// The lines are written here, since go-vcard's encoder neither folds them nor escapes a semicolon.
package vcard

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"odysync/record"
	"odysync/record/history"
	"odysync/sink"
	"odysync/sink/folder"
)

// partSize is the most contacts that Google takes in one import.
const partSize = 3000

// Format is contacts.vcf as a destination.
var Format = folder.Format{Extension: ".vcf", Only: record.Contacts, Files: files}

func files(p *sink.Publication) ([]folder.File, error) {
	if !slices.Contains(p.Streams, record.Contacts) {
		return nil, sink.Refuse("a vCard file holds contacts, and this run has none to give: add contacts to --streams, and fetch them")
	}
	var once sync.Once
	var cards []string
	var err error
	part := func(from, to int) func(context.Context, io.Writer) error {
		return func(ctx context.Context, w io.Writer) error {
			if once.Do(func() { cards, err = allCards(ctx, p) }); err != nil {
				return err
			}
			_, err := io.WriteString(w, strings.Join(cards[from:to], ""))
			return err
		}
	}
	entry := p.Manifest.Streams[record.Contacts]
	all := []folder.File{{Name: "contacts.vcf", Packed: true, Write: part(0, entry.Records), Done: folder.Describes(entry)}}
	for from := 0; entry.Records > partSize && from < entry.Records; from += partSize {
		name := fmt.Sprintf("contacts-%03d.vcf", from/partSize+1)
		all = append(all, folder.File{Name: name, Packed: true, Write: part(from, min(from+partSize, entry.Records))})
	}
	return all, nil
}

// allCards leaves out deleted contacts whatever the settings, since an address book cannot mark them.
func allCards(ctx context.Context, p *sink.Publication) ([]string, error) {
	h, err := p.History(ctx)
	if err != nil {
		return nil, err
	}
	var cards []string
	err = h.EachContact(ctx, func(c history.Contact) error {
		if !c.Deleted {
			cards = append(cards, card(c))
		}
		return nil
	})
	if want := p.Manifest.Streams[record.Contacts].Records; err == nil && len(cards) != want {
		err = fmt.Errorf("read %d contacts, but the state counts %d: run `odysync doctor`", len(cards), want)
	}
	return cards, err
}

var (
	phoneTypes = map[string]string{"mobile": "CELL", "cell": "CELL", "home": "HOME", "work": "WORK", "business": "WORK", "office": "WORK", "fax": "FAX"}
	placeTypes = map[string]string{"home": "HOME", "personal": "HOME", "work": "WORK", "business": "WORK", "office": "WORK"}
)

func card(c history.Contact) string {
	var text strings.Builder
	add := func(name, kind, separator string, values ...string) {
		if kind != "" {
			name += ";TYPE=" + kind
		}
		escaped := make([]string, len(values))
		for i, value := range values {
			escaped[i] = escape(value)
		}
		if strings.Join(values, "") != "" {
			text.WriteString(fold(name + ":" + strings.Join(escaped, separator)))
		}
	}
	given := c.FirstName
	if c.FirstName+c.LastName == "" {
		given = c.Label() // some address books show N and never FN
	}
	add("UID", "", "", "ody-contact-"+c.ID)
	add("FN", "", "", c.Label())
	add("N", "", ";", c.LastName, given, "", "", "")
	add("ORG", "", "", c.Company)
	for _, phone := range c.Phones {
		add("TEL", phoneTypes[phone.Label], "", phone.Value)
	}
	for _, email := range c.Emails {
		add("EMAIL", strings.TrimSuffix("INTERNET,"+placeTypes[email.Label], ","), "", email.Value)
	}
	for _, a := range c.Addresses {
		add("ADR", placeTypes[a.Label], ";", "", "", a.Street, a.City, a.Region, a.PostalCode, a.Country)
	}
	add("CATEGORIES", "", ",", c.Tags...)
	add("NOTE", "", "", note(c))
	return "BEGIN:VCARD\r\nVERSION:3.0\r\n" + text.String() + "END:VCARD\r\n"
}

// note carries what a vCard has no property for, and the fields of a contact that was not understood.
func note(c history.Contact) string {
	lines := []string{c.Notes}
	if c.OptedOut {
		lines = append(lines, "Blocked or opted out of texts in Ody.")
	}
	if len(c.Phones)+len(c.Emails) == 0 {
		for _, value := range record.Flatten(c.JSON) {
			lines = append(lines, value.Path+": "+value.Text)
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

var escapes = strings.NewReplacer(`\`, `\\`, ",", `\,`, ";", `\;`, "\r\n", `\n`, "\n", `\n`, "\r", `\n`, "\u2028", `\n`, "\u2029", `\n`)

func escape(value string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, escapes.Replace(value))
}

// fold ends a line, and breaks it between characters so that no piece is over 75 bytes.
func fold(line string) string {
	const longest = 75
	var folded strings.Builder
	for room := longest; len(line) > room; room = longest - len(" ") {
		end := room
		for !utf8.RuneStart(line[end]) {
			end--
		}
		folded.WriteString(line[:end] + "\r\n ")
		line = line[end:]
	}
	return folded.String() + line + "\r\n"
}
