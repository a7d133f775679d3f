package rows

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Text files are often put together by hand, or by a script that quotes nothing.
// This file finds the rows that parse well enough, but not as they were meant.

var (
	errSplitText = errors.New("may have a text that its comma has split in two: put quotes around the text")

	// splitAmount is a sum that reads on past its comma, as in "$1,250 today".
	splitAmount = regexp.MustCompile(`\p{Sc} ?\d{1,3},\d{3}(\.\d\d\b|[.!]? \p{Ll})`)
	// proseComma is a comma as it stands in a sentence or a number, and seldom between cells.
	proseComma = regexp.MustCompile(`, |[\s\p{Sc}]\d{1,3},\d{2,3}\b`)
)

// splitTexts finds rows in which an unquoted separator has cut a text in two.
type splitTexts struct {
	// Where some rows leave off their last cells, "Hello, Sam" spills into a
	// column and the count still fits. That is known only at the file's end.
	ragged   bool
	suspects []int
}

func (s *splitTexts) check(h textHeader, number int, cells []string, line []byte) error {
	if h.layout.Headerless {
		return nil
	}
	width := len(h.headings)
	for width > 0 && h.headings[width-1] == "" {
		width--
	}
	if h.overflows(cells, width) {
		return fmt.Errorf("has %d cells, but the header names %d: put quotes around any text that holds a %q", len(cells), width, h.separator)
	}
	s.ragged = s.ragged || len(cells) < width
	if h.separator != ',' || bytes.ContainsRune(line, '"') {
		return nil
	}
	if bytes.ContainsAny(line, "$£€₦₹¥") && splitAmount.Match(line) {
		return errSplitText
	}
	// A file with a space after every separator has one after the first.
	_, rest, _ := bytes.Cut(line, []byte(","))
	if len(cells) > 2 && !bytes.HasPrefix(rest, []byte(" ")) && proseComma.Match(rest) {
		s.suspects = append(s.suspects, number)
	}
	return nil
}

func (s *splitTexts) blame(visit func(Row) error) (err error) {
	for i := 0; s.ragged && err == nil && i < len(s.suspects); i++ {
		err = visit(Row{Number: s.suspects[i], Err: errSplitText})
	}
	return err
}

// overflows reports whether an unquoted separator may have pushed cells to the
// right. Spare cells that are blank prove otherwise only if the last column
// cannot be blank itself.
func (h textHeader) overflows(cells []string, width int) bool {
	if len(cells) <= width {
		return false
	}
	lastIsRequired := slices.ContainsFunc(h.sources, func(s source) bool { return s.cell == width-1 && s.Required })
	return !blank(cells[width:]) || len(cells) > len(h.headings) && !lastIsRequired
}

// swallowsRows finds a quote that opened in one row and happened to close in a
// later one. Its cell then has a line in which a phone or ID number stands alone
// between separators.
func swallowsRows(cells []string, separator rune) bool {
	for _, cell := range cells {
		if !strings.Contains(cell, "\n") {
			continue
		}
		for line := range strings.SplitSeq(cell, "\n") {
			pieces := strings.Split(line, string(separator))
			isProse := strings.Contains(line, pieces[0]+", ")
			if len(pieces) > 1 && !isProse && slices.ContainsFunc(pieces, isWholeNumber) {
				return true
			}
		}
	}
	return false
}
