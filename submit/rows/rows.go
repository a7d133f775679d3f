// Package rows reads the lists that people bring: CSV, TSV, XLSX and JSONL, as
// they really save them. It keeps one rule: a file gives the same rows as a
// clean one would, or a message that names the cause. It never guesses, and its
// messages never quote a cell that could be an ID number.
package rows

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a file, each far above what a real list needs.
const (
	MaxRows      = 1_000_000
	maxRowBytes  = 1 << 20
	maxUnpacked  = 512 << 20
	maxTitleRows = 100
	headBytes    = 256 << 10 // how much of a text file is searched for the header
)

var (
	errTooManyRows = errors.New("the file has over 1,000,000 rows: split it into several")
	errEmpty       = errors.New("the file is empty")
)

// A Row is one row of a file that is not blank.
type Row struct {
	Number   int               // the line on which it starts, or its row in a sheet
	Header   *Header           // nil if the row could not be split into cells
	Cells    map[string]string // by the Layout's names; a column that the file lacks is absent
	Metadata map[string]string // the metadata.* cells that are not empty
	Many     []Cell            // of the columns that read many headings
	Contact  []byte            // in our own export of contacts, the row's nested fields as a JSON object
	Err      error             // why the row cannot be used; Cells has what could be read
}

// A Cell is a value with the heading that it stands under.
type Cell struct{ Column, Heading, Text string }

// First is a Many column's first cell that is not empty.
func (r Row) First(column string) Cell {
	for _, cell := range r.Many {
		if cell.Column == column && cell.Text != "" {
			return cell
		}
	}
	return Cell{}
}

// Read calls visit with each row of the file, in order, holding one row at a
// time. It stops at visit's first error. A fault of the whole file may come to
// light only at its end, so no row may be acted on before Read has returned.
// So may a row's: it is then visited again, with only its Number and Err.
func Read(path string, layout Layout, visit func(Row) error) error {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	raw := bufio.NewReader(file)
	magic, _ := raw.Peek(4) // a read error comes back with the next read
	switch string(magic) {
	case "PK\x03\x04":
		return readWorkbook(path, layout, limited(visit))
	case "\xd0\xcf\x11\xe0":
		return errors.New("this is an old .xls workbook, or one with a password: save it as .xlsx without a password")
	}
	if hasManyLines(file) {
		// A dry pass refuses an oversized file before any row is worked on.
		whole := io.NewSectionReader(file, 0, 1<<62)
		if err := readText(whole, path, layout, limited(func(Row) error { return nil })); err != nil {
			return err
		}
	}
	return readText(raw, path, layout, limited(visit))
}

func limited(visit func(Row) error) func(Row) error {
	count := 0
	return func(row Row) error {
		if count++; count > MaxRows {
			return errTooManyRows
		}
		return visit(row)
	}
}

// hasManyLines reports whether the file could be over the row limit. It leaves
// the file's position alone, and says no for a pipe.
func hasManyLines(file io.ReaderAt) bool {
	var feeds, returns int
	chunk := make([]byte, 64<<10)
	for offset := int64(0); max(feeds, returns) < MaxRows; offset += int64(len(chunk)) {
		n, err := file.ReadAt(chunk, offset)
		feeds += bytes.Count(chunk[:n], []byte("\n"))
		returns += bytes.Count(chunk[:n], []byte("\r"))
		if err != nil {
			break
		}
	}
	return max(feeds, returns) >= MaxRows
}

func readText(raw io.Reader, path string, layout Layout, visit func(Row) error) error {
	text := bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	start := bytes.TrimSpace(head)
	namedJSON := slices.Contains([]string{".jsonl", ".ndjson", ".json"}, strings.ToLower(filepath.Ext(path)))
	switch {
	case len(start) == 0:
		return errEmpty
	case bytes.IndexByte(head[:min(len(head), 8)], 0) >= 0:
		return errors.New("the file is not text, or is UTF-16 without a byte-order mark: save it as CSV UTF-8")
	case start[0] == '[' && (namedJSON || bytes.HasPrefix(bytes.TrimSpace(start[1:]), []byte("{"))):
		return errors.New("the file is one JSON array, not one object a line: convert it with jq -c '.[]'")
	case start[0] == '{':
		return readJSONLines(newLines(text), layout, visit)
	}
	header, err := findHeader(head, layout)
	if err != nil && namedJSON {
		return readJSONLines(newLines(text), layout, visit)
	}
	if err != nil {
		return err
	}
	return readDelimited(newLines(text), header, visit)
}

// lines reads text a line at a time, whichever of LF, CRLF and CR ends it.
type lines struct {
	scanner *bufio.Scanner
	number  int    // of the current line
	current []byte // always ends in LF
	unread  []byte
	rowSize int // bytes since the caller last set it to zero
}

func newLines(text io.Reader) *lines {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	scanner.Split(splitLine)
	return &lines{scanner: scanner}
}

func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// next moves to the following line, or returns io.EOF.
func (l *lines) next() error {
	more := l.scanner.Scan()
	l.rowSize += len(l.scanner.Bytes()) + 1
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong), l.rowSize > maxRowBytes:
		return fmt.Errorf("the row that reaches line %d is over 1 MB: look for a quote that is never closed", l.number+1)
	case err != nil:
		return err
	case !more:
		return io.EOF
	}
	l.number++
	l.current = append(append(l.current[:0], l.scanner.Bytes()...), '\n')
	return nil
}

// Read hands over at most one line, so that a parser never runs ahead of number.
func (l *lines) Read(p []byte) (int, error) {
	if len(l.unread) == 0 {
		if err := l.next(); err != nil {
			return 0, err
		}
		l.unread = l.current
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}
