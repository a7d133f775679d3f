package rows

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A numberFormat is as much of a cell's format as decides what its number means.
// The zero value shows the number as it is stored.
type numberFormat struct {
	timeLayout string // a date or time is shown in ISO form, whatever its locale
	percent    bool
	mask       []string // digit places and the text between them, as in 0000 000 0000 or "INV-"0
}

type xmlStyles struct {
	Custom []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Cells []struct {
		ID int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

func (b *workbook) readStyles(styles *xmlStyles) error {
	formats := map[int]numberFormat{}
	for code, ids := range builtInFormats {
		for _, id := range ids {
			formats[id] = parseFormat(code)
		}
	}
	for _, custom := range styles.Custom {
		formats[custom.ID] = parseFormat(custom.Code)
	}
	for _, cell := range styles.Cells {
		b.formats = append(b.formats, formats[cell.ID])
	}
	return nil
}

var (
	// builtInFormats are those that a file names by number alone, by what they show.
	builtInFormats = map[string][]int{
		"0%":    {9, 10},
		"ymd":   {14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58},
		"ymd h": {22},
		"h":     {18, 19, 20, 21, 32, 33},
	}
	// A token is quoted or escaped text, a colour or condition, padding, or one character.
	formatToken = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|.`)
)

func parseFormat(code string) numberFormat {
	tokens := formatToken.FindAllString(code, -1)
	has := func(characters string) bool {
		return slices.ContainsFunc(tokens, func(token string) bool { return len(token) == 1 && strings.Contains(characters, token) })
	}
	switch {
	case has("dDyY") && has("hH"):
		return numberFormat{timeLayout: time.DateTime}
	case has("dDyY"):
		return numberFormat{timeLayout: time.DateOnly}
	case has("hH"):
		return numberFormat{timeLayout: "15:04"}
	case has("%"):
		return numberFormat{percent: true}
	case has("0#") && !has(".,;?eE") && !strings.ContainsAny(code, "[_*"):
		return numberFormat{mask: tokens}
	}
	return numberFormat{}
}

func (f numberFormat) show(stored string, from1904 bool) string {
	const precision, daysTo9999 = 15, 3e6 // a spreadsheet keeps 15 digits
	number, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	switch {
	case err != nil:
		return stored
	case math.Abs(number) >= 1e15:
		return strconv.FormatFloat(number, 'E', precision-1, 64) // shown as damaged, which it is
	case f.timeLayout != "" && 0 <= number && number < daysTo9999:
		return serialTime(number, from1904).Format(f.timeLayout)
	case f.mask != nil && number >= 0 && number == math.Trunc(number):
		return fillMask(f.mask, strconv.FormatInt(int64(number), 10))
	}
	suffix := ""
	if f.percent {
		number, suffix = 100*number, "%"
	}
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', precision, 64), 64)
	return strconv.FormatFloat(number, 'f', -1, 64) + suffix
}

func serialTime(days float64, from1904 bool) time.Time {
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		days++ // the count takes 1900 for a leap year
	}
	return time.Unix(start.Unix()+int64(math.Round(days*24*60*60)), 0).UTC()
}

// fillMask sets digits into their places from the right. The first place takes all that are left.
func fillMask(mask []string, digits string) (text string) {
	isPlace := func(token string) bool { return token == "0" || token == "#" }
	first := slices.IndexFunc(mask, isPlace)
	for i, token := range slices.Backward(mask) {
		switch {
		case !isPlace(token):
			token = strings.Trim(strings.TrimPrefix(token, `\`), `"`)
		case digits == "":
			token = strings.TrimPrefix(token, "#")
		case i == first:
			token = digits
		default:
			digits, token = digits[:len(digits)-1], digits[len(digits)-1:]
		}
		text = token + text
	}
	return text
}
