package rows

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"odysync/internal/suggest"
)

// A Header is a row of headings, matched against a Layout.
type Header struct {
	Ignored    []string // the headings of columns that are not read
	InWorkbook bool
	OfContacts bool // the file is our own export of contacts

	layout   Layout
	headings []string
	sources  []source
	missing  []Column // wanted, and not there
	unclear  error    // of the first column that several headings could be
	named    int      // how many headings are not blank
}

// A source says which cell of each row a column reads.
type source struct {
	Column
	cell    int  // -1 if the column has one value for every row
	renamed bool // its heading is none of the column's names
}

// Heading is the heading from which a column is read, if there is one.
func (h *Header) Heading(name string) string {
	for _, s := range h.sources {
		if s.Name == name && !s.metadata && s.cell >= 0 {
			return h.headings[s.cell]
		}
	}
	return ""
}

// Renamed lists, as NAME=HEADING, the columns that are read from a heading with another name.
func (h *Header) Renamed() (pairs []string) {
	for _, s := range h.sources {
		if s.renamed && !s.OnlyShown {
			pairs = append(pairs, s.String()+"="+h.headings[s.cell])
		}
	}
	return pairs
}

// Recognised reports whether a column was found by a heading that is only Like it.
func (h *Header) Recognised(name string) bool {
	return slices.ContainsFunc(h.sources, func(s source) bool { return s.Name == name && s.renamed && s.heading == "" })
}

func (l Layout) header(cells []string) *Header {
	h := &Header{layout: l}
	if slices.ContainsFunc(cells, isWholeNumber) { // a row of data, though another of its cells may say "Mobile"
		cells = nil
	}
	var folded []string
	for _, cell := range cells {
		h.headings, folded = append(h.headings, strings.TrimFunc(cell, isPadding)), append(folded, Fold(cell))
		if !blank([]string{cell}) {
			h.named++
		}
	}
	h.OfContacts = isContacts(h.headings)
	for _, c := range l.Columns {
		h.locate(c, folded)
	}
	for cell, heading := range h.headings {
		isRead := slices.ContainsFunc(h.sources, func(s source) bool { return s.cell == cell && !s.OnlyShown })
		isDeclared := slices.ContainsFunc(l.Columns, func(c Column) bool { return c.isNamed(folded[cell]) })
		if c, ok := l.metadataColumn(heading); ok && !isDeclared {
			h.addMetadata(c, cell)
		} else if !isRead && strings.ContainsFunc(heading, unicode.IsLetter) {
			h.Ignored = append(h.Ignored, heading)
		}
	}
	return h
}

// locate finds a column's cells: by the user's choice, else by its name, else by headings like it.
func (h *Header) locate(c Column, folded []string) {
	where := func(fits func(folded string) bool) (cells []int) {
		for cell, heading := range folded {
			if heading != "" && fits(heading) {
				cells = append(cells, cell)
			}
		}
		return cells
	}
	cells := where(c.isNamed)
	switch exact := slices.Index(h.headings, c.heading); {
	case c.omitted:
		return
	case c.value != "":
		cells = []int{-1}
	case c.heading != "" && exact >= 0 && !slices.Contains(h.headings[exact+1:], c.heading):
		cells = []int{exact}
	case c.heading != "":
		cells = where(func(heading string) bool { return heading == Fold(c.heading) })
	case c.Like != nil && (c.Many || len(cells) == 0):
		cells = where(func(heading string) bool { return c.isNamed(heading) || c.Like(heading) })
	}
	if c.InContact && h.OfContacts && c.heading == "" && len(cells) != 1 {
		c.Required, c.Many = false, true
	}
	if len(cells) == 0 && (c.Required || c.heading != "") {
		h.missing = append(h.missing, c)
	}
	if len(cells) > 1 && !c.Many && h.unclear == nil {
		h.unclear = h.whichOf(c, cells)
	}
	for _, cell := range cells {
		h.sources = append(h.sources, source{c, cell, cell >= 0 && !c.isNamed(folded[cell])})
	}
}

func (h *Header) whichOf(c Column, cells []int) error {
	if Fold(h.headings[cells[0]]) == Fold(h.headings[cells[1]]) {
		return fmt.Errorf("two columns are named %s: remove or rename one", c)
	}
	var flags []string
	for _, cell := range cells {
		flags = append(flags, fmt.Sprintf("--column %q", c.String()+"="+h.headings[cell]))
	}
	return fmt.Errorf("%d columns could be %q: choose one with %s", len(cells), c, strings.Join(flags, " or "))
}

