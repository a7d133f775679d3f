package history

import (
	"regexp"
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
	for _, fits := range []func(*phonenumbers.PhoneNumber) bool{phonenumbers.IsValidNumber, isWholeNumber} {
		for _, reading := range []string{bare, "+" + strings.TrimPrefix(digits, "00")} {
			if parsed, err := phonenumbers.Parse(reading, n.region); err == nil && fits(parsed) {
				return phonenumbers.Format(parsed, phonenumbers.E164)
			}
		}
	}
	if strings.Contains(bare, "+") {
		return "+" + digits
	}
	return digits
}

func isWholeNumber(number *phonenumbers.PhoneNumber) bool {
	return phonenumbers.IsPossibleNumberWithReason(number) == phonenumbers.IS_POSSIBLE
}

// regionVotes finds the country of most of the first numbers that it is shown.
type regionVotes struct {
	votes map[int32]int
	cast  int
	best  int32
}

func (r *regionVotes) add(spelling string) {
	const enough = 200
	if r.cast >= enough || !strings.Contains(spelling, "+") {
		return
	}
	parsed, err := phonenumbers.Parse(spelling, "")
	if err != nil {
		return
	}
	if r.votes == nil {
		r.votes = map[int32]int{}
	}
	code := parsed.GetCountryCode()
	r.cast++
	r.votes[code]++
	if r.votes[code] > r.votes[r.best] {
		r.best = code
	}
}

func (r *regionVotes) region() string { return phonenumbers.GetRegionCodeForCountryCode(int(r.best)) }
