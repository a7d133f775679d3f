// Package rawjson walks JSON that is known to be valid, without decoding or
// copying it. Every value it yields is a slice of the input, so no digit and
// no escape is ever altered on the way to a destination.
package rawjson

import (
	"bytes"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is a value's first byte, except that every number is '0'.
func Kind(value []byte) byte {
	switch {
	case len(value) == 0:
		return 'n'
	case value[0] == '-', '0' <= value[0] && value[0] <= '9':
		return '0'
	}
	return value[0]
}

// Members yields an object's keys, still quoted, with their values.
// Anything but an object has none.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if Kind(object) != '{' {
			return
		}
		for at := skipGap(object, 1); at < len(object) && object[at] == '"'; {
			keyEnd := StringEnd(object, at)
			start := skipGap(object, keyEnd)
			end := valueEnd(object, start)
			if !yield(object[at:keyEnd], object[start:end]) {
				return
			}
			at = skipGap(object, end)
		}
	}
}

// Elements yields an array's values. Anything but an array has none.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if Kind(array) != '[' {
			return
		}
		for at := skipGap(array, 1); at < len(array) && array[at] != ']'; {
			end := valueEnd(array, at)
			if !yield(array[at:end]) {
				return
			}
			at = skipGap(array, end)
		}
	}
}

// Text is a string's content, or any other value as it is written. It is
// always valid UTF-8: U+FFFD stands for a lone surrogate or a stray byte.
func Text(value []byte) []byte {
	if len(value) < 2 || value[0] != '"' {
		if utf8.Valid(value) {
			return value
		}
		return bytes.ToValidUTF8(value, []byte("\uFFFD"))
	}
	if content := value[1 : len(value)-1]; bytes.IndexByte(content, '\\') < 0 && utf8.Valid(content) {
		return content
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(value)), value) // the error only reports the replacements
	return text
}

// StringEnd is the offset just past the string that opens at start.
func StringEnd(json []byte, start int) int {
	for at := start + 1; ; at++ {
		quote := bytes.IndexByte(json[at:], '"')
		if quote < 0 {
			return len(json)
		}
		at += quote
		backslashes := 0
		for json[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

func isGap(c byte) bool { return c == ',' || c == ':' || c <= ' ' }

func skipGap(json []byte, at int) int {
	for at < len(json) && isGap(json[at]) {
		at++
	}
	return at
}

func valueEnd(json []byte, at int) int {
	switch Kind(json[at:]) {
	case '"':
		return StringEnd(json, at)
	case '{', '[':
		return containerEnd(json, at)
	}
	for at++; at < len(json); at++ {
		if c := json[at]; isGap(c) || c == '}' || c == ']' {
			return at
		}
	}
	return len(json)
}

func containerEnd(json []byte, at int) int {
	for depth := 0; at < len(json); at++ {
		switch json[at] {
		case '"':
			at = StringEnd(json, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(json)
}
