package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/record/rawjson"
)

func readJSONLines(text *lines, layout Layout, visit func(Row) error) error {
	var known []string // lines mostly share their keys, so the last header is kept
	h := layout.header(nil)
	closest := h
	for {
		text.rowSize = 0
		switch err := text.next(); {
		case errors.Is(err, io.EOF) && closest.named > 0:
			return closest.check()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		line := bytes.TrimFunc(text.current, isPadding)
		if len(line) == 0 {
			continue
		}
		keys, values, err := members(line)
		row := Row{Number: text.number, Err: err}
		if err == nil {
			if !slices.Equal(keys, known) {
				known, h = keys, layout.header(keys)
			}
			if h.fitsBetter(closest) {
				closest = h
			}
			row = h.jsonRow(text.number, values)
			if h.OfContacts {
				row.Contact = nestedFieldsOf(line)
			}
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// members lists an object's keys and values. Those of an inner object, such as
// metadata, stand in its place, as "metadata.plan".
func members(line []byte) (keys []string, values [][]byte, err error) {
	if !utf8.Valid(line) {
		return nil, nil, errNotUTF8
	}
	if line[0] != '{' || !jsontext.Value(line).IsValid() {
		return nil, nil, errors.New("is not one whole JSON object, or repeats a key: write each row as an object on a line of its own")
	}
	for quoted, value := range rawjson.Members(line) {
		key := string(rawjson.Text(quoted))
		if rawjson.Kind(value) != '{' {
			keys, values = append(keys, key), append(values, value)
		}
		for inner, value := range rawjson.Members(value) {
			keys, values = append(keys, key+"."+string(rawjson.Text(inner))), append(values, value)
		}
	}
	return keys, values, nil
}

func (h *Header) jsonRow(number int, values [][]byte) Row {
	cells := make([]string, len(values))
	for i, value := range values {
		if rawjson.Kind(value) != 'n' {
			cells[i] = string(rawjson.Text(value)) // every digit of a number, as written
		}
	}
	row := h.row(number, cells)
	for _, s := range h.sources {
		if s.cell >= 0 && !s.Lists && !s.Many && bytes.ContainsAny(values[s.cell][:1], "[{") {
			row.Err = fmt.Errorf("%s is a list or an object: make it text", s.Column)
		}
	}
	if !h.complete() {
		row.Err = fmt.Errorf("has no %q: add it", h.missing[0])
	} else if h.unclear != nil {
		row.Err = h.unclear
	}
	return row
}
