package postgres

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/record/rawjson"
	"odysync/sink/database"
	"odysync/sink/table"
)

const (
	copyHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyEnd    = "\xff\xff"
	null       = "\xff\xff\xff\xff"

	// rowRoom is what a page's 8,160 bytes leave for the fields' columns.
	rowRoom = 7850
	// A long value moves out of its row, but may leave this much behind.
	longValue = 27
)

// copyEncoder writes rows in COPY's binary format.
type copyEncoder struct {
	table   *table.Table
	trimmed int // rows that lost cells for want of room
	out     []byte
}

func (e *copyEncoder) encode(w io.Writer, rows database.Rows) error {
	e.out = append(e.out, copyHeader...)
	cutter := e.table.Cutter()
	err := rows(func(row table.Row) error {
		if e.row(row, cutter.Cut(row.JSON)); len(e.out) < 256<<10 {
			return nil
		}
		_, err := w.Write(e.out)
		e.out = e.out[:0]
		return err
	})
	if err == nil {
		_, err = w.Write(append(e.out, copyEnd...))
	}
	return err
}

func (e *copyEncoder) row(row table.Row, cells [][]byte) {
	e.out = binary.BigEndian.AppendUint16(e.out, uint16(len(row.Key)+len(cells)+2))
	for _, key := range row.Key {
		e.text([]byte(key))
	}
	used := 0
	for i, cell := range cells {
		t := e.table.Columns[i].Type
		if cell != nil {
			used = endInRow(used, t, cell)
		}
		if cell == nil || used > rowRoom {
			e.out = append(e.out, null...)
		} else {
			e.cell(t, cell)
		}
	}
	if used > rowRoom {
		e.trimmed++
	}
	e.cell(table.JSON, row.JSON)
	if row.DeletedAt.IsZero() {
		e.out = append(e.out, null...)
	} else {
		e.time(row.DeletedAt)
	}
}

// endInRow is the furthest that a cell can reach in the stored row, if those before it end at start.
func endInRow(start int, t table.Type, cell []byte) int {
	switch t {
	case table.Integer, table.Number, table.Timestamp:
		return (start+7)&^7 + 8
	case table.Boolean:
		return start + 1
	case table.JSON:
		return start + longValue
	}
	return start + min(len(cell)+1, longValue)
}

func (e *copyEncoder) cell(t table.Type, cell []byte) {
	switch t {
	case table.Integer:
		e.eightBytes(uint64(table.Int(cell)))
	case table.Number:
		e.eightBytes(math.Float64bits(table.Float(cell)))
	case table.Timestamp:
		e.time(table.Time(cell))
	case table.Boolean:
		e.out = append(e.out, 0, 0, 0, 1, 0)
		if table.Bool(cell) {
			e.out[len(e.out)-1] = 1
		}
	case table.JSON:
		start := len(e.out)
		e.out = appendStorable(append(e.out, 0, 0, 0, 0, 1), cell) // a length, then jsonb's version
		binary.BigEndian.PutUint32(e.out[start:], uint32(len(e.out)-start-4))
	default:
		e.text(rawjson.Text(cell))
	}
}

func (e *copyEncoder) eightBytes(bits uint64) {
	e.out = binary.BigEndian.AppendUint64(append(e.out, 0, 0, 0, 8), bits)
}

func (e *copyEncoder) time(t time.Time) {
	const year2000 = 946_684_800_000_000
	e.eightBytes(uint64(t.UnixMicro() - year2000))
}

func (e *copyEncoder) text(text []byte) {
	text = withoutNUL(text)
	e.out = append(binary.BigEndian.AppendUint32(e.out, uint32(len(text))), text...)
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
