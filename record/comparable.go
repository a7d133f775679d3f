package record

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"odysync/record/rawjson"
)

// SameRecord reports whether two JSON values have one comparable form.
func SameRecord(a, b []byte) bool {
	return bytes.Equal(a, b) || bytes.Equal(Comparable(a), Comparable(b))
}

// Comparable is the form in which records are compared. The order of keys, white space,
// the way a character is escaped, and a link's signature and expiry leave no trace in it.
func Comparable(json []byte) []byte {
	return appendComparable(make([]byte, 0, len(json)), bytes.TrimSpace(json), 0)
}

func appendComparable(form, value []byte, depth int) []byte {
	switch kind := rawjson.Kind(value); {
	case depth > maxDepth:
	case kind == '{':
		return appendMembers(form, membersOf(value), depth)
	case kind == '[':
		form = append(form, '[')
		for element := range rawjson.Elements(value) {
			form = append(appendComparable(form, element, depth+1), ',')
		}
		return append(form, ']')
	case isLink(value):
		return appendText(form, []byte(StableLink(string(rawjson.Text(value)))))
	case kind == '"':
		// Text that does not decode cleanly stays as it was sent, or two texts could become one.
		if text := rawjson.Text(value); !bytes.Contains(text, []byte(string(utf8.RuneError))) {
			return appendText(form, text)
		}
	}
	return append(form, value...)
}

// appendText puts the length first, so that no text can pass for the structure around it.
func appendText(form, text []byte) []byte {
	return append(append(strconv.AppendInt(append(form, '$'), int64(len(text)), 10), ':'), text...)
}

type member struct{ key, value []byte }

func membersOf(object []byte) []member {
	members := make([]member, 0, 16)
	for key, value := range rawjson.Members(object) {
		members = append(members, member{rawjson.Text(key), value})
	}
	return members
}

func appendMembers(form []byte, members []member, depth int) []byte {
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	var linkKeys []string
	for _, m := range members {
		if isLink(m.value) {
			linkKeys = append(linkKeys, wordsOf(string(m.key)))
		}
	}
	form = append(form, '{')
	for _, m := range members {
		if linkKeys == nil || !isExpiryOf(linkKeys, wordsOf(string(m.key))) {
			form = append(appendComparable(appendText(form, m.key), m.value, depth+1), ',')
		}
	}
	return append(form, '}')
}

var (
	expiryKey    = path(`(.*?) (expires?|expiry|expiration|valid until|ttl)( (at|in|on|time|seconds))?`)
	plainLinkKey = path(`((signed|download|content|media|file) )?(url|uri|link|href|src)`)
)

// isExpiryOf reports whether a key tells when one of the links beside it expires:
// expiresAt beside url, or recordingExpiresAt beside recordingUrl, but not insuranceExpiresAt.
func isExpiryOf(linkKeys []string, key string) bool {
	parts := expiryKey().FindStringSubmatch(key)
	if parts == nil {
		return false
	}
	owner := parts[1]
	return plainLinkKey.matches(owner) || slices.ContainsFunc(linkKeys, func(link string) bool {
		if owner == "" {
			return plainLinkKey.matches(link)
		}
		return strings.HasPrefix(link, owner)
	})
}
