package rows

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// notCalculated stands for a formula that was saved without its result.
const notCalculated = "#NOT CALCULATED"

var errNotUTF8 = errors.New("is not UTF-8 text: the file was saved in a legacy code page such as Windows-1252; save the original as CSV UTF-8 or .xlsx")

var (
	// formulaError is a cell that is one, in any language: #N/A, #WERT!, #¡VALOR!, #Н/Д, Err:502, or #### for want of room.
	formulaError = regexp.MustCompile(`^(#[¡¿]?\p{Lu}[\p{Lu}/0_ ]*[!?]|#\p{Lu}[/.]\p{Lu}\.?|#(NV|PUUTTUU|SAKNAS|YOK|HIÁNYZIK|GETTING_DATA)|(Err|Fehler): ?\d{3}|#{3,})$`)
	// pastedError is one that a formula or a merge has set into a longer text, where #SALE! would be a hashtag.
	pastedError = regexp.MustCompile(`#(N/[ADB]\b|NV\b|¡\p{Lu}+!|¿\p{Lu}+\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR|FIELD|WERT|BEZUG|VALEUR|VALOR)!|(NAME|NOM)\?)|\bErr:5\d\d\b`)
	// misdecoded is UTF-8 that was read as Windows-1252 or Mac Roman and saved again: Ã© for é, â€™ for ’.
	misdecoded = regexp.MustCompile(`[ÂÃ]` + secondByte + `|[ÄÅÐÑØÙ]` + secondByte + `\pL|â[€‚„œ˜ž]|á[º»¸¹]` + secondByte + `|ðŸ|ï»¿|‚Ä[ôòúùìî¶¢]|\pL√[©®°≥∫±ßºâ§∂£™≠]`)
)

// secondByte is how Windows-1252 shows a byte that continues a UTF-8 character.
const secondByte = `[\x{80}-\x{BF}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]`

// clean gives one spelling to text that looks the same, so that saving a file
// again does not edit its rows.
func clean(cell string) (string, error) {
	cell = strings.TrimFunc(cell, isPadding)
	if strings.Contains(cell, "\r") {
		cell = strings.ReplaceAll(strings.ReplaceAll(cell, "\r\n", "\n"), "\r", "\n")
	}
	for _, r := range cell {
		if r == utf8.RuneError {
			return "", errNotUTF8
		}
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return "", fmt.Errorf("holds the control character %U: remove it", r)
		}
	}
	switch {
	case cell == notCalculated:
		return "", errors.New("is a formula that was never calculated: open the file in a spreadsheet, recalculate it and save it")
	case formulaError.MatchString(cell):
		return "", fmt.Errorf("is the spreadsheet error %q: correct the formula, and save the file from a spreadsheet", cell)
	}
	return norm.NFC.String(cell), nil
}

// missingValues are what databases, scripts and spreadsheets write where they have no value.
var missingValues = []string{
	"NULL", "null", "(null)", `\N`, "None", "NaN", "nan", "NaT", "undefined", "N/A", "n/a", "<NA>", "<nil>", "[object Object]", "Loading...", "Loading…",
}

// CheckText reports why a cell is not fit for a person to read.
func CheckText(text string) error {
	if slices.Contains(missingValues, text) {
		return fmt.Errorf("is %q, which stands for a missing value: fill it in", text)
	}
	if strings.ContainsAny(text, "#:") {
		if found := pastedError.FindString(text); found != "" {
			return fmt.Errorf("holds the spreadsheet error %q: correct the formula that made it", found)
		}
	}
	if strings.ContainsAny(text, "ÂÃÄÅÐÑØÙâáðï√") {
		if found := misdecoded.FindString(text); found != "" {
			return fmt.Errorf("holds garbled characters, %q: the file was once opened in the wrong encoding; export it again, and use it as it is", found)
		}
	}
	return nil
}

// Unguard takes off what pasting and spreadsheets put around a text: invisible marks, and a ' or ="…".
func Unguard(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.Is(unicode.Cf, r) || unicode.IsSpace(r) })
	if text, formula := strings.CutPrefix(cell, `="`); formula {
		return strings.TrimSuffix(text, `"`)
	}
	return strings.TrimPrefix(cell, "'")
}

func isPadding(r rune) bool {
	return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\u200b'
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimFunc(cell, isPadding) != "" })
}
