package rows

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"odysync/internal/suggest"
)

// A Layout names the columns that a command reads. Others are ignored.
type Layout struct {
	Columns  []Column
	Metadata bool // metadata.* columns are read too
	// AmountsAsShown reads a workbook's 1250.5 as its $1,250.50, for a person to read.
	AmountsAsShown bool
	// Headerless takes every cell of every row for the first column, which must be Many.
	Headerless bool
}

// A Column is one value that a command wants from each row.
type Column struct {
	Name     string
	Required bool
	Aliases  []string // headings that are as good as Name
	// Like knows the folded headings that plainly mean this column. They count
	// only if the file has none with its name.
	Like func(heading string) bool
	// Many reads every heading that fits, into Row.Many, and leaves the cells for the caller to judge.
	Many bool
	// Lists lets a cell of JSONL be a list, which is passed on as it is written.
	Lists bool
	// InContact lets our own export of contacts have the column several times, in Row.Many, or only in Row.Contact.
	InContact bool
	// OnlyShown marks a column that changes no request, so its headings count as ignored.
	OnlyShown bool

	metadata bool
	heading  string // from --column
	value    string // from --set
	omitted  bool   // by --column NAME=
}

func (c Column) String() string {
	if c.metadata {
		return "metadata." + c.Name
	}
	return c.Name
}

func (c Column) isNamed(folded string) bool {
	return Fold(c.String()) == folded || slices.ContainsFunc(c.Aliases, func(alias string) bool { return Fold(alias) == folded })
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

// Matching is a Column's Like for the headings that a pattern matches whole.
func Matching(pattern string) func(string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString
}

var metadataHeading = regexp.MustCompile(`(?i)^(metadata)\s*[._:\s]\s*(\S.*)$`)

// metadataColumn reads a heading such as metadata.plan.
func (l Layout) metadataColumn(heading string) (c Column, ok bool) {
	match := metadataHeading.FindStringSubmatch(strings.TrimSpace(heading))
	if match == nil || !l.Metadata {
		return c, false
	}
	name := norm.NFC.String(match[2])
	if match[1] != "metadata" { // the whole heading was put in another case
		name = strings.ToLower(name)
	}
	return Column{Name: name, metadata: true}, true
}

// With applies the values of --column, each NAME=HEADING, and of --set, each NAME=VALUE.
func (l Layout) With(headings, values []string) (Layout, error) {
	l.Columns = slices.Clone(l.Columns)
	given := map[string]bool{}
	for i, pair := range slices.Concat(headings, values) {
		flag, form := "--column", "NAME=HEADING"
		isValue := i >= len(headings)
		if isValue {
			flag, form = "--set", "NAME=VALUE"
		}
		name, text, paired := strings.Cut(pair, "=")
		if !paired {
			return l, fmt.Errorf("%s takes %s, with an = between them", flag, form)
		}
		if given[Fold(name)] {
			return l, fmt.Errorf("--column and --set name %s twice: keep one", name)
		}
		given[Fold(name)] = true
		if err := l.choose(name, strings.TrimSpace(text), isValue); err != nil {
			return l, fmt.Errorf("%s %s: %w", flag, name, err)
		}
	}
	return l, nil
}

func (l *Layout) choose(name, text string, isValue bool) error {
	isNamed := func(c Column) bool { return c.isNamed(Fold(name)) }
	if c, ok := l.metadataColumn(name); ok && !slices.ContainsFunc(l.Columns, isNamed) {
		l.Columns = append(l.Columns, c)
	}
	var names []string
	for i, c := range l.Columns {
		names = append(names, strings.Trim(c.String(), "{}"))
		switch {
		case !isNamed(c):
		case text == "" && c.Required:
			return fmt.Errorf("%s cannot be left out: say after the = where it comes from", c)
		case text == "":
			l.Columns[i].omitted = true
		case isValue:
			l.Columns[i].value = text
		default:
			l.Columns[i].heading = text
		}
	}
	if !slices.ContainsFunc(l.Columns, isNamed) {
		return fmt.Errorf("this command reads no such column: %s", suggest.Remedy(name, names))
	}
	return nil
}
