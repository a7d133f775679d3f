package rows

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/unicode/norm"
)

var (
	exponent   = regexp.MustCompile(`^[+-]?\d([.,]\d+[eE]\+?|[eE]\+)\d{1,2}$`)
	wholeFloat = regexp.MustCompile(`^(\+?\d+)[.,]00?$`)
	bareNumber = regexp.MustCompile(`^[+-]?[\d.,]*\d$`)
	longNumber = regexp.MustCompile(`\d([\s().-]{0,2}\d){6}`)
)

// hasLongNumber reports whether a text holds what could be a phone or ID number.
func hasLongNumber(text string) bool { return longNumber.MatchString(text) }

// isWholeNumber reports whether a cell is a phone or ID number and nothing else. A date has fewer digits.
func isWholeNumber(cell string) bool {
	const fewestDigits = 9
	return !strings.ContainsFunc(Unguard(cell), notInPhoneNumber) && len(phonenumbers.NormalizeDigitsOnly(cell)) >= fewestDigits
}

// Key returns a key of the user's own, unless it is a bare number.
func Key(cell string) (string, error) {
	if bareNumber.MatchString(cell) || exponent.MatchString(cell) {
		return "", errors.New("is a bare number, which another list will use again: say what it counts, as in invoice-1042")
	}
	return cell, nil
}

// Digits undoes what typing, pasting and spreadsheets do to a number that is
// really text: wide digits, invisible marks, a guarding ' or ="…", a closing ".0".
// It refuses one that was rounded to a form such as 1.41556E+10.
func Digits(cell string) (string, error) {
	cell = strings.Map(func(r rune) rune {
		switch {
		case r < unicode.MaxASCII:
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Pd, r), r == '\u2212':
			return '-'
		}
		return r
	}, norm.NFKC.String(cell))
	cell = strings.Trim(cell, `'="‘’ `)
	if strings.HasSuffix(cell, "0") {
		cell = wholeFloat.ReplaceAllString(cell, "$1")
	}
	if strings.ContainsAny(cell, "eE") && exponent.MatchString(cell) {
		return "", errors.New("was rounded by a spreadsheet into scientific notation (E+), so digits are lost: " +
			"format the column as text and fill it again from the source")
	}
	return cell, nil
}
