// Package csv is the format for spreadsheets: RFC 4180, in UTF-8 with the mark
// that tells Excel so.
//
// Its rule: no cell runs as a formula, and no phone number or negative number
// is touched for that. It quotes cells itself, since encoding/csv cannot tell
// null from the empty string, and leaves a semicolon bare.
package csv

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"odysync/record/rawjson"
	"odysync/sink/folder"
	"odysync/sink/table"
)

// Format writes a file for each table.
var Format = folder.Tabular(folder.Format{Extension: ".csv"}, false, begin)

type encoder struct {
	w       io.Writer
	line    []byte
	tooLong int // cells that Excel cannot hold
}

func begin(w io.Writer, t *table.Table) (folder.Encoder, error) {
	names := t.Keys()
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	e := &encoder{w: w, line: []byte("\uFEFF")}
	return e, e.Row(names, nil)
}

func (e *encoder) Row(key []string, cells [][]byte) error {
	for _, text := range key {
		e.line = append(appendCell(e.line, []byte(text)), ',')
	}
	for _, cell := range cells {
		if rawjson.Kind(cell) == '0' {
			e.line = append(e.line, cell...)
		} else if cell != nil {
			text := rawjson.Text(cell)
			e.line = appendCell(e.line, text)
			if exceedsExcel(text) {
				e.tooLong++
			}
		}
		e.line = append(e.line, ',')
	}
	e.line = append(e.line[:len(e.line)-1], "\r\n"...)
	_, err := e.w.Write(e.line)
	e.line = e.line[:0]
	return err
}

func (e *encoder) Close() (warning string, err error) {
	if e.tooLong == 0 {
		return "", nil
	}
	return fmt.Sprintf("cells with over 32,767 characters, which Excel would spill into new rows: %d; for a spreadsheet, use --to xlsx:DIR", e.tooLong), nil
}

// excelCell is the most that a cell holds in Excel, in UTF-16 code units.
const excelCell = 32767

func exceedsExcel(text []byte) bool {
	return len(text) > excelCell && len(utf16.Encode(bytes.Runes(text))) > excelCell
}

// Some locales split on a semicolon, and some importers on a tab.
var needsQuotes = [256]bool{',': true, '"': true, '\r': true, '\n': true, ';': true, '\t': true}

// appendCell quotes the empty string too, which tells it from null.
func appendCell(line, text []byte) []byte {
	quoted := len(text) == 0
	for _, c := range text {
		if needsQuotes[c] {
			quoted = true
			break
		}
	}
	if quoted {
		line = append(line, '"')
	}
	if IsFormula(text) {
		line = append(line, '\'')
	}
	if !quoted {
		return append(line, text...)
	}
	for _, c := range text {
		line = append(line, c)
		if c == '"' {
			line = append(line, '"')
		}
	}
	return append(line, '"')
}

var negativeNumber = regexp.MustCompile(`^-(\d+([.,]\d+)*|\.\d+)([eE][-+]?\d+)?$`)

// IsFormula reports whether a spreadsheet might evaluate the text.
func IsFormula(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	switch first := text[0]; {
	case first == '\t', first == '\r':
		return true
	case first == '+':
		return !isPhoneNumber(text[1:])
	case first == '-':
		return !negativeNumber.Match(text)
	case first > ' ' && first < utf8.RuneSelf:
		return first == '=' || first == '@'
	}
	// Importers may trim what comes before a sign, and take full-width signs for plain ones.
	sign, _ := utf8.DecodeRune(bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }))
	return strings.ContainsRune("=+-@＝＋－＠", sign)
}

// isPhoneNumber takes what follows the plus: digits alone, or at least seven
// with the usual marks between them, then perhaps an extension.
func isPhoneNumber(text []byte) bool {
	digits := 0
	for at, c := range text {
		switch {
		case '0' <= c && c <= '9':
			digits++
		case strings.IndexByte(" -.()/", c) < 0:
			return digits >= 7 && extension.Match(text[at:])
		}
	}
	return digits >= 7 || digits > 0 && digits == len(text)
}

var extension = regexp.MustCompile(`^(?i:x|ext\.?|#) ?\d+$`)
