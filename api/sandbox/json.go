package sandbox

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// raw is JSON that is already written.
type raw = jsontext.Value

// lenient takes the odd records that tests serve on purpose.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// sortedKeys keeps each string and number as it was written.
var sortedKeys = json.JoinOptions(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(true))

func toJSON(value any) []byte {
	if written, ok := value.(raw); ok && written != nil {
		return written
	}
	text, err := json.Marshal(value, lenient, json.Deterministic(true))
	if err != nil {
		panic(err) // only the sandbox's own plain values come here
	}
	return text
}

// fields writes an object from names and values in turn, in that order.
func fields(pairs ...any) raw {
	b := append(make([]byte, 0, 24*len(pairs)), '{')
	for i := 0; i < len(pairs); i += 2 {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(text(b).quoted(pairs[i].(string)).add(":"), toJSON(pairs[i+1])...)
	}
	return append(b, '}')
}

// arrayOf writes an array with one value for each item.
func arrayOf[T any](items []T, write func(T) raw) raw {
	b := []byte{'['}
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, write(item)...)
	}
	return append(b, ']')
}

// orNull writes an empty string as null.
func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// locate returns where the value of a top-level field starts and ends, or zeros if there is none.
func locate(object []byte, name string) (start, end int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), lenient)
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return 0, 0
	}
	for {
		key, err := decoder.ReadToken()
		if err != nil || key.Kind() != '"' {
			return 0, 0
		}
		found := key.String() == name
		value, err := decoder.ReadValue()
		if found && err == nil {
			end = int(decoder.InputOffset())
			return end - len(value), end
		}
	}
}

// fieldText returns a top-level string's content, or any other value as it is
// written. It is empty for null and for a missing field.
func fieldText(object []byte, name string) string {
	start, end := locate(object, name)
	switch value := raw(object[start:end]); value.Kind() {
	case '"':
		content, _ := jsontext.AppendUnquote(nil, value) // the error only reports replaced bytes
		return string(content)
	case 'n':
		return ""
	default:
		return string(value)
	}
}

// withField returns a copy of the object with one top-level field set, and every other byte kept.
func withField(object []byte, name string, value []byte) []byte {
	if start, end := locate(object, name); end > 0 {
		return slices.Concat(object[:start], value, object[end:])
	}
	end := bytes.LastIndexByte(object, '}')
	comma := []byte(",")
	if string(object) == "{}" {
		comma = nil
	}
	return slices.Concat(object[:end], comma, toJSON(name), []byte(":"), value, object[end:])
}

// withPath is withField for a path with dots. It makes the objects on the way.
func withPath(object []byte, path string, value []byte) []byte {
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		inner := []byte("{}")
		if start, end := locate(object, name); end > 0 {
			inner = object[start:end]
		}
		value = withPath(inner, rest, value)
	}
	return withField(object, name, value)
}

// shuffleKeys returns the value with the keys of each object in a random order.
// What is not valid JSON stays as it is.
func shuffleKeys(value []byte, d *dice) []byte {
	if !raw(value).IsValid(lenient) {
		return value
	}
	return readShuffled(jsontext.NewDecoder(bytes.NewBuffer(value), lenient), d)
}

// readShuffled reads JSON that is known to be valid, so no read fails.
func readShuffled(decoder *jsontext.Decoder, d *dice) []byte {
	kind := decoder.PeekKind()
	if kind != '{' && kind != '[' {
		value, _ := decoder.ReadValue()
		return slices.Clone(value)
	}
	_, _ = decoder.ReadToken()
	var parts [][]byte
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		part, place := readShuffled(decoder, d), len(parts)
		if kind == '{' {
			part, place = slices.Concat(part, []byte(":"), readShuffled(decoder, d)), d.roll(len(parts)+1)
		}
		parts = slices.Insert(parts, place, part)
	}
	closing, _ := decoder.ReadToken()
	return slices.Concat([]byte{byte(kind)}, bytes.Join(parts, []byte(",")), []byte{byte(closing.Kind())})
}
