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
	fault := h.check()
	for {
		text.rowSize = 0
		if err := text.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line := bytes.TrimFunc(text.current, isPadding)
		if len(line) == 0 {
			continue
		}
		keys, values, err := members(line)
		if err == nil && !slices.Equal(keys, known) {
			known, h = keys, layout.header(keys)
			fault = h.check()
		}
		row := Row{Number: text.number, Err: err}
		switch {
		case err != nil:
		case len(h.missing) > 0:
			row.Err = fmt.Errorf("has no %q: add it", h.missing[0])
		case fault != nil:
			row.Err = fault
		default:
			row = h.jsonRow(text.number, values)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// members lists an object's keys and values. Those of an inner object, such as
// metadata, follow it as "metadata.plan".
func members(line []byte) (keys []string, values [][]byte, err error) {
	if !utf8.Valid(line) {
		return nil, nil, errNotUTF8
	}
	if line[0] != '{' || !jsontext.Value(line).IsValid() {
		return nil, nil, errors.New("is not one whole JSON object, or repeats a key: write each row as an object on a line of its own")
	}
	for quoted, value := range rawjson.Members(line) {
		key := string(rawjson.Text(quoted))
		keys, values = append(keys, key), append(values, value)
		for inner, value := range rawjson.Members(value) {
			keys, values = append(keys, key+"."+string(rawjson.Text(inner))), append(values, value)
		}
	}
	return keys, values, nil
}

func (h header) jsonRow(number int, values [][]byte) Row {
	cells := make([]string, len(values))
	for i, value := range values {
		switch kind := rawjson.Kind(value); {
		case h.columns[i].name == "", kind == 'n':
		case kind == '{', kind == '[':
			return Row{Number: number, Err: fmt.Errorf("%s is a list or an object: make it text", h.columns[i])}
		default:
			cells[i] = string(rawjson.Text(value)) // every digit of a number, as written
		}
	}
	return h.row(number, cells)
}
