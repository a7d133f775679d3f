package rows

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// A DateOrder says how to read a date such as 03/04/1990. The zero value accepts
// only dates that have one reading.
type DateOrder string

// The orders that a user can name.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	midnight      = regexp.MustCompile(`(?i)[T ](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM) ?(Z|[+-]\d\d:?\d\d)?$`)
	spareLetters  = regexp.MustCompile(`(?i)(?:(\d)(?:st|nd|rd|th)|(sep)t)\b`)
	dateSeparator = regexp.MustCompile(`[\s,./\p{Pd}]+`)
	shortYear     = regexp.MustCompile(`^((?:\d\d?|\pL+) (?:\d\d?|\pL+) )(\d\d)$`)
	isoDate       = regexp.MustCompile(`^\d{4}-\d\d-\d\d`) // as a date cell is shown
	serialNumber  = regexp.MustCompile(`^\d{5}( 0+)?$`)

	clearDates = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2Jan2006"}
)

// oldestAge decides the century of a two-digit year, where only one gives a living person.
const oldestAge = 110

// ErrMixedDates is a fault of the whole column: its dates that have two readings may be either.
var ErrMixedDates = errors.New("the column mixes day-first and month-first dates")

// BirthDates reads a column of dates of birth, and watches that they keep to one order.
type BirthDates struct {
	Order DateOrder // the user's choice, if any

	proofs     map[DateOrder]string // what shows that the column has each order
	swappable  int                  // a row whose date cell would also be a date with day and month swapped
	leftAsText int                  // a row whose date the spreadsheet did not take for one
}

// Read returns a row's date as YYYY-MM-DD.
func (b *BirthDates) Read(row Row, column string) (string, error) {
	cell := row.Cells[column]
	order := b.Order
	b.prove(order, "--date-order")
	if stated := orderIn(row.Header.Heading(column)); stated != "" {
		order = stated
		b.prove(order, "its heading")
	}
	readings, err := readDate(cell)
	if err != nil {
		return "", err
	}
	date, isClear := readings[""]
	switch {
	case isClear && row.Header.InWorkbook && isoDate.MatchString(cell) && date.Day() <= 12 && date.Day() != int(date.Month()):
		b.swappable = row.Number
	case !isClear && len(readings) == 1:
		for order, date = range readings {
			b.prove(order, fmt.Sprint("row ", row.Number))
		}
		b.leftAsText = row.Number
	case !isClear && order == "":
		return "", fmt.Errorf("%s is ambiguous (%s or %s): write it as YYYY-MM-DD, or pass --date-order dmy or mdy",
			cell, readings[DayFirst].Format("2 January"), readings[MonthFirst].Format("2 January"))
	case !isClear:
		date = readings[order]
	}
	switch {
	case len(b.proofs) > 1:
		return "", fmt.Errorf("%w (day first by %s, month first by %s): write them all as YYYY-MM-DD", ErrMixedDates, b.proofs[DayFirst], b.proofs[MonthFirst])
	case b.swappable > 0 && b.leftAsText > 0:
		return "", fmt.Errorf("%w: a spreadsheet took row %d's for a date, perhaps with day and month swapped, and left row %d's as text: "+
			"use the file as it was exported, or fill the column again as YYYY-MM-DD", ErrMixedDates, b.swappable, b.leftAsText)
	case date.Year() < 1900 || date.After(time.Now()):
		return "", errors.New("is before 1900 or in the future: check its year")
	}
	return date.Format(time.DateOnly), nil
}

func (b *BirthDates) prove(order DateOrder, proof string) {
	if b.proofs == nil {
		b.proofs = map[DateOrder]string{}
	}
	if order != "" && b.proofs[order] == "" {
		b.proofs[order] = proof
	}
}

// orderIn reads a heading such as "Date of Birth (DD/MM/YYYY)".
func orderIn(heading string) DateOrder {
	switch folded := Fold(heading); {
	case strings.Contains(folded, "ddmmyy"):
		return DayFirst
	case strings.Contains(folded, "mmddyy"):
		return MonthFirst
	}
	return ""
}

// readDate returns what a cell could mean: by order, or under "" if the order makes no difference.
func readDate(cell string) (map[DateOrder]time.Time, error) {
	text := spareLetters.ReplaceAllString(midnight.ReplaceAllString(norm.NFKC.String(Unguard(cell)), ""), "$1$2")
	text = strings.TrimSpace(dateSeparator.ReplaceAllString(text, " "))
	if parts := shortYear.FindStringSubmatch(text); parts != nil {
		year, _ := strconv.Atoi(parts[2])
		now := time.Now().Year()
		age := (now - year) % 100
		if age+100 <= oldestAge {
			return nil, errors.New("has a two-digit year that could be in either century: write it as YYYY-MM-DD")
		}
		text = fmt.Sprint(parts[1], now-age)
	}
	for _, layout := range clearDates {
		if date, err := time.Parse(layout, text); err == nil {
			return map[DateOrder]time.Time{"": date}, nil
		}
	}
	readings := map[DateOrder]time.Time{}
	for order, layout := range map[DateOrder]string{DayFirst: "2 1 2006", MonthFirst: "1 2 2006"} {
		if date, err := time.Parse(layout, text); err == nil {
			readings[order] = date
		}
	}
	switch {
	case len(readings) == 2 && readings[DayFirst].Equal(readings[MonthFirst]):
		return map[DateOrder]time.Time{"": readings[DayFirst]}, nil
	case len(readings) > 0:
		return readings, nil
	case serialNumber.MatchString(text):
		return nil, errors.New("is a spreadsheet's count of days: format the column as a date and save the file again")
	}
	return nil, errors.New("is not a date: write it as YYYY-MM-DD")
}
