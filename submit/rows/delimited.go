package rows

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A textHeader is a header with its place in a text file.
type textHeader struct {
	header
	separator rune
	above     int // lines before it
}

// findHeader looks for the first line that some separator splits into the
// required columns. So the separator is proved by the header, never guessed.
func findHeader(head []byte, layout Layout) (textHeader, error) {
	closest := layout.header(nil)
	for above := 0; above < maxTitleRows && len(head) > 0; above++ {
		advance, line, _ := splitLine(head, true)
		for _, separator := range ",;\t|" {
			if !bytes.ContainsRune(line, separator) {
				continue
			}
			parser := newParser(newLines(bytes.NewReader(head)), separator)
			parser.LazyQuotes = true
			headings, _ := parser.Read() // a line that cannot be parsed is no header
			if h := layout.header(headings); h.fitsBetter(closest) {
				closest = h
			}
			if closest.complete() {
				return textHeader{closest, separator, above}, closest.check()
			}
		}
		if h := layout.header([]string{string(line)}); h.fitsBetter(closest) {
			closest = h
		}
		head = head[advance:]
	}
	return textHeader{}, closest.check()
}

func newParser(text io.Reader, separator rune) *csv.Reader {
	parser := csv.NewReader(text)
	parser.Comma = separator
	parser.FieldsPerRecord = -1
	parser.ReuseRecord = true
	parser.TrimLeadingSpace = separator != '\t' // it would swallow empty cells between tabs
	return parser
}

var errQuotes = errors.New(`a quote is never closed, or text follows it: put the whole cell in quotes and double each " inside it`)

func readDelimited(text *lines, h textHeader, visit func(Row) error) error {
	for range h.above {
		if err := text.next(); err != nil {
			return err
		}
	}
	parser := newParser(text, h.separator)
	named := 0 // columns up to the last one with a heading
	var widths widths
	for {
		text.rowSize = 0
		cells, start, err := readRecord(parser, text)
		number := h.above + start
		switch {
		case errors.Is(err, io.EOF):
			return widths.blame(visit)
		case errors.Is(err, errQuotes) && named == 0:
			return fmt.Errorf("in the header, %w", err)
		case errors.Is(err, errQuotes):
			err = visit(Row{Number: number, Err: err})
		case err != nil, blank(cells):
		case named == 0:
			for named = len(cells); blank(cells[named-1 : named]); {
				named--
			}
		case h.overflows(cells, named):
			err = visit(Row{Number: number, Err: fmt.Errorf(
				"has %d cells, but the header names %d: put quotes around any text that holds a %q", len(cells), named, h.separator)})
		default:
			widths.note(number, len(cells) < named, text.current, h.separator)
			err = visit(h.row(number, cells))
		}
		if err != nil {
			return err
		}
	}
}

// overflows reports whether an unquoted separator may have pushed cells to the
// right. Spare cells that are blank prove otherwise only if the last column
// cannot be blank itself.
func (h textHeader) overflows(cells []string, named int) bool {
	if len(cells) <= named {
		return false
	}
	lastIsRequired := named <= len(h.columns) && slices.Contains(h.layout.Required, h.columns[named-1].name)
	return !blank(cells[named:]) || len(cells) > len(h.columns) && !lastIsRequired
}

// widths finds a text with a comma that overflows cannot: where rows leave off
// their last cells, "Hello, Sam" spills into a column and the count still fits.
type widths struct {
	ragged   bool
	suspects []int
}

func (w *widths) note(row int, short bool, line []byte, separator rune) {
	w.ragged = w.ragged || short
	_, rest, _ := bytes.Cut(line, []byte{byte(separator)})
	if separator == ',' && !bytes.HasPrefix(rest, []byte(" ")) && !bytes.ContainsRune(line, '"') && bytes.Contains(rest, []byte(", ")) {
		w.suspects = append(w.suspects, row)
	}
}

func (w *widths) blame(visit func(Row) error) (err error) {
	for i := 0; w.ragged && err == nil && i < len(w.suspects); i++ {
		err = visit(Row{Number: w.suspects[i], Err: errSplitText})
	}
	return err
}

var errSplitText = errors.New("may have a text that its comma has split in two: put quotes around the text, or take out the space after the separator")

// readRecord parses strictly, because a lax parser lets one stray quote swallow
// the rows after it. A quote inside an unquoted cell (5" nail) has one meaning,
// so that line alone is parsed again, laxly.
func readRecord(parser *csv.Reader, text *lines) (cells []string, line int, err error) {
	cells, err = parser.Read()
	if err == nil {
		line, _ = parser.FieldPos(0)
		return cells, line, nil
	}
	fault, ok := errors.AsType[*csv.ParseError](err)
	if !ok {
		return nil, 0, err
	}
	if errors.Is(fault, csv.ErrBareQuote) && fault.StartLine == fault.Line {
		lax := newParser(bytes.NewReader(text.current), parser.Comma)
		lax.LazyQuotes = true
		if cells, err = lax.Read(); err == nil && !strings.HasSuffix(cells[len(cells)-1], "\n") {
			return cells, fault.StartLine, nil
		}
	}
	return nil, fault.StartLine, errQuotes
}
