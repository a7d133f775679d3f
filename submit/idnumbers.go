package submit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/language"

	"odysync/api/toden"
	"odysync/internal/secret"
	"odysync/submit/rows"
)

// No error here quotes its cell: with columns mixed up, any cell may hold an ID number.

func readCountry(cell string) (string, error) {
	code := rows.Fold(cell)
	if named, _ := rows.Region(code); len(code) > 3 && named != "" {
		return named, nil
	}
	region, err := language.ParseRegion(code)
	if err != nil || !region.IsCountry() {
		return "", errors.New("is not a country code: use two letters, such as NG")
	}
	return region.Canonicalize().String(), nil
}

var (
	knownIDTypes = map[string]string{
		"bvn": "bvn", "nin": "nin", "taxid": "tax-id", "vnin": "vnin", "phonenumber": "phone-number", "ninphone": "nin-phone",
	}
	otherIDType  = regexp.MustCompile(`^[a-z][a-z_-]*\d{0,3}$`)
	idSeparators = strings.NewReplacer(" ", "", "-", "", "(", "", ")", "")
)

var idTypeHeading = regexp.MustCompile(`^(?:customer|client)?(bvn|vnin|nin|taxid)(?:number|no|num)?$`)

// idTypeIn is the type that a folded heading such as "bvnnumber" names, if any.
func idTypeIn(heading string) string {
	if parts := idTypeHeading.FindStringSubmatch(heading); parts != nil {
		return knownIDTypes[parts[1]]
	}
	return ""
}

// readIDType also takes the heading of the ID numbers: a BVN would pass for a NIN, and be billed as one.
func readIDType(cell, numbersHeading string) (string, error) {
	known := knownIDTypes[rows.Fold(cell)]
	if headed := idTypeIn(rows.Fold(numbersHeading)); headed != "" && headed != known {
		return "", fmt.Errorf("is not %s, but the ID numbers are read from the column %q: correct one or the other", headed, numbersHeading)
	}
	if known != "" {
		return known, nil
	}
	if name := strings.ReplaceAll(strings.ToLower(cell), " ", "-"); otherIDType.MatchString(name) {
		return name, nil // Toden adds types
	}
	return "", errors.New("is not an ID type: use one such as bvn, nin, tax-id, vnin, phone-number or nin-phone")
}

var grouped = regexp.MustCompile(`^\d{1,3}(,\d{3})+(\.0+)?$`)

// readUserID takes an id that is a number as the number, however it was saved, and any other as it was typed.
func readUserID(cell string) (string, error) {
	switch number, err := rows.Digits(cell); {
	case grouped.MatchString(number):
		return "", errors.New("has thousands separators: format the column as text and fill it again from the source")
	case number == "" || strings.Trim(number, "0123456789") != "":
		return cmp.Or(rows.Unguard(cell), cell), err
	default:
		return number, nil
	}
}

func readIDNumber(cell, country, idType string) (string, error) {
	const lostZero = "it may have lost a leading zero in a spreadsheet; format the column as text and fill it again from the source"
	number, err := rows.Digits(cell)
	switch {
	case err != nil:
		return "", err
	case rows.Fold(number) == "":
		return "", errors.New("has no letters or digits: fill it in")
	case country != "NG" || knownIDTypes[rows.Fold(idType)] == "":
		return number, nil
	}
	number = idSeparators.Replace(number)
	isPhone := strings.Contains(idType, "phone")
	switch {
	case idType == "vnin" && len(number) != 16:
		return "", fmt.Errorf("has %d characters, but a vnin has 16: check it against the source", len(number))
	case idType == "vnin":
		return number, nil
	case strings.Trim(number, "0123456789") != "" && (!isPhone || strings.TrimRight(number, "0123456789") != "+"):
		return "", fmt.Errorf("holds more than digits, which a %s does not: check it against the source", idType)
	case len(number) < 11:
		return "", fmt.Errorf("has %d digits, but a %s has 11: %s", len(number), idType, lostZero)
	case len(number) > 11 && !isPhone:
		return "", fmt.Errorf("has %d digits, but a %s has 11: check it against the source", len(number), idType)
	}
	return number, nil
}

// maskID leaves two characters of a long number, for a person to tell rows apart.
func maskID(number string) string {
	characters := []rune(number)
	if len(characters) < 8 {
		return "********"
	}
	return strings.Repeat("*", len(characters)-2) + string(characters[len(characters)-2:])
}

var idLike = regexp.MustCompile(`\w*\d([\s().-]*\d){8,}\w*`)

// maskLongNumbers masks whatever in a text has the digits to be an ID number.
func maskLongNumbers(text string) string { return idLike.ReplaceAllStringFunc(text, maskID) }

// hideID masks a text that holds the number, however it is spaced.
func hideID(text, number string) string {
	if secret.Contains(text, toden.Spellings(number)...) {
		return maskID(number)
	}
	return text
}
