package postgres

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/record/rawjson"
	"odysync/sink/table"
)

const (
	// rowRoom is what a page's 8,160 bytes leave for the fields' columns.
	rowRoom = 7840
	// A long value moves out of its row, but may leave this much behind.
	longValue = 27
)

// appendCells gives null for the cells that a stored row has no room for, and reports whether all fit.
func appendCells(values []any, columns []table.Column, cells [][]byte) (all []any, fit bool) {
	used := 0
	for i, cell := range cells {
		if cell != nil {
			used = endInRow(used, columns[i].Type, cell)
		}
		if cell == nil || used > rowRoom {
			values = append(values, nil)
		} else {
			values = append(values, value(columns[i].Type, cell))
		}
	}
	return values, used <= rowRoom
}

// endInRow is the furthest that a cell can reach in the stored row, if those before it end at start.
func endInRow(start int, t table.Type, cell []byte) int {
	switch t {
	case table.Integer, table.Number, table.Timestamp:
		return (start+7)/8*8 + 8 // it starts at a multiple of eight
	case table.Boolean:
		return start + 1
	case table.JSON:
		return start + longValue
	}
	return start + min(len(cell)+1, longValue)
}

func value(t table.Type, cell []byte) any {
	switch t {
	case table.Integer:
		return table.Int(cell)
	case table.Number:
		return table.Float(cell)
	case table.Timestamp:
		return table.Time(cell)
	case table.Boolean:
		return table.Bool(cell)
	case table.JSON:
		return appendStorable(make([]byte, 0, len(cell)), cell)
	}
	return string(withoutNUL(rawjson.Text(cell)))
}

func withoutNUL(text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte{0}, []byte("\uFFFD"))
}

// appendStorable appends JSON in a form that jsonb accepts: U+FFFD for a NUL,
// a lone surrogate or a stray byte, and quotes around a number beyond its range.
func appendStorable(out, json []byte) []byte {
	suspect := bytes.Contains(json, []byte(`\u`)) || !utf8.Valid(json)
	copied := 0
	for at := 0; at < len(json); {
		end, respell := at+1, false
		switch rawjson.Kind(json[at:]) {
		case '"':
			end, respell = rawjson.StringEnd(json, at), suspect
		case '0':
			end, respell = numberEnd(json, at)
		}
		if respell {
			out, _ = jsontext.AppendQuote(append(out, json[copied:at]...), withoutNUL(rawjson.Text(json[at:end]))) // Text is valid UTF-8
			copied = end
		}
		at = end
	}
	return append(out, json[copied:]...)
}

func numberEnd(json []byte, start int) (end int, outOfRange bool) {
	exponent := len(json)
	for end = start; end < len(json); end++ {
		if c := json[end]; c == 'e' || c == 'E' {
			exponent = end
		} else if (c < '0' || c > '9') && c != '-' && c != '+' && c != '.' {
			break
		}
	}
	return end, end-start > 10_000 || exponent < end && len(bytes.TrimLeft(json[exponent+1:end], "+-0")) > 3
}
