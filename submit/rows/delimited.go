package rows

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A textHeader is a header with its place in a text file.
type textHeader struct {
	*Header
	separator rune
	above     int // lines before it
}

const separators = ",;\t|"

// findHeader looks for the first line that some separator splits into the
// required columns. So the separator is proved by the header, never guessed.
func findHeader(head []byte, layout Layout) (textHeader, error) {
	best := textHeader{layout.header(nil), ',', 0}
	if layout.Headerless {
		return best, nil
	}
	for above := 0; above < maxTitleRows && len(head) > 0; above++ {
		advance, line, _ := splitLine(head, true)
		for _, separator := range separators {
			isOneColumn := separator == ',' && !bytes.ContainsAny(line, separators)
			if !bytes.ContainsRune(line, separator) && !isOneColumn || len(line) == 0 {
				continue
			}
			parser := newParser(newLines(bytes.NewReader(head)), separator)
			parser.LazyQuotes = true
			headings, _ := parser.Read() // a line that cannot be parsed is no header
			if h := layout.header(headings); h.fitsBetter(best.Header) {
				best = textHeader{h, separator, above}
			}
		}
		if best.complete() && best.named > 1 {
			break
		}
		head = head[advance:]
	}
	return best, best.check()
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
	pastHeader := h.layout.Headerless
	var splits splitTexts
	for {
		text.rowSize = 0
		cells, start, err := readRecord(parser, text)
		number := h.above + start
		switch {
		case errors.Is(err, io.EOF):
			return splits.blame(visit)
		case errors.Is(err, errQuotes) && !pastHeader:
			return fmt.Errorf("in the header, %w", err)
		case errors.Is(err, errQuotes) && text.number > number, err == nil && swallowsRows(cells, h.separator):
			// The lines in between are not one cell, and cannot be told apart as rows.
			err = visit(Row{Number: number, Err: fmt.Errorf("%w; as it stands, this row runs on to line %d", errQuotes, text.number)})
		case errors.Is(err, errQuotes):
			err = visit(Row{Number: number, Err: err})
		case err != nil, blank(cells):
		case !pastHeader:
			pastHeader = true
		default:
			row := h.row(number, cells)
			if fault := splits.check(h, number, cells, text.current); fault != nil {
				row.Many, row.Err = nil, fault // its cells may stand under the wrong headings
			}
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
}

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
