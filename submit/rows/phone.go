package rows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// Region returns the two-letter code of a country that has phone numbers.
func Region(code string) (string, error) {
	region := regionsByName()[Fold(code)]
	if region == "" && strings.TrimSpace(code) != "" {
		return "", fmt.Errorf("%q is not a country code: use two letters, such as US, GB or NG", code)
	}
	return region, nil
}

// regionsByName knows each country by its folded codes and its English name.
var regionsByName = sync.OnceValue(func() map[string]string {
	regions := map[string]string{"uk": "GB", "greatbritain": "GB", "england": "GB", "unitedstatesofamerica": "US"}
	for code := range phonenumbers.GetSupportedRegions() {
		regions[Fold(code)] = code
		if region, err := language.ParseRegion(code); err == nil {
			regions[Fold(region.ISO3())], regions[Fold(display.English.Regions().Name(region))] = code, code
		}
	}
	delete(regions, "")
	return regions
})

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
	number, err := phonenumbers.Parse(text, region)
	if national && mayBeForeign(text, region, number) {
		return "", fmt.Errorf("looks like a number that has lost its +, more than one dialled in %s: write it with + and the country code", region)
	}
	switch {
	case err != nil || !hasFittingLength(number):
		return "", errors.New("has too few or too many digits for its country, or an unknown country code: check it against the source")
	case isPlaceholder(number):
		return "", errors.New("is a placeholder, or no number that can be dialled: put in the real one, or remove the row")
	}
	return phonenumbers.Format(number, phonenumbers.E164), nil
}

// PhoneIn is Phone for a row that also names a country. A calling code, such as
// 91, is part of the number. A country's name may be only that of an address, so
// it does not overrule region.
func PhoneIn(cell, region string, country Cell) (string, error) {
	if country.Text == "" || strings.Contains(cell, "+") {
		return Phone(cell, region)
	}
	digits, _ := Digits(country.Text) // one that was rounded is no code
	code, err := strconv.Atoi(strings.Trim(digits, "()"))
	isCallingCode := err == nil && Fold(country.Heading) != "country" // there, a number is a database's id
	own := regionsByName()[Fold(country.Text)]
	if isCallingCode {
		own = phonenumbers.GetRegionCodeForCountryCode(code)
	}
	switch {
	case own == phonenumbers.UNKNOWN_REGION:
		return "", fmt.Errorf("has no + of its own, and %s holds no country's calling code: correct it", country.Heading)
	case own == "", phonenumbers.GetCountryCodeForRegion(own) == phonenumbers.GetCountryCodeForRegion(region):
		return Phone(cell, region)
	case region == "", isCallingCode:
		return Phone(cell, own)
	}
	there, thereErr := Phone(cell, own)
	here, err := Phone(cell, region)
	switch {
	case thereErr != nil:
		return here, err
	case err == nil && here != there:
		return "", fmt.Errorf("could be a number in %q, the row's country, or in that of --region: write it with + and the country code, or leave out --region", own)
	}
	return there, nil
}

// mayBeForeign reports whether a number without a + is one abroad, and either
// none at home or written without the 0 that people dial at home.
func mayBeForeign(text, region string, home *phonenumbers.PhoneNumber) bool {
	// The first test is the quicker, and the second takes in the other countries that share the region's code.
	validAtHome := home != nil && (phonenumbers.IsValidNumberForRegion(home, region) || phonenumbers.IsValidNumber(home))
	dialsZero := phonenumbers.GetNddPrefixForRegion(region, true) == "0"
	if validAtHome && (!dialsZero || startsWithZero(text) || !startsWithZero(phonenumbers.Format(home, phonenumbers.NATIONAL))) {
		return false
	}
	abroad, err := phonenumbers.Parse("+"+strings.TrimPrefix(text, "00"), "")
	if err != nil || !phonenumbers.IsValidNumber(abroad) {
		return false
	}
	if !validAtHome {
		return true
	}
	isSame := phonenumbers.IsNumberMatchWithNumbers(home, abroad) == phonenumbers.EXACT_MATCH
	return !isSame && phonenumbers.GetNumberType(abroad) != phonenumbers.FIXED_LINE
}

func startsWithZero(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, "([ "), "0") }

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
	lengths := mobileLengths()[number.GetCountryCode()]
	return len(lengths) == 0 || slices.Contains(lengths, int32(len(phonenumbers.GetNationalSignificantNumber(number)))) ||
		phonenumbers.IsValidNumber(number)
}

// mobileLengths are by calling code, and empty where they are those of all numbers.
var mobileLengths = sync.OnceValue(func() map[int32][]int32 {
	lengths := map[int32][]int32{}
	regions, _ := phonenumbers.MetadataCollection() // the library has loaded it already
	for _, region := range regions.GetMetadata() {
		if code := region.GetCountryCode(); phonenumbers.GetRegionCodeForCountryCode(int(code)) == region.GetId() {
			lengths[code] = region.GetMobile().GetPossibleLength()
		}
	}
	return lengths
})

// isPlaceholder knows what people type into a form that insists on a number.
func isPlaceholder(number *phonenumbers.PhoneNumber) bool {
	const northAmerica = 1 // no area code there starts with 0 or 1
	digits := phonenumbers.GetNationalSignificantNumber(number)
	switch {
	case strings.Trim(digits, digits[:1]) == "", strings.Contains("01234567890 9876543210", digits):
		return true
	case number.GetCountryCode() == northAmerica:
		return digits[0] < '2'
	}
	return digits[0] == '0' && !phonenumbers.IsValidNumber(number)
}

func notInPhoneNumber(r rune) bool {
	return !unicode.IsDigit(r) && !strings.ContainsRune("+-. ()[]/", r)
}
