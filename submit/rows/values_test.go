package rows

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nyaruka/phonenumbers"
	"pgregory.net/rapid"
)

// expect compares a result with want, or an error with the words after "!".
func expect(t *testing.T, input, want, got string, err error) {
	t.Helper()
	if cause, isError := strings.CutPrefix(want, "!"); isError {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %q, %v; want an error with %q", input, got, err, cause)
		}
	} else if got != want {
		t.Errorf("%q: got %q, %v; want %q", input, got, err, want)
	}
}

func TestPhone(t *testing.T) {
	for _, c := range [][3]string{
		{"\u202a+1 (512) 555\u20110123\u202c", "", "+15125550123"},
		{"＋１５１２５５５０１２３", "", "+15125550123"},
		{`="+15125550123"`, "", "+15125550123"},
		{"tel:+1-512-555-0123", "", "+15125550123"},
		{"(+44) (0)7911 123456", "US", "+447911123456"},
		{"15125550123.0", "US", "+15125550123"},
		{"0803 123 4567", "NG", "+2348031234567"},
		{"001 512 555 0123", "GB", "+15125550123"},
		{"5125550123", "", "!--region"},
		{"1.41556E+10", "US", "!scientific notation"},
		{"1,41556E+10", "US", "!scientific notation"},
		{"447911123456", "US", "!lost its +"},
		{"555-0123", "US", "!too few"},
		{"-1069", "US", "!not one phone number"},
		{"+1 512 555 O123", "", "!not one phone number"},
		{"+15125550123 x4", "", "!not one phone number"},
		{"+15125550123 / +15125550124", "", "!second number"},
		{"+234 803 123 4567/68", "", "!second number"},
		{"0803 123 4567/8", "NG", "!second number"},
		{"+49 30 123456 / 654321", "", "!second number"},
		{"0171/1234567", "DE", "+491711234567"},
		{"06221/123456", "DE", "+496221123456"},
		{"+234 803 123 4567 68", "", "!too many"},
		{"+44 7911 12345", "", "!too few"},
		{"+44 7700 900123", "", "+447700900123"},
		{"+1 555 000 0001", "", "+15550000001"},
	} {
		got, err := Phone(c[0], c[1])
		expect(t, c[0], c[2], got, err)
	}
}

func TestEverySpellingIsOneRecipient(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`(512|415|212)[2-9][0-9]{6}`).Draw(t, "digits")
		gap := pick(t, "", " ", "-", ".", "\u00a0", "\u2013")
		typed := pick(t, "", "1", "+1", "'+1 ", "\u200e+1-") +
			fmt.Sprintf(pick(t, "%s", "(%s)"), digits[:3]) + gap + digits[3:6] + gap + digits[6:]
		if got, err := Phone(typed, "US"); got != "+1"+digits {
			t.Fatalf("%q: got %q, %v", typed, got, err)
		}
	})
}

func TestTheShortCutReadsNumbersAsTheLibraryDoes(t *testing.T) {
	possible := func(number *phonenumbers.PhoneNumber, err error) string {
		if err != nil || phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
			return ""
		}
		return phonenumbers.Format(number, phonenumbers.E164)
	}
	random := rand.New(rand.NewPCG(1, 0))
	for code := range 1000 {
		for range 40 {
			text := fmt.Sprint("+", code)
			for range 3 + random.IntN(12) {
				text += string("01234567890123456789 -.()"[random.IntN(25)])
			}
			if got, want := possible(parsePhone(text, "")), possible(phonenumbers.Parse(text, "")); got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestBirthDate(t *testing.T) {
	for _, c := range [][3]string{
		{"03/04/1990", "", "!ambiguous (3 April or 4 March)"},
		{"03/04/1990", "dmy", "1990-04-03"},
		{"03/04/1990", "mdy", "1990-03-04"},
		{"25/12/1990", "mdy", "!does not fit"},
		{"3rd APRIL, 1990", "", "1990-04-03"},
		{"3 Sept. 1990", "", "1990-09-03"},
		{"1990-04-03T00:00:00.000Z", "", "1990-04-03"},
		{"1990-04-02T23:00:00Z", "", "!not a date"},
		{"1990-02-30", "", "!not a date"},
		{"3-Apr-90", "", "!two-digit year"},
		{"32966", "", "!count of days"},
		{"2990-04-03", "", "!future"},
	} {
		got, err := BirthDate(c[0], DateOrder(c[1]))
		expect(t, c[0], c[2], got, err)
	}
}

func TestADateIsReadRightOrRefusedAsAmbiguous(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		date := time.Date(1920, 1, rapid.IntRange(1, 36000).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		layout := pick(t, "2006-01-02", "2006/1/2", "2 Jan 2006", "January 2, 2006", "02/01/2006", "1/2/2006", "02.01.2006")
		ambiguous := !strings.Contains(layout, "Jan") && !strings.HasPrefix(layout, "2006") && date.Day() <= 12 && date.Day() != int(date.Month())
		got, err := BirthDate(date.Format(layout), "")
		if (err != nil) != ambiguous || err == nil && got != date.Format(time.DateOnly) {
			t.Fatalf("%s: got %q, %v", date.Format(layout), got, err)
		}
	})
}

func TestKey(t *testing.T) {
	for cell, want := range map[string]string{"1042": "!bare", "7.0": "!bare", "1.2E+11": "!bare", "invoice-1042": "invoice-1042", "12e4": "12e4"} {
		got, err := Key(cell)
		expect(t, cell, want, got, err)
	}
}
