package html

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/nyaruka/phonenumbers"

	"odysync/record/history"
)

const (
	longDate  = "Monday, 2 January 2006"
	shortDate = "2 Jan 2006"
	noDate    = "Date unknown"
)

// clock writes times as the business would read them.
type clock struct {
	zone         *time.Location
	zoneName     string
	minute, hour string // layouts
}

func newClock(zone *time.Location, ownNumbers []string) clock {
	zone = cmp.Or(zone, time.Local)
	if len(ownNumbers) > 0 && strings.HasPrefix(ownNumbers[0], "+1") { // North America
		return clock{zone, zoneName(zone), "3:04 PM", "3 PM"}
	}
	return clock{zone, zoneName(zone), "15:04", "15:04"}
}

// zoneName gives the machine's zone, whose name Go does not know, by its winter and summer abbreviations.
func zoneName(zone *time.Location) string {
	if zone.String() != "Local" {
		return strings.ReplaceAll(zone.String(), "_", " ")
	}
	in := func(m time.Month) string { return time.Date(time.Now().Year(), m, 1, 0, 0, 0, 0, zone).Format("MST") }
	return strings.Join(slices.Compact([]string{in(time.January), in(time.July)}), "/")
}

// format gives nothing for a time that is not known.
func (c clock) format(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.In(c.zone).Format(layout)
}

func (c clock) timeOfDay(t time.Time) string { return c.format(t, c.minute) }

func (c clock) day(t time.Time) string { return cmp.Or(c.format(t, longDate), noDate) }

func number(n int) string { return humanize.Comma(int64(n)) }

func count(n int, noun string) string { return number(n) + " " + english.PluralWord(n, noun, "") }

func length(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	switch {
	case seconds <= 0:
		return ""
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
}

// joined puts a dot between the parts that are not empty.
func joined(parts ...string) (text string) {
	for _, part := range parts {
		if text != "" && part != "" {
			text += " · "
		}
		text += part
	}
	return text
}

// shortened is the start of a text, on one line.
func shortened(text string) string {
	const most = 80
	if letters := []rune(oneLine(text)); len(letters) > most {
		return string(letters[:most]) + "…"
	}
	return oneLine(text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// phone is a number as it is stored, as it is shown, and as it is dialled in its own country.
type phone struct{ Value, Shown, national string }

func newPhone(value string) phone {
	parsed, err := phonenumbers.Parse(value, "")
	if err != nil {
		return phone{Value: value, Shown: value}
	}
	return phone{value, phonenumbers.Format(parsed, phonenumbers.INTERNATIONAL), phonenumbers.Format(parsed, phonenumbers.NATIONAL)}
}

// keywords are the runs of digits in which a search finds the number.
func (p phone) keywords() string {
	return p.Value + " " + phonenumbers.NormalizeDigitsOnly(p.national)
}

// member is a person with their number made readable.
type member struct {
	history.Person
	Number phone
}

func newMember(p history.Person) member {
	number := newPhone(p.Phone)
	p.Phone = number.Shown
	return member{p, number}
}

// avatarColours is how many the style sheet has.
const avatarColours = 8

// avatar is a photo, or else initials, or else an outline.
type avatar struct {
	Photo    string `json:"photo,omitempty"`
	Initials string `json:"initials,omitempty"`
	Group    bool   `json:"group,omitzero"`
	Colour   int    `json:"colour"`
}

func colourOf(label string) int { return int(crc32.ChecksumIEEE([]byte(label)) % avatarColours) }

func (s *site) avatarOf(people ...history.Person) avatar {
	if len(people) != 1 {
		return avatar{Group: len(people) > 1, Colour: len(people) % avatarColours}
	}
	p := people[0]
	return avatar{Photo: s.photos[p.ContactID], Initials: initials(p.Name), Colour: colourOf(cmp.Or(p.Name, p.Phone))}
}

// From is the avatar for a page that root leads from.
func (a avatar) From(root string) avatar {
	if a.Photo != "" {
		a.Photo = root + a.Photo
	}
	return a
}

// initials are two letters in scripts that have capitals, and one in others, where two would join into a word.
func initials(name string) string {
	var letters []rune
	for word := range strings.FieldsSeq(name) {
		if first := []rune(word)[0]; unicode.IsLetter(first) {
			letters = append(letters, unicode.ToUpper(first))
		}
	}
	switch {
	case len(letters) == 0:
		return ""
	case len(letters) == 1 || !unicode.IsUpper(letters[0]):
		return string(letters[0])
	}
	return string(letters[0]) + string(letters[len(letters)-1])
}
