// Package secret keeps credentials, links' signatures and personal values out of
// text that is shown or stored.
//
// Scrub is for our own output, in which a credential appears as it was given.
// Hide is for what a server wrote, which may repeat a value in another spelling.
package secret

import (
	"regexp"
	"strings"
	"unicode"
)

// Placeholder stands where a secret was.
const Placeholder = "[hidden]"

// A shorter credential would blank out ordinary words and numbers.
const shortestCredential = 4

var (
	urlPassword = regexp.MustCompile(`(://[^:/@\s]*:)[^\s"]*@`)
	// A query ends before a backslash that escapes a quote, so that a line of JSON stays valid.
	linkQuery  = regexp.MustCompile(`(?i)(https?://[^\s"<>?]*\?)(?:[^\s"<>\\]|\\+u)+`)
	quotedJSON = regexp.MustCompile(`(?s)\{.*`)
)

// Scrub makes text fit for any output: one line with no control character, none
// of the credentials, no URL's password and no link's query.
func Scrub(text string, credentials ...string) string {
	for _, credential := range longestFirst(credentials) {
		if len(credential) >= shortestCredential {
			text = strings.ReplaceAll(text, credential, Placeholder)
		}
	}
	text = linkQuery.ReplaceAllString(text, "${1}"+Placeholder)
	text = urlPassword.ReplaceAllString(text, "${1}"+Placeholder+"@")
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// HideJSON cuts text at its first brace. A server that quotes a request may
// escape its values, and Hide would not know them again.
func HideJSON(text string) string { return quotedJSON.ReplaceAllString(text, Placeholder) }