func (h *Header) addMetadata(c Column, cell int) {
	switch {
	case slices.ContainsFunc(h.sources, func(s source) bool { return s.metadata && Fold(s.Name) == Fold(c.Name) }):
		h.unclear = fmt.Errorf("two columns are named %s: remove or rename one", c)
	case strings.ContainsRune(c.Name, utf8.RuneError):
		h.unclear = fmt.Errorf("the name of a metadata column %w", errNotUTF8)
	}
	h.sources = append(h.sources, source{Column: c, cell: cell})
}

func (h *Header) complete() bool { return len(h.missing) == 0 }

// fitsBetter reports whether h is more likely than an earlier row to be the file's
// header. A lone cell, such as "Phone numbers", may be only a title.
func (h *Header) fitsBetter(earlier *Header) bool {
	if len(h.missing) != len(earlier.missing) {
		return len(h.missing) < len(earlier.missing)
	}
	return h.named > earlier.named && earlier.named < 2
}

// ErrNoHeader means that no row names all the columns that are needed.
var ErrNoHeader = errors.New("no column is named")

// check reports why the header cannot be used.
func (h *Header) check() error {
	if h.complete() {
		return h.unclear
	}
	// A row that only looks like a header may hold ID numbers.
	known := slices.DeleteFunc(slices.Clone(h.headings), func(heading string) bool { return heading == "" })
	if len(h.sources) == 0 && slices.ContainsFunc(known, hasLongNumber) {
		known = nil
	}
	known = slices.DeleteFunc(known, hasLongNumber)
	var names, remedies []string
	for _, c := range h.missing {
		name := strings.Trim(c.String(), "{}")
		switch {
		case c.heading != "":
			names, remedies = append(names, fmt.Sprintf("%q", c.heading)), append(remedies, "correct --column "+name+nearest(c.heading, known))
		case name != c.String():
			names, remedies = append(names, fmt.Sprintf("%q", name)), append(remedies, "correct "+c.String()+" in --template"+nearest(name, known))
		default:
			names, remedies = append(names, name), append(remedies, fmt.Sprintf("pass --column %s=HEADING or --set %[1]s=VALUE", name))
		}
	}
	found := fmt.Sprintf("None of the first %d rows is a header", maxTitleRows)
	if len(known) > 0 {
		found = fmt.Sprintf("The headings are: %.400s", strings.Join(known, ", "))
	}
	err := fmt.Errorf("%w %s: %s. %s", ErrNoHeader, strings.Join(names, " or "), strings.Join(remedies, "; "), found)
	if h.unclear != nil {
		return fmt.Errorf("%w. Also, %w", err, h.unclear)
	}
	return err
}

func nearest(typed string, headings []string) string {
	if heading := suggest.Nearest(typed, headings); heading != "" {
		return fmt.Sprintf(" (did you mean %q?)", heading)
	}
	return ""
}

// row reads every cell that it can, and keeps the first fault.
func (h *Header) row(number int, cells []string) Row {
	row := Row{Number: number, Header: h, Cells: make(map[string]string, len(h.sources))}
	if h.layout.Headerless {
		for _, cell := range cells {
			row.Many = append(row.Many, Cell{Column: h.layout.Columns[0].Name, Text: strings.TrimFunc(cell, isPadding)})
		}
		return row
	}
	if h.OfContacts {
		row.Contact = nestedFields(h.headings, cells)
	}
	for _, s := range h.sources {
		text, heading := s.value, s.Name
		if s.cell >= 0 {
			heading = h.headings[s.cell]
		}
		if 0 <= s.cell && s.cell < len(cells) {
			text = cells[s.cell]
		}
		if s.Many {
			row.Many = append(row.Many, Cell{s.Name, heading, strings.TrimFunc(text, isPadding)})
		} else if err := row.take(s.Column, text); err != nil && row.Err == nil {
			row.Err = fmt.Errorf("%s %w", s.Column, err)
		}
	}
	return row
}

func (r *Row) take(c Column, cell string) error {
	text, err := clean(cell)
	switch {
	case err == nil && text == "" && c.Required:
		return errors.New("is empty: fill it in or remove the row")
	case !c.metadata:
		r.Cells[c.Name] = text
	case text != "" && r.Metadata == nil:
		r.Metadata = map[string]string{c.Name: text}
	case text != "":
		r.Metadata[c.Name] = text
	}
	return err
}
