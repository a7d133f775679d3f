package record

import "odysync/record/rawjson"

// Value is one value of a record, for showing a record that the rules make nothing of.
type Value struct{ Path, Text string }

// Flatten lists a record's values that are neither null nor empty. Links lose their signatures.
func Flatten(json []byte) (values []Value) {
	withoutOverrides.walk(ofMessage, json, func(l leaf) {
		text := string(rawjson.Text(l.value))
		if isLink(l.value) {
			text = Unsigned(text)
		}
		if text != "" && rawjson.Kind(l.value) != 'n' {
			values = append(values, Value{l.path, text})
		}
	})
	return values
}
