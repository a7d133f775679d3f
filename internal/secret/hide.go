package secret

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MinSubstring is the length from which a value is found inside a longer word.
// A shorter one could be there by chance, so it is found only as a whole word.
const MinSubstring = 6

// Hide is Scrub that also replaces each value whatever its case, accents,
// spacing and punctuation. It collapses white space.
func Hide(text string, values ...string) string {
	for _, value := range longestFirst(values) {
		if len(value) >= MinSubstring { // with any punctuation at its ends
			text = strings.ReplaceAll(text, value, Placeholder)
		}
		var hidden strings.Builder
		copied := 0
		for _, match := range find(text, value) {
			hidden.WriteString(text[copied:match.start] + Placeholder)
			copied = match.end
		}
		text = hidden.String() + text[copied:]
	}
	return strings.Join(strings.Fields(Scrub(text)), " ")
}

// Contains reports whether text holds any of the values, in any spelling that Hide knows.
func Contains(text string, values ...string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return len(find(text, value)) > 0 })
}

// longestFirst orders values so that hiding a short one cannot break up a longer one that holds it.
func longestFirst(values []string) []string {
	return slices.SortedFunc(slices.Values(values), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
}

// span is a range of a text's bytes.
type span struct{ start, end int }

// find returns the spellings of value in text, in order and without overlap.
func find(text, value string) []span {
	wanted, _ := fold(value)
	if wanted == "" {
		return nil
	}
	folded, sources := fold(text)
	var matches []span
	for first := 0; ; first++ {
		skipped := strings.Index(folded[first:], wanted)
		if skipped < 0 {
			return matches
		}
		first += skipped
		last := first + len(wanted) - 1
		match := span{sources[first].start, sources[last].end}

		startsInWord := first > 0 && sources[first-1].end == match.start
		endsInWord := last+1 < len(sources) && sources[last+1].start == match.end
		byChance := len(wanted) < MinSubstring && (startsInWord || endsInWord)
		overlaps := len(matches) > 0 && match.start < matches[len(matches)-1].end
		if !byChance && !overlaps {
			matches = append(matches, match)
		}
	}
}

// fold keeps a text's bare letters and digits, and tells where each of their bytes came from.
func fold(text string) (string, []span) {
	var folded strings.Builder
	folded.Grow(len(text))
	spans := make([]span, 0, len(text))
	for start := 0; start < len(text); {
		end, plain := start+1, text[start:start+1]
		if text[start] >= utf8.RuneSelf {
			end = start + norm.NFKD.NextBoundaryInString(text[start:], true)
			plain = norm.NFKD.String(text[start:end])
		}
		for _, r := range plain {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				size, _ := folded.WriteRune(unicode.ToLower(r))
				for range size {
					spans = append(spans, span{start, end})
				}
			}
		}
		start = end
	}
	return folded.String(), spans
}
