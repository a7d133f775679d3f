package record

import (
	"regexp"
	"strings"
)

var (
	emailInText   = regexp.MustCompile(`[\w.+\-]+@[\w\-]+(\.[\w\-]+)+`)
	digitGroups   = regexp.MustCompile(`\+?\(?\d+`)
	betweenDigits = regexp.MustCompile(`^[ )./\-\x{a0}\x{2010}-\x{2015}]{0,3}$`)
	wordInText    = regexp.MustCompile(`[\pL\pM\d]+`)
	erasedTwice   = regexp.MustCompile(`\[erased\]([ '’\-]\[erased\])+`)
)

// Mentions reports whether a text has one of a person's phone numbers or e-mail addresses.
func Mentions(who Addressee, text string) bool { return WithoutAddresses(who, text) != text }

// WithoutAddresses cuts a person's phone numbers and e-mail addresses out of a text.
func WithoutAddresses(who Addressee, text string) string {
	text = emailInText.ReplaceAllStringFunc(text, func(email string) string { return erasedIf(who.HasAddress(email), email) })
	var left strings.Builder
	done, groups := 0, digitGroups.FindAllStringIndex(text, -1)
	// Other digits may stand next to a number, so every run of groups is tried.
	for first := range groups {
		start := groups[first][0]
		for last := first; start >= done && last < len(groups); last++ {
			const shortest, longest = len("5550100"), len("+44 (0) 20 - 7946 - 0000")
			end := groups[last][1]
			if end-start > longest || last > first && !betweenDigits.MatchString(text[groups[last-1][1]:groups[last][0]]) {
				break
			}
			if end-start >= shortest && who.HasAddress(text[start:end]) {
				left.WriteString(text[done:start] + ErasedText)
				done = end
			}
		}
	}
	return left.String() + text[done:]
}

// WithoutNames cuts each part of a person's names out of a text.
func WithoutNames(who Someone, text string) string {
	text = wordInText.ReplaceAllStringFunc(text, func(word string) string { return erasedIf(who.HasNamePart(word), word) })
	return erasedTwice.ReplaceAllLiteralString(text, ErasedText)
}

// NameParts splits a name as WithoutNames does.
func NameParts(name string) []string { return wordInText.FindAllString(name, -1) }

func erasedIf(theirs bool, text string) string {
	if theirs {
		return ErasedText
	}
	return text
}
