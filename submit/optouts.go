package submit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/nyaruka/phonenumbers"

	"odysync/record/erasure"
	"odysync/submit/rows"
)

// optOuts are the numbers that must get no text, whatever the list says of them.
type optOuts struct {
	region string
	// reasons is by number: in E.164 form or, for one written without a +, also by its
	// digits. Those match in any country, since leaving out too many is the lesser harm.
	reasons map[string]string
	// erased people count too, since their opt-outs went with them and a later STOP would not be stored.
	erased erasure.List

	contacts, threads int // that the state holds
	asOf              time.Time
}

var extension = regexp.MustCompile(`(?i)\s*(x|ext\.?|#)\s*\d{1,6}$`)

// add reports why a number cannot be matched with any recipient. The first reason for a number stands.
func (o *optOuts) add(spelling string, country rows.Cell, reason string) error {
	const shortestWhole = 9 // digits, in most countries
	spelling = extension.ReplaceAllString(spelling, "")
	text, err := rows.Digits(spelling)
	if err != nil {
		return err
	}
	keep := func(number string) { o.reasons[number] = cmp.Or(o.reasons[number], reason) }
	number, err := rows.PhoneIn(text, o.region, country)
	if err == nil {
		keep(number)
	}
	digits := strings.TrimLeft(phonenumbers.NormalizeDigitsOnly(text), "0")
	if strings.Contains(text, "+") || len(digits) < shortestWhole || strings.ContainsFunc(text, unicode.IsLetter) {
		return err
	}
	keep(digits)
	if _, abroadErr := rows.Phone("+"+digits, ""); o.region == "" && len(digits) <= longestNational || abroadErr == nil {
		return nil
	}
	return err
}

// longestNational is the most digits that a mobile number has after its country's code.
const longestNational = 11

func (o *optOuts) reasonFor(number string) string {
	const longestCountryCode = 3
	reason := o.reasons[number]
	for skipped := 0; skipped <= longestCountryCode; skipped++ {
		reason = cmp.Or(reason, o.reasons[number[1+skipped:]])
	}
	if reason == "" && o.erased.HasNumber(number) {
		return "erased with forget"
	}
	return reason
}

var betweenNumbers = regexp.MustCompile(`\s*([;,|\t\n]|:::| / )\s*`)

// addFile takes every number in a file, which needs no header. One that cannot be
// read is an error, since it could be anybody's.
func (o *optOuts) addFile(path string) error {
	numbers := toColumn
	numbers.Many = true
	err := o.addRows(path, rows.Layout{Columns: []rows.Column{numbers, countryCodeColumn, countryColumn}})
	if errors.Is(err, rows.ErrNoHeader) {
		numbers.Required = false
		err = o.addRows(path, rows.Layout{Columns: []rows.Column{numbers}, Headerless: true})
	}
	return err
}

// phoneLike is a cell that can only be meant as a number, in a file with no header to say so.
var phoneLike = regexp.MustCompile(`^\PL*\d{3}\PL*\d{4}\PL*$|\dE\+?\d+$|\+\d[\d ().-]{8}|\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}`)

func (o *optOuts) addRows(path string, layout rows.Layout) error {
	var count, found int
	err := rows.Read(path, layout, func(row rows.Row) error {
		if row.Err != nil && !errors.Is(row.Err, rows.ErrHidden) {
			return fmt.Errorf("row %d %w", row.Number, row.Err)
		}
		count++
		added, err := o.addRow(row, layout.Headerless && found == 0)
		found += added
		// With no header, a row's other cells may be ids or dates.
		if err != nil && (!layout.Headerless || added == 0) {
			return fmt.Errorf("row %d %w", row.Number, err)
		}
		return nil
	})
	isOnlyAHeading := count == 0 || count == 1 && layout.Headerless
	if err == nil && found == 0 && !isOnlyAHeading {
		return errors.New("it holds no phone number: put them in a column headed phone")
	}
	return err
}

func (o *optOuts) addRow(row rows.Row, mayBeTitle bool) (added int, err error) {
	for _, list := range numbersIn(row, nil) {
		for _, spelling := range betweenNumbers.Split(list.Value, -1) {
			fault := o.add(spelling, countryOf(row), "listed in --exclude")
			switch {
			case fault == nil:
				added++
			case mayBeTitle && !phoneLike.MatchString(spelling):
			case strings.ContainsFunc(spelling, unicode.IsDigit), strings.HasPrefix(spelling, "#"):
				err = fault
			}
		}
	}
	return added, err
}
