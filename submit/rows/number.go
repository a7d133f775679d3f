package rows

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/unicode/norm"
)

var (
	exponent   = regexp.MustCompile(`^[+-]?\d([.,]\d+[eE]\+?|[eE]\+)\d{1,2}$`)
	wholeFloat = regexp.MustCompile(`^(\+?\d+)[.,]00?$`)
	bareNumber = regexp.MustCompile(`^[+-]?[\d.,]*\d$`)
)

// Key returns a key of the user's own, unless it is a bare number.
func Key(cell string) (string, error) {
	if bareNumber.MatchString(cell) || exponent.MatchString(cell) {
		return "", errors.New("is a bare number, which another list will use again: say what it counts, as in invoice-1042")
	}
	return cell, nil
}

// Unguard takes off what pasting and spreadsheets put around a text: invisible marks, and a ' or ="…".
func Unguard(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.Is(unicode.Cf, r) || unicode.IsSpace(r) })
	if text, formula := strings.CutPrefix(cell, `="`); formula {
		return strings.TrimSuffix(text, `"`)
	}
	return strings.TrimPrefix(cell, "'")
}

// Digits undoes what typing, pasting and spreadsheets do to a number that is
// really text: wide digits, invisible marks, a guarding ' or ="…", a closing ".0".
// It refuses one that was rounded to a form such as 1.41556E+10.
func Digits(cell string) (string, error) {
	cell = strings.Map(func(r rune) rune {
		switch {
		case r < unicode.MaxASCII:
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Pd, r), r == '\u2212':
			return '-'
		}
		return r
	}, norm.NFKC.String(cell))
	cell = strings.Trim(cell, `'="‘’ `)
	if strings.HasSuffix(cell, "0") {
		cell = wholeFloat.ReplaceAllString(cell, "$1")
	}
	if strings.ContainsAny(cell, "eE") && exponent.MatchString(cell) {
		return "", errors.New("was rounded by a spreadsheet into scientific notation (E+), so digits are lost: " +
			"format the column as text and fill it again from the source")
	}
	return cell, nil
}

// Region returns the two-letter code of a country that has phone numbers.
func Region(code string) (string, error) {
	code = strings.ToUpper(strings.TrimSpace(code))
	if code == "UK" {
		code = "GB"
	}
	if code != "" && phonenumbers.GetCountryCodeForRegion(code) == 0 {
		return "", fmt.Errorf("%q is not a country code: use two letters, such as US, GB or NG", code)
	}
	return code, nil
}

// Phone returns a phone number in E.164 form. One without a country code is read
// as dialled in region, and is an error if region is empty.
func Phone(cell, region string) (string, error) {
	text, err := Digits(cell)
	if err != nil {
		return "", err
	}
	text = strings.TrimPrefix(strings.ToLower(text), "tel:")
	// The library would dial letters as keys, and drop an extension or a second number.
	if strings.HasPrefix(text, "-") || strings.ContainsFunc(text, notInPhoneNumber) || hasSecondNumber(text, region) {
		return "", errors.New("is not one phone number: remove any letters, extension or second number")
	}
	national := !strings.HasPrefix(strings.TrimLeft(text, "([ "), "+")
	if national && region == "" {
		return "", errors.New("has no country code: start it with +, or name the country with --region, as in --region US")
	}
	number, err := parsePhone(text, region)
	if national && (err != nil || !phonenumbers.IsValidNumber(number)) {
		abroad, err := phonenumbers.Parse("+"+strings.TrimPrefix(text, "00"), "")
		if err == nil && phonenumbers.IsValidNumber(abroad) {
			return "", fmt.Errorf("is no number in %s, but looks like a foreign one that lost its +: write it with + and the country code", region)
		}
	}
	if err != nil || !hasFittingLength(number) {
		return "", errors.New("has too few or too many digits for its country, or an unknown country code: check it against the source")
	}
	return phonenumbers.Format(number, phonenumbers.E164), nil
}

// hasSecondNumber tells 0803 123 4567/68, which is two lines, from 030/123456.
func hasSecondNumber(text, region string) bool {
	slash := strings.LastIndexByte(text, '/')
	if slash < 0 {
		return false
	}
	first, err := phonenumbers.Parse(text[:slash], region)
	return err == nil && phonenumbers.IsValidNumber(first)
}

// hasFittingLength passes a mobile number in a range that is newer than the
// library, but no typing error that only some service number's length would excuse.
func hasFittingLength(number *phonenumbers.PhoneNumber) bool {
	if phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
		return false
	}
	lengths := numberingPlans()[strconv.Itoa(int(number.GetCountryCode()))].mobileLengths
	return len(lengths) == 0 || slices.Contains(lengths, int32(len(phonenumbers.GetNationalSignificantNumber(number)))) ||
		phonenumbers.IsValidNumber(number)
}

type numberingPlan struct {
	trunkPrefix   *regexp.Regexp // finds a national number that does not stand as it is written
	mobileLengths []int32        // empty if they are those of all numbers
}

// numberingPlans are by calling code.
var numberingPlans = sync.OnceValue(func() map[string]numberingPlan {
	plans := map[string]numberingPlan{}
	regions, _ := phonenumbers.MetadataCollection() // the library has loaded it already
	for _, region := range regions.GetMetadata() {
		if code := int(region.GetCountryCode()); phonenumbers.GetRegionCodeForCountryCode(code) == region.GetId() {
			plans[strconv.Itoa(code)] = numberingPlan{
				trunkPrefix:   regexp.MustCompile(`^(?:0|` + cmp.Or(region.GetNationalPrefixForParsing(), "0") + `)`),
				mobileLengths: region.GetMobile().GetPossibleLength(),
			}
		}
	}
	return plans
})

var phoneMarks = strings.NewReplacer(" ", "", "-", "", ".", "", "(", "", ")", "")

// parsePhone is phonenumbers.Parse, which would be half of the time that planning
// takes, with a short cut for a calling code followed by a plain national number.
func parsePhone(text, region string) (*phonenumbers.PhoneNumber, error) {
	digits, international := strings.CutPrefix(text, "+")
	digits = phoneMarks.Replace(digits)
	for size := 1; international && size <= 3 && size < len(digits); size++ {
		if prefix := numberingPlans()[digits[:size]].trunkPrefix; prefix != nil && !prefix.MatchString(digits[size:]) {
			code, _ := strconv.ParseInt(digits[:size], 10, 32)
			if national, err := strconv.ParseUint(digits[size:], 10, 64); err == nil {
				return &phonenumbers.PhoneNumber{CountryCode: new(int32(code)), NationalNumber: &national}, nil
			}
		}
	}
	return phonenumbers.Parse(text, region)
}

func notInPhoneNumber(r rune) bool {
	return !unicode.IsDigit(r) && !strings.ContainsRune("+-. ()[]/", r)
}
