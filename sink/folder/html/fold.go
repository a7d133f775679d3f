package html

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// spellings are what a search takes for the same, beyond case and Unicode's compatibility forms.
// The script is given this table, so that both sides fold alike.
var spellings = func() map[string]string {
	table := map[string]string{
		"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ",
		"ة": "ه", "ى": "ي", "ی": "ي", "ک": "ك", "‘": "'", "’": "'", "“": `"`, "”": `"`,
	}
	for _, ignored := range [][2]rune{
		{0x0300, 0x036f},                   // accents
		{0x0591, 0x05bd}, {0x05c1, 0x05c2}, // Hebrew points
		{0x0640, 0x0640}, {0x064b, 0x065f}, {0x0670, 0x0670}, // Arabic lengthening and vowel marks
		{0x00ad, 0x00ad}, {0x200b, 0x200f}, {0xfe0e, 0xfe0f}, // invisible characters
	} {
		for r := ignored[0]; r <= ignored[1]; r++ {
			table[string(r)] = ""
		}
	}
	for digit := range rune(10) {
		table[string('٠'+digit)], table[string('۰'+digit)] = string('0'+digit), string('0'+digit)
	}
	return table
}()

// fold is a text as a search compares it. It must agree with foldWith in assets/find.js.
func fold(text string) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for _, r := range strings.ToLower(norm.NFKD.String(text)) {
		if r < utf8.RuneSelf {
			folded.WriteByte(byte(r))
		} else if other, has := spellings[string(r)]; has {
			folded.WriteString(other)
		} else {
			folded.WriteRune(r)
		}
	}
	return folded.String()
}
