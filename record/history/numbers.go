package history

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nyaruka/phonenumbers"
)

// numbers gives every spelling of a phone number one form.
type numbers struct {
	region string
	known  sync.Map // spelling to form: parsing is slow, and a thread repeats its few numbers
}

var (
	scheme    = regexp.MustCompile(`^(?i)(tel|sms|whatsapp):`)
	extension = regexp.MustCompile(`(?i)(x|ext\.?|#|;ext=) ?(\d+)$`)
)

// shortestNational keeps a short code from being read as a number in the region.
const shortestNational = 7

// normal is the number in E.164 form or, if it cannot be placed in a country, its digits.
func (n *numbers) normal(spelling string) string {
	if spelling == "" || spelling[0] == '+' && strings.Trim(spelling[1:], "0123456789") == "" {
		return spelling
	}
	form, known := n.known.Load(spelling)
	if !known {
		form = n.parse(spelling)
		n.known.Store(spelling, form)
	}
	return form.(string)
}

// dialable is normal with any extension kept.
func (n *numbers) dialable(spelling string) string {
	if parts := extension.FindStringSubmatch(spelling); parts != nil {
		return n.normal(spelling) + " x" + parts[2]
	}
	return n.normal(spelling)
}

func (n *numbers) parse(spelling string) string {
	bare := extension.ReplaceAllString(scheme.ReplaceAllString(spelling, ""), "")
	digits := phonenumbers.NormalizeDigitsOnly(bare)
	if len(digits) < shortestNational {
		return digits
	}
	// As dialled in the region, or else as an international number that has lost its +.
	for _, least := range []fit{inUse, possible} {
		if number, got := dialledIn(n.region, bare); got >= least {
			return phonenumbers.Format(number, phonenumbers.E164)
		}
		if number, got := dialledIn("", "+"+strings.TrimPrefix(digits, "00")); got >= least && mayLackPlus(bare) {
			return phonenumbers.Format(number, phonenumbers.E164)
		}
	}
	if strings.Contains(bare, "+") {
		return "+" + digits
	}
	return digits
}

// mayLackPlus is true of 447911123456. With ten digits, 646 555 0100 is far more often in New York than in New Zealand.
func mayLackPlus(spelling string) bool {
	const fewestDigits = 11
	digits := strings.TrimPrefix(phonenumbers.NormalizeDigitsOnly(spelling), "00")
	return len(digits) >= fewestDigits && digits[0] != '0'
}

// fit is how well a spelling passes for a number in some region.
type fit int

const (
	impossible fit = iota
	possible
	inUse
)

func dialledIn(region, spelling string) (*phonenumbers.PhoneNumber, fit) {
	number, err := phonenumbers.ParseAndKeepRawInput(spelling, region)
	if err != nil || phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
		return nil, impossible
	}
	if phonenumbers.IsValidNumber(number) {
		return number, inUse
	}
	// Where people dial a 0 first, the length alone would let in any other country's numbers.
	isNational := number.GetCountryCodeSource() == phonenumbers.PhoneNumber_FROM_DEFAULT_COUNTRY
	if isNational && phonenumbers.GetNddPrefixForRegion(region, true) == "0" && !strings.HasPrefix(phonenumbers.NormalizeDigitsOnly(spelling), "0") {
		return nil, impossible
	}
	return number, possible
}

// regionOf finds the country of the numbers that are written without +: the one that they fit best,
// of the countries of the other numbers and the suggested one. It is empty if most fit none.
func regionOf(spellings []string, suggested string) (best string) {
	const sample = 200
	var national []string
	votes, cast := map[string]int{}, 0
	for _, spelling := range spellings {
		switch isInternational := strings.Contains(spelling, "+"); {
		case isInternational && cast < sample:
			if number, err := phonenumbers.Parse(spelling, ""); err == nil {
				votes[phonenumbers.GetRegionCodeForCountryCode(int(number.GetCountryCode()))]++
				cast++
			}
		case !isInternational && len(national) < sample && len(spelling) >= shortestNational && !mayLackPlus(spelling):
			national = withValue(national, spelling)
		}
	}
	candidates := slices.SortedFunc(maps.Keys(votes), func(a, b string) int { return cmp.Or(votes[b]-votes[a], cmp.Compare(a, b)) })
	bestScore := -1
	for _, region := range withValue(candidates, suggested) {
		var score, misfits int
		for _, spelling := range national {
			_, got := dialledIn(region, spelling)
			if score += int(got); got == impossible {
				misfits++
			}
		}
		if score > bestScore && misfits <= len(national)/2 {
			best, bestScore = region, score
		}
	}
	return best
}

// SuggestedRegion is the country that --region names, or else that of a number in --person.
func SuggestedRegion(who []string, region string) string {
	return cmp.Or(region, regionOf(slices.DeleteFunc(slices.Clone(who), func(given string) bool { return !strings.HasPrefix(given, "+") }), ""))
}
