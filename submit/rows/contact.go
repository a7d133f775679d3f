package rows

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/record/rawjson"
)

// isContacts knows our own export of contacts, by the two fields that Ody documents.
func isContacts(headings []string) bool {
	return slices.Contains(headings, "id") && slices.Contains(headings, "firstName")
}

// nestedFields gathers into one JSON object the cells that are lists or objects,
// into which no heading reaches. It is nil if there are none.
func nestedFields(headings, cells []string) []byte {
	var fields [][]byte
	for i, cell := range cells[:min(len(cells), len(headings))] {
		if (strings.HasPrefix(cell, "[") || strings.HasPrefix(cell, "{")) && jsontext.Value(cell).IsValid() {
			name, _ := jsontext.AppendQuote(nil, headings[i]) // the error only reports a replaced byte
			fields = append(fields, fmt.Appendf(name, ":%s", cell))
		}
	}
	if fields == nil {
		return nil
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(fields, []byte(",")))
}

// nestedFieldsOf is nestedFields for a line of JSONL.
func nestedFieldsOf(line []byte) []byte {
	var keys, values []string
	for key, value := range rawjson.Members(line) {
		keys, values = append(keys, string(rawjson.Text(key))), append(values, string(value))
	}
	return nestedFields(keys, values)
}
