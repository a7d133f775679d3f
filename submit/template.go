package submit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"odysync/submit/rows"
)

var (
	templateField = regexp.MustCompile(`\{\{\s*([^{}]*?)\s*\}\}`)
	// mergeField is a place for a value, as mail-merge tools and programming languages write one.
	mergeField = regexp.MustCompile(`\{\{[^{}]*\}?\}?|\}\}|\$?\{[!%]?\s*[\pL_][\pL\d_. ]*%?\}|\{\d?\}|\*\|[^|]+\|\*|%%[\w .]+%%|<<[\pL\d_. ]+>>|\[\[[\pL\d_. ]+\]\]|` +
		`(?i:[\[<«%]` + fieldName + `[\]>»%]|\$` + `(first|last|full)?_?name\b)`)
)

// fieldName is all that passes for a field between marks that ordinary text has too.
const fieldName = `((contact|customer|client|recipient)[ ._]?)?(first|last|full|given|company|sur|f|l)?[ _-]?name`

func findMergeField(text string) string {
	if !strings.ContainsAny(text, "{}|%<[«$") {
		return ""
	}
	return mergeField.FindString(text)
}

var emptyGreeting = regexp.MustCompile(`^(Hi|Hello|Hey|Dear) (undefined|null|NULL|None|NaN|nan)\b`)

// checkBody reports why a text is not one that anybody meant to send.
func checkBody(text string) error {
	if field := findMergeField(text); field != "" {
		return fmt.Errorf("holds the merge field %.40q, which would be sent as typed: give the text as --template, as in --template 'Hi {{First Name}}'", field)
	}
	if greeting := emptyGreeting.FindString(text); greeting != "" {
		return fmt.Errorf("starts with %q, as a name was missing when it was filled in: correct it", greeting)
	}
	if text == "0" {
		return errors.New("is only 0, as a formula with nothing to show is: fill it in")
	}
	return rows.CheckText(text)
}

// A template is a text with fields, such as {{First Name}}, that each row's columns fill.
type template struct {
	between []string // the text before, between and after the fields
	fields  []string // the names of their columns, braces and all
}

func parseTemplate(text string) (t template, err error) {
	text = norm.NFC.String(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
	t.between = templateField.Split(text, -1)
	for _, match := range templateField.FindAllStringSubmatch(text, -1) {
		if rows.Fold(match[1]) == "" {
			return t, errors.New("has a field with no name: put a column's heading between the braces")
		}
		t.fields = append(t.fields, "{{"+match[1]+"}}")
	}
	fixed := strings.Join(t.between, "…")
	switch field := findMergeField(fixed); {
	case text == "":
		return t, errors.New("is blank: give the text to send")
	case !utf8.ValidString(text):
		return t, errors.New("is not UTF-8 text: check the terminal's encoding")
	case field != "":
		return t, fmt.Errorf("holds %.40q, which would be sent as typed: write each field in double braces, as in {{First Name}}", field)
	}
	return t, rows.CheckText(fixed)
}

func (t template) columns() (columns []rows.Column) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(t.fields))) {
		columns = append(columns, rows.Column{Name: name, Required: true})
	}
	return columns
}

// fill returns the whole text, also beside an error. What a value holds is never filled in turn.
func (t template) fill(row rows.Row) (text string, err error) {
	for i, name := range t.fields {
		value := row.Cells[name]
		if guarded.MatchString(value) {
			value = rows.Unguard(value)
		}
		text += t.between[i] + value
		if field := findMergeField(value); field != "" {
			err = fmt.Errorf("%s holds the merge field %.40q: put that into --template itself", name, field)
		}
		err = cmp.Or(err, inColumn(name, rows.CheckText(value)))
	}
	return text + t.between[len(t.fields)], err
}

// guarded is a value that an export has shielded from spreadsheets, unlike a name such as 't Hart.
var guarded = regexp.MustCompile(`^('[\d+=@-]|=".+"$)`)
