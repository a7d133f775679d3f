package rows

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// The number formats that stand in for lossy ones.
const (
	asStored   = "@"
	asDate     = "yyyy-mm-dd"
	asDateTime = "yyyy-mm-dd hh:mm:ss"
	asTime     = "hh:mm"
)

// builtInFormats are those that a file names by number alone. The others are read as stored.
var builtInFormats = map[string][]int{
	"0%":       {9},
	"0.00":     {2},
	"#,##0.00": {4, 7, 8, 39, 40, 43, 44},
	"0.00%":    {10},
	asDate:     {14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58},
	asDateTime: {22},
	asTime:     {18, 19, 20, 21, 32, 33},
}

// replaceLossyFormats makes every cell show its whole value. A format that adds
// to a number, as "+91"0 does, stays; one that rounds it or shows a date in
// some country's order does not.
func replaceLossyFormats(book *excelize.File, amountsAsShown bool) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	styles := book.Styles.CellXfs
	for i := range len(styles.Xf) {
		style, err := book.GetStyle(i)
		if err != nil {
			return err
		}
		replacement, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(losslessFormat(formatOf(style), amountsAsShown))})
		if err != nil {
			return err
		}
		styles.Xf[i] = styles.Xf[replacement]
	}
	return nil
}

var (
	// A token is quoted or escaped text, a colour or condition, padding, General, or one character.
	formatToken = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)|.`)
	// A plain format has only a whole number's digits, or depends on a condition, which excelize ignores.
	plainFormat = regexp.MustCompile(`^[#,]*0?(;|$)|\[[<>=]`)
)

func formatOf(style *excelize.Style) string {
	if style.CustomNumFmt != nil {
		return *style.CustomNumFmt
	}
	for code, ids := range builtInFormats {
		if slices.Contains(ids, style.NumFmt) {
			return code
		}
	}
	return asStored
}

func losslessFormat(code string, amountsAsShown bool) string {
	tokens := formatToken.FindAllString(code, -1)
	has := func(characters string) bool {
		return slices.ContainsFunc(tokens, func(token string) bool { return len(token) == 1 && strings.Contains(characters, token) })
	}
	isAmount := has(".,") && !has("%") && !strings.Contains(code, "+") // with a +, it is a phone number
	switch {
	case has("dDyY") && has("hH"):
		return asDateTime
	case has("dDyY"):
		return asDate
	case has("hH"):
		return asTime
	case has("eE"), plainFormat.MatchString(code), len(tokens) == 1, isAmount && !amountsAsShown:
		return asStored
	case has("0#"):
		return code
	}
	// Excelize drops the text around General or @ from a number, so these get a digit's place.
	section := func(place string) (text string) {
		for _, token := range tokens {
			if token == ";" {
				break
			}
			if token == "@" || strings.EqualFold(token, "general") {
				token = place
			}
			text += token
		}
		return text
	}
	number, text := section("0.##########"), "@"
	if has("@") && !has(";") {
		text = code
	}
	return strings.Join([]string{number, "-" + number, number, text}, ";")
}
