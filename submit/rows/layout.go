package rows

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Layout names the columns that a command reads. Others are ignored.
type Layout struct {
	Required []string
	Optional []string
	Aliases  map[string]string // another heading, and the column that it means
	Metadata bool              // whether metadata.* columns are read
}

// Fold reduces a name to its letters and digits in lower case, so that
// "ID Number", "id_number" and "idNumber" are one name.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// A column says where the cells under one heading go. Its name is empty if nowhere.
type column struct {
	name     string
	metadata bool
}

func (c column) String() string {
	if c.metadata {
		return "metadata." + c.name
	}
	return c.name
}

var metadataHeading = regexp.MustCompile(`(?i)^(metadata)\s*[._:\s]\s*(\S.*)$`)

func (l Layout) column(heading string) column {
	folded := Fold(heading)
	for _, name := range slices.Concat(l.Required, l.Optional) {
		if Fold(name) == folded {
			return column{name: name}
		}
	}
	for alias, name := range l.Aliases {
		if Fold(alias) == folded {
			return column{name: name}
		}
	}
	match := metadataHeading.FindStringSubmatch(strings.TrimSpace(heading))
	switch {
	case match == nil || !l.Metadata:
		return column{}
	case match[1] != "metadata": // the whole heading was put in another case
		return column{name: strings.ToLower(norm.NFC.String(match[2])), metadata: true}
	}
	return column{name: norm.NFC.String(match[2]), metadata: true}
}

// A header is a row of headings, matched against a Layout.
type header struct {
	layout  Layout
	columns []column
	ignored []string
	missing []string // the required columns that it lacks
}

func (l Layout) header(headings []string) header {
	h := header{layout: l}
	for i, heading := range headings {
		h.columns = append(h.columns, l.column(heading))
		isObject := i+1 < len(headings) && strings.HasPrefix(headings[i+1], heading+".")
		if h.columns[i].name == "" && !isObject && strings.ContainsFunc(heading, unicode.IsLetter) {
			h.ignored = append(h.ignored, strings.TrimSpace(heading))
		}
	}
	for _, name := range l.Required {
		if !slices.Contains(h.columns, column{name: name}) {
			h.missing = append(h.missing, name)
		}
	}
	return h
}

func (h header) complete() bool { return len(h.missing) == 0 }

// fitsBetter reports whether h is more likely than other to be the file's header.
func (h header) fitsBetter(other header) bool { return len(h.missing) < len(other.missing) }

// check reports why the header cannot be used.
func (h header) check() error {
	if len(h.missing) > 0 {
		return fmt.Errorf("no column is named %s: one of the first %d rows must be a header that names %s",
			strings.Join(h.missing, " or "), maxTitleRows, strings.Join(h.layout.Required, ", "))
	}
	seen := map[column]bool{}
	for _, c := range h.columns {
		folded := column{Fold(c.name), c.metadata}
		switch {
		case c.name != "" && seen[folded]:
			return fmt.Errorf("two columns are named %s: remove or rename one", c)
		case strings.ContainsRune(c.name, utf8.RuneError):
			return fmt.Errorf("the name of a metadata column %w", errNotUTF8)
		}
		seen[folded] = true
	}
	return nil
}

func (h header) row(number int, cells []string) Row {
	row := Row{Number: number, Ignored: h.ignored, Cells: make(map[string]string, len(h.layout.Required))}
	for i, c := range h.columns {
		if c.name == "" {
			continue
		}
		var text string
		var err error
		if i < len(cells) {
			text, err = clean(cells[i])
		}
		if err == nil && text == "" && !c.metadata && slices.Contains(h.layout.Required, c.name) {
			err = errors.New("is empty: fill it in or remove the row")
		}
		switch {
		case err != nil:
			return Row{Number: number, Err: fmt.Errorf("%s %w", c, err)}
		case !c.metadata:
			row.Cells[c.name] = text
		case text != "" && row.Metadata == nil:
			row.Metadata = map[string]string{c.name: text}
		case text != "":
			row.Metadata[c.name] = text
		}
	}
	return row
}

// notCalculated stands for a formula that was saved without its result.
const notCalculated = "#NOT CALCULATED"

var (
	errNotUTF8 = errors.New("is not UTF-8 text: the file was saved in a legacy code page such as Windows-1252; save the original as CSV UTF-8 or .xlsx")

	formulaErrors = []string{"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!", notCalculated}
)

// clean gives one spelling to text that looks the same, so that saving a file
// again does not edit its rows.
func clean(cell string) (string, error) {
	cell = strings.TrimFunc(cell, isPadding)
	if strings.Contains(cell, "\r") {
		cell = strings.ReplaceAll(strings.ReplaceAll(cell, "\r\n", "\n"), "\r", "\n")
	}
	for _, r := range cell {
		if r == utf8.RuneError {
			return "", errNotUTF8
		}
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return "", fmt.Errorf("holds the control character %U: remove it", r)
		}
	}
	if slices.Contains(formulaErrors, cell) {
		return "", fmt.Errorf("is the spreadsheet error %s: mend the formula, and save the file from a spreadsheet", cell)
	}
	return norm.NFC.String(cell), nil
}

func isPadding(r rune) bool {
	return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\u200b'
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimFunc(cell, isPadding) != "" })
}
