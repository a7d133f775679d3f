package rows

import (
	"errors"
	"fmt"
	"regexp"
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
	shortYear     = regexp.MustCompile(`^\d\d? \w+ \d\d$`)
	serialNumber  = regexp.MustCompile(`^\d{5}( 0+)?$`)

	clearDates = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2Jan2006"}
)

// BirthDate returns a date of birth as YYYY-MM-DD.
func BirthDate(cell string, order DateOrder) (string, error) {
	date, err := parseDate(cell, order)
	if err != nil {
		return "", err
	}
	if date.Year() < 1900 || date.After(time.Now()) {
		return "", errors.New("is before 1900 or in the future: check its year")
	}
	return date.Format(time.DateOnly), nil
}

func parseDate(cell string, order DateOrder) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, cell); err == nil {
		return date, nil
	}
	text := spareLetters.ReplaceAllString(midnight.ReplaceAllString(norm.NFKC.String(cell), ""), "$1$2")
	text = strings.TrimSpace(dateSeparator.ReplaceAllString(text, " "))
	for _, layout := range clearDates {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	dayFirst, dayErr := time.Parse("2 1 2006", text)
	monthFirst, monthErr := time.Parse("1 2 2006", text)
	isDayFirst, isMonthFirst := dayErr == nil && order != MonthFirst, monthErr == nil && order != DayFirst
	switch {
	case isDayFirst && isMonthFirst && !dayFirst.Equal(monthFirst):
		return time.Time{}, fmt.Errorf("%s is ambiguous (%s or %s): write it as YYYY-MM-DD, or pass --date-order dmy or mdy",
			cell, dayFirst.Format("2 January"), monthFirst.Format("2 January"))
	case isDayFirst:
		return dayFirst, nil
	case isMonthFirst:
		return monthFirst, nil
	case dayErr == nil || monthErr == nil:
		return time.Time{}, fmt.Errorf("%s does not fit --date-order %s: write it as YYYY-MM-DD", cell, order)
	case shortYear.MatchString(text):
		return time.Time{}, errors.New("has a two-digit year: write it as YYYY-MM-DD")
	case serialNumber.MatchString(text):
		return time.Time{}, errors.New("is a spreadsheet's count of days: format the column as a date and save the file again")
	}
	return time.Time{}, errors.New("is not a date: write it as YYYY-MM-DD")
}
