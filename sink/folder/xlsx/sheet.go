package xlsx

import (
	"fmt"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

// limits are how much one sheet or cell takes.
type limits struct{ rows, links, cellLength int }

// excelLimits are Excel's, but for links: it takes 65,530, while excelize slows
// with the square of their number, and 20,000 cost it about two seconds.
var excelLimits = limits{rows: excelize.TotalRows, links: 20_000, cellLength: excelize.TotalCellChars}

// overflowHeading is the last column of every sheet.
const overflowHeading = "Long text, continued"

// column is a heading, and how wide it is in characters.
type column struct {
	heading string
	width   float64
}

// link is a cell that opens a file.
type link struct{ text, target string }

// styles are the workbook's, by the numbers that it gave them.
type styles struct{ heading, text, date, length, link int }

func newStyles(file *excelize.File) (s styles, err error) {
	const asText = 49 // the built-in format "@", which keeps a cell text when it is edited too
	dateFormat, lengthFormat := "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss"
	for _, style := range []struct {
		id *int
		excelize.Style
	}{
		{&s.heading, excelize.Style{Font: &excelize.Font{Bold: true, Color: "FFFFFF"}, Fill: excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"1F4E79"}}}},
		{&s.text, excelize.Style{NumFmt: asText}},
		{&s.date, excelize.Style{CustomNumFmt: &dateFormat, Alignment: &excelize.Alignment{Horizontal: "left"}}},
		{&s.length, excelize.Style{CustomNumFmt: &lengthFormat, Alignment: &excelize.Alignment{Horizontal: "left"}}},
		{&s.link, excelize.Style{Font: &excelize.Font{Color: "0563C1", Underline: "single"}}},
	} {
		if *style.id, err = file.NewStyle(&style.Style); err != nil {
			return s, err
		}
	}
	return s, nil
}

// sheet writes a table. When one sheet is full it goes on in another: Messages, Messages 2.
type sheet struct {
	*workbook
	name    string
	columns []column

	part        int
	stream      *excelize.StreamWriter
	rows, links int // in this part, the heading included
}

func (w *workbook) newSheet(name string, columns []column) (*sheet, error) {
	s := &sheet{workbook: w, name: name, columns: append(columns, column{overflowHeading, 22})}
	return s, s.beginPart()
}

func (s *sheet) beginPart() (err error) {
	name := s.name
	if s.part++; s.part > 1 {
		name = fmt.Sprint(name, " ", s.part)
	}
	if s.stream, err = s.newStream(name, s.columns); err != nil {
		return err
	}
	if err := s.stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	headings := make([]any, len(s.columns))
	for i, c := range s.columns {
		headings[i] = excelize.Cell{StyleID: s.styles.heading, Value: c.heading}
	}
	s.rows, s.links = 1, 0
	return s.stream.SetRow("A1", headings)
}

// end finishes the present part.
func (s *sheet) end() error {
	corner, err := excelize.CoordinatesToCellName(len(s.columns), s.rows)
	if err != nil {
		return err
	}
	if err := s.file.AutoFilter(s.stream.Sheet, "A1:"+corner, nil); err != nil {
		return err
	}
	return s.stream.Flush()
}

// add writes a row of strings, times, durations and links. A string is never taken for a formula or a number.
func (s *sheet) add(values ...any) error {
	if s.rows == s.limits.rows || s.links >= s.limits.links {
		if err := s.end(); err != nil {
			return err
		}
		if err := s.beginPart(); err != nil {
			return err
		}
	}
	s.rows++
	cells := make([]any, len(s.columns)-1)
	for i, value := range values {
		switch value := value.(type) {
		case string:
			for n, piece := range split(value, s.limits.cellLength) {
				if n == 0 {
					cells[i] = s.textCell(piece)
				} else {
					cells = append(cells, s.textCell(piece))
				}
			}
		case time.Time:
			if !value.IsZero() {
				cells[i] = excelize.Cell{StyleID: s.styles.date, Value: value.In(s.zone)}
			}
		case time.Duration:
			cells[i] = excelize.Cell{StyleID: s.styles.length, Value: value.Seconds() / (24 * time.Hour).Seconds()}
		case link:
			cells[i] = excelize.Cell{StyleID: s.styles.link, Value: value.text}
			if err := s.addLink(i+1, value.target); err != nil {
				return err
			}
		}
	}
	return s.stream.SetRow(fmt.Sprint("A", s.rows), cells)
}

func (s *sheet) textCell(text string) excelize.Cell {
	// Excel shows a cell in the text format as ### if it has more characters than this.
	const longestAsText = 255
	if len(text) > longestAsText {
		return excelize.Cell{Value: text}
	}
	return excelize.Cell{StyleID: s.styles.text, Value: text}
}

func (s *sheet) addLink(column int, target string) error {
	cell, err := excelize.CoordinatesToCellName(column, s.rows)
	if err != nil {
		return err
	}
	s.links++
	return s.file.SetCellHyperLink(s.stream.Sheet, cell, target, "External")
}

// split cuts a text into pieces of at most so many UTF-16 units, which is what Excel counts.
func split(text string, most int) (pieces []string) {
	start, units := 0, 0
	for at, c := range text {
		if units += utf16.RuneLen(c); units > most {
			pieces, start, units = append(pieces, text[start:at]), at, utf16.RuneLen(c)
		}
	}
	if start < len(text) {
		pieces = append(pieces, text[start:])
	}
	return pieces
}
