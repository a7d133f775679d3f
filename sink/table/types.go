package table

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"odysync/record/rawjson"
)

// Type is what a column holds.
type Type string

// The types. A column is Empty until its field is something other than null,
// and is written as text meanwhile.
const (
	Empty     Type = ""
	Integer   Type = "integer"
	Number    Type = "number"
	Boolean   Type = "boolean"
	Timestamp Type = "timestamp"
	JSON      Type = "json" // objects and arrays
	Text      Type = "text"
)

// Written is the type that a destination gives to a column of type t.
func (t Type) Written() Type {
	if t == Empty {
		return Text
	}
	return t
}

// Widen is the narrowest type that holds the values of both.
func (t Type) Widen(other Type) Type {
	switch {
	case t == other, other == Empty:
		return t
	case t == Empty:
		return other
	case t == Integer && other == Number, t == Number && other == Integer:
		return Number
	}
	return Text
}

// TypeOf is the narrowest type that holds a JSON value without loss.
func TypeOf(value []byte) Type {
	switch rawjson.Kind(value) {
	case 'n':
		return Empty
	case 't', 'f':
		return Boolean
	case '{', '[':
		return JSON
	case '0':
		return numberType(value)
	}
	if _, ok := parseTime(value); ok {
		return Timestamp
	}
	return Text
}

func numberType(value []byte) Type {
	if !bytes.ContainsAny(value, ".eE") {
		if _, err := strconv.ParseInt(string(value), 10, 64); err != nil {
			return Text
		}
		return Integer
	}
	var shortest [32]byte
	if len(value) <= 15 && !bytes.ContainsAny(value, "eE") ||
		bytes.Equal(significantDigits(value), significantDigits(strconv.AppendFloat(shortest[:0], Float(value), 'e', -1, 64))) {
		return Number
	}
	return Text
}

func significantDigits(number []byte) []byte {
	if exponent := bytes.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	return bytes.Trim(bytes.ReplaceAll(number, []byte("."), nil), "-0")
}

// parseTime takes RFC 3339 down to microseconds, which is all that PostgreSQL and Parquet readers keep.
func parseTime(value []byte) (t time.Time, ok bool) {
	if len(value) < len(`"2006-01-02T15:04:05Z"`) || value[11] != 'T' || value[5] != '-' {
		return t, false
	}
	err := t.UnmarshalText(value[1 : len(value)-1])
	return t, err == nil && t.Nanosecond()%1000 == 0
}

// Int reads a cell of an Integer column.
func Int(cell []byte) int64 {
	n, _ := strconv.ParseInt(string(cell), 10, 64)
	return n
}

// Float reads a cell of a Number column.
func Float(cell []byte) float64 {
	f, _ := strconv.ParseFloat(string(cell), 64)
	return f
}

// Bool reads a cell of a Boolean column.
func Bool(cell []byte) bool { return cell[0] == 't' }

// Time reads a cell of a Timestamp column.
func Time(cell []byte) time.Time {
	t, _ := parseTime(cell)
	return t
}

var wordPattern = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

// isLabel reports whether a field's name says that its digits identify
// something, as an id or a phone number does, and measure nothing.
func isLabel(field string) bool {
	words := wordPattern.FindAllString(field, -1)
	if len(words) == 0 {
		return false
	}
	last := strings.TrimRight(strings.ToLower(words[len(words)-1]), "0123456789")
	switch last {
	case "id", "uuid", "sid", "number", "mobile", "cell", "tel", "fax", "msisdn", "extension", "zip", "postcode":
		return true
	case "from", "to", "caller", "callee", "sender", "recipient":
		return len(words) == 1
	}
	lower := strings.ToLower(field)
	return strings.HasSuffix(last, "phone") || strings.HasSuffix(lower, "phonenumber") || strings.HasSuffix(lower, "e164")
}
