package record

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"odysync/record/rawjson"
)

// The looks that a rule can ask of a JSON value, and how such values are read.

func isString(value []byte) bool  { return rawjson.Kind(value) == '"' }
func isText(value []byte) bool    { return isString(value) && len(value) > len(`""`) }
func isProse(value []byte) bool   { return isText(value) && !isLink(value) }
func isBoolean(value []byte) bool { return rawjson.Kind(value) == 't' || rawjson.Kind(value) == 'f' }
func isFalse(value []byte) bool   { return rawjson.Kind(value) == 'f' }

func isIdentifier(value []byte) bool { return isText(value) || rawjson.Kind(value) == '0' }

// isObjects reports whether a value is an array that is empty or holds an object.
func isObjects(value []byte) bool {
	empty := rawjson.Kind(value) == '['
	for element := range rawjson.Elements(value) {
		if rawjson.Kind(element) == '{' {
			return true
		}
		empty = false
	}
	return empty
}

func numberOf(value []byte) (float64, bool) {
	n, err := strconv.ParseFloat(string(rawjson.Text(value)), 64)
	return n, err == nil && n >= 0 && n < 1e19
}

func isCount(value []byte) bool {
	n, ok := numberOf(value)
	return ok && n < 1e9
}

func isOverOne(value []byte) bool {
	n, ok := numberOf(value)
	return ok && n > 1
}

// isSet reports whether a value is anything but null, false, zero or empty.
func isSet(value []byte) bool {
	switch rawjson.Kind(value) {
	case 't':
		return true
	case '0', '"':
		return !isOneOf(value, "", "0", "-1", "false", "no", "null", "none")
	}
	return false
}

func isYes(value []byte) bool { return isOneOf(value, "true", "yes", "y", "1") || isTime(value) }

func isRefusal(value []byte) bool {
	return isOneOf(value, "blocked", "opted out", "opt out", "optedout", "unsubscribed", "stopped", "revoked", "do not contact")
}

func isOneOf(value []byte, choices ...string) bool {
	text := string(rawjson.Text(value))
	if len(text) > 0 && len(text) < 40 && unicode.IsLetter(rune(text[0])) {
		text = wordsOf(text)
	}
	return slices.Contains(choices, text)
}

var emailShape = regexp.MustCompile(`^[^@\s]+@[^@\s]+\.[^@\s]+$`)

func isEmail(value []byte) bool { return emailShape.Match(bytes.TrimSpace(rawjson.Text(value))) }

var (
	phoneShape = regexp.MustCompile(`^(?i)(tel:|sms:|whatsapp:)?[ (]*\+?[\d ()./\-\x{a0}\x{2010}-\x{2015}]{3,25}((x|ext\.?|#|;ext=) ?\d+)?$`)
	dateShape  = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
)

// isPhone takes short codes too, but only as text: a short number is likelier to be an id.
func isPhone(value []byte) bool {
	text := rawjson.Text(value)
	if rawjson.Kind(value) == '0' {
		return len(text) >= 10 && len(text) <= 15 && isDigits(text)
	}
	if international, found := bytes.CutPrefix(text, []byte("+")); found && isDigits(international) {
		return true // by far the commonest form, and much quicker to tell
	}
	return phoneShape.Match(text) && bytes.ContainsAny(text, "0123456789") && !dateShape.Match(text)
}

func isDigits(text []byte) bool { return len(text) > 0 && len(bytes.Trim(text, "0123456789")) == 0 }

// Times without a zone are taken as UTC.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 UTC", time.DateTime,
	"Mon, 2 Jan 2006 15:04:05 -0700", "Mon, 2 Jan 2006 15:04:05 GMT", "Mon, 2 Jan 2006 15:04:05 UTC",
}

// TimeOf reads a JSON value as a time: RFC 3339, RFC 1123, or Unix time in any unit.
func TimeOf(value []byte) (at time.Time, ok bool) {
	text := string(rawjson.Text(value))
	if len(text) < len("1000000000") || len(text) > 40 {
		return at, false
	}
	if !strings.Contains(text, ":") {
		return unixTime(value)
	}
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, at.Year() > 1970 // some servers write a zero time for none
		}
	}
	return at, false
}

// unixTime tells the unit by the size: only one puts a time between 2001 and 2128.
func unixTime(value []byte) (time.Time, bool) {
	n, ok := numberOf(value)
	for perSecond := 1.0; ok && perSecond <= 1e9; perSecond *= 1000 {
		if seconds := n / perSecond; seconds >= 1e9 && seconds < 5e9 {
			return time.UnixMicro(int64(n * (1e6 / perSecond))).UTC(), true
		}
	}
	return time.Time{}, false
}

func isTime(value []byte) bool {
	_, ok := TimeOf(value)
	return ok
}

func (f fact) time() time.Time {
	at, ok := TimeOf(f.value)
	if !ok {
		return time.Time{}
	}
	return at
}

// durationOf reads a number of seconds, "1:02:03" or "90s".
func durationOf(value []byte) (time.Duration, bool) {
	var seconds float64
	for part := range bytes.SplitSeq(bytes.TrimSuffix(rawjson.Text(value), []byte("s")), []byte(":")) {
		n, ok := numberOf(part)
		if seconds = seconds*60 + n; !ok || seconds > 1e9 {
			return 0, false
		}
	}
	return time.Duration(seconds * float64(time.Second)), true
}

func isDuration(value []byte) bool {
	_, ok := durationOf(value)
	return ok
}

// Direction is which way a message or call went, as the business sees it.
type Direction string

// The directions. It is empty where a record does not say.
const (
	Inbound  Direction = "inbound"
	Outbound Direction = "outbound"
)

var directionWords = map[string]Direction{
	"inbound": Inbound, "incoming": Inbound, "in": Inbound, "received": Inbound,
	"contact": Inbound, "customer": Inbound, "client": Inbound, "external": Inbound,
	"outbound": Outbound, "outgoing": Outbound, "out": Outbound, "sent": Outbound, "me": Outbound,
	"agent": Outbound, "business": Outbound, "staff": Outbound, "assistant": Outbound, "ai": Outbound, "bot": Outbound,
}

// directionIn finds a direction among the words of a text such as "outbound-api" or "SMS_IN".
func directionIn(text []byte) Direction {
	if direction, found := directionWords[string(text)]; found || len(text) > 40 {
		return direction
	}
	for word := range strings.FieldsSeq(wordsOf(string(text))) {
		if direction, found := directionWords[word]; found {
			return direction
		}
	}
	return ""
}

func isDirection(value []byte) bool { return isText(value) && directionIn(rawjson.Text(value)) != "" }

func (f fact) direction() Direction {
	if !isBoolean(f.value) {
		return directionIn(rawjson.Text(f.value))
	}
	// A flag such as isInbound has its direction in its name.
	if (directionIn([]byte(f.key)) == Outbound) == (rawjson.Kind(f.value) == 't') {
		return Outbound
	}
	return Inbound
}

// IsPhone reports whether a text is spelled like a phone number.
func IsPhone(text string) bool { return isPhone(appendQuoted(nil, text)) }
