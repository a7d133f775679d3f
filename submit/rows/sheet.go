package rows

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const mostColumns = 16384 // in any sheet

var errEnough = errors.New("no more rows are needed")

func (b *workbook) readList(layout Layout, visit func(Row) error) error {
	list, h, headerRow, err := b.findList(layout)
	if err != nil {
		return err
	}
	return b.scan(list, func(row *xmlRow, cells []string) error {
		switch {
		case row.Number <= headerRow, blank(cells):
			return nil
		case row.Hidden:
			return visit(Row{Number: row.Number, Err: errors.New("is hidden or filtered out, so it may not be meant: show it or delete it")})
		}
		return visit(h.row(row.Number, cells))
	})
}

// findList returns the one visible sheet that has a header.
func (b *workbook) findList(layout Layout) (list sheet, closest header, headerRow int, err error) {
	closest = layout.header(nil)
	for _, s := range b.sheets {
		err := b.scan(s, func(row *xmlRow, cells []string) error {
			if row.Number > maxTitleRows {
				return errEnough
			}
			h := layout.header(cells)
			switch closest = closest.closer(h); {
			case len(h.missing) > 0:
				return nil
			case headerRow > 0:
				return fmt.Errorf("the sheets %q and %q both hold a list: hide or remove all but one", list.name, s.name)
			}
			list, headerRow = s, row.Number
			return errEnough
		})
		if err != nil && !errors.Is(err, errEnough) {
			return list, closest, 0, err
		}
	}
	return list, closest, headerRow, closest.check()
}

type xmlRow struct {
	Number int       `xml:"r,attr"`
	Hidden bool      `xml:"hidden,attr"`
	Cells  []xmlCell `xml:"c"`
}

type xmlCell struct {
	Place   string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Style   int       `xml:"s,attr"`
	Value   string    `xml:"v"`
	Formula *struct{} `xml:"f"`
	Inline  xmlText   `xml:"is"`
}

// xmlText is plain, or runs in several fonts.
type xmlText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func (t xmlText) String() string {
	return escapedCharacter.ReplaceAllStringFunc(t.Plain+strings.Join(t.Runs, ""), func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

// scan visits a sheet's rows with the text of their cells. A row or a cell that
// does not say where it is follows the one before it.
func (b *workbook) scan(s sheet, visit func(row *xmlRow, cells []string) error) error {
	var cells []string
	last := 0
	return each(b, s.part, "row", func(row *xmlRow) error {
		if row.Number = cmp.Or(row.Number, last+1); row.Number <= last {
			return damagedWorkbook(errors.New("its rows are out of order"))
		}
		last, cells = row.Number, cells[:0]
		for _, cell := range row.Cells {
			column := cmp.Or(columnNumber(cell.Place), len(cells)+1)
			if column <= len(cells) || column > mostColumns {
				return damagedWorkbook(fmt.Errorf("the cells of row %d are out of order", last))
			}
			text, err := b.text(cell)
			if err != nil {
				return err
			}
			cells = append(append(cells, make([]string, column-1-len(cells))...), text)
		}
		return visit(row, cells)
	})
}

// columnNumber is 28 for AB7.
func columnNumber(place string) (number int) {
	for _, letter := range strings.TrimRight(place, "0123456789") {
		number = min(26*number+int(letter&31), mostColumns+1)
	}
	return number
}

func (b *workbook) text(cell xmlCell) (string, error) {
	switch {
	case cell.Type == "inlineStr":
		return cell.Inline.String(), nil
	case cell.Value == "" && cell.Formula != nil && cell.Type != "str":
		return notCalculated, nil
	case cell.Value == "":
		return "", nil
	case cell.Type == "s":
		return b.sharedString(cell.Value)
	case cell.Type == "b":
		return strconv.FormatBool(cell.Value == "1"), nil
	case cell.Type != "" && cell.Type != "n": // a formula's text, an error or an ISO date
		return xmlText{Plain: cell.Value}.String(), nil
	}
	var format numberFormat
	if 0 <= cell.Style && cell.Style < len(b.formats) {
		format = b.formats[cell.Style]
	}
	return format.show(cell.Value, b.from1904), nil
}

func (b *workbook) sharedString(index string) (string, error) {
	i, err := strconv.Atoi(strings.TrimSpace(index))
	if err != nil || i < 0 || i >= len(b.offsets)-1 {
		return "", damagedWorkbook(errors.New("a cell's text is missing"))
	}
	start, end := b.offsets[i], b.offsets[i+1]
	text := make([]byte, end-start)
	if start < b.aheadAt {
		_, err = b.shared.ReadAt(text, int64(start))
	} else if _, err = b.ahead.Discard(int(start - b.aheadAt)); err == nil {
		_, err = io.ReadFull(b.ahead, text)
		b.aheadAt = end
	}
	if err != nil {
		return "", noRoom(err)
	}
	return string(text), nil
}
