package rows

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

// repairParts goes through a workbook's XML before excelize does, for what its
// row reader would get wrong in silence. That reader ends a sheet at broken XML,
// drops escaped emoji, and cannot tell a formula's missing result from a value.
func repairParts(book *excelize.File) error {
	properties, err := book.GetCalcProps()
	if err != nil {
		return damagedWorkbook(err)
	}
	neverCalculated := properties.FullCalcOnLoad != nil && *properties.FullCalcOnLoad
	for key, value := range book.Pkg.Range {
		name := strings.ToLower(fmt.Sprint(key))
		content, _ := value.([]byte)
		if path.Ext(name) != ".xml" {
			continue
		}
		if strings.HasPrefix(name, "xl/worksheets/") {
			if content, err = repairSheet(content, neverCalculated); err != nil {
				return damagedWorkbook(err)
			}
		}
		book.Pkg.Store(key, joinSurrogates(content))
	}
	return nil
}

var surrogatePair = regexp.MustCompile(`_x([Dd][89ABab][[:xdigit:]]{2})__x([Dd][C-Fc-f][[:xdigit:]]{2})_`)

// joinSurrogates turns each escaped pair, such as _xD83D__xDE00_, into its character.
func joinSurrogates(content []byte) []byte {
	if !surrogatePair.Match(content) {
		return content
	}
	return surrogatePair.ReplaceAllFunc(content, func(pair []byte) []byte {
		halves := surrogatePair.FindSubmatch(pair)
		high, _ := strconv.ParseUint(string(halves[1]), 16, 16)
		low, _ := strconv.ParseUint(string(halves[2]), 16, 16)
		return []byte(string(utf16.DecodeRune(rune(high), rune(low))))
	})
}

// repairSheet parses a whole sheet, and replaces each cell whose value is lost with a text that shows it.
func repairSheet(sheet []byte, neverCalculated bool) ([]byte, error) {
	var repaired []byte
	var copied int64
	for decoder := xml.NewDecoder(bytes.NewReader(sheet)); ; {
		offset := decoder.InputOffset()
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && copied == 0:
			return sheet, nil
		case errors.Is(err, io.EOF):
			return append(repaired, sheet[copied:]...), nil
		case err != nil:
			return nil, err
		}
		start, isStart := token.(xml.StartElement)
		if !isStart || start.Name.Local != "c" {
			continue
		}
		var cell xmlCell
		if err := decoder.DecodeElement(&cell, &start); err != nil {
			return nil, err
		}
		if text := cell.lostValue(neverCalculated); text != "" {
			repaired = append(repaired, sheet[copied:offset]...)
			repaired = fmt.Appendf(repaired, `<c r=%q t="str"><v>%s</v></c>`, cell.Place, text)
			copied = decoder.InputOffset()
		}
	}
}

type xmlCell struct {
	Place   string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Value   string    `xml:"v"`
	Formula *struct{} `xml:"f"`
}

// lostValue is what to show for a cell that does not hold its true value, and empty for any other.
func (c xmlCell) lostValue(neverCalculated bool) string {
	const keptDigits = 15
	isNumber := cmp.Or(c.Type, "n") == "n"
	switch {
	case c.Formula != nil && c.Value == "" && c.Type != "str" && c.Type != "inlineStr",
		c.Formula != nil && c.Value == "0" && isNumber && neverCalculated: // programs that cannot calculate write 0
		return notCalculated
	case !isNumber:
		return ""
	}
	if number, _ := strconv.ParseFloat(c.Value, 64); math.Abs(number) >= math.Pow10(keptDigits) {
		return strconv.FormatFloat(number, 'E', keptDigits-1, 64)
	}
	return ""
}
