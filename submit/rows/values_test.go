package rows

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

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
		{"15125550123", "DE", "!lost its +"},
		{"0151 25550123", "DE", "+4915125550123"},
		{"8031234567", "NG", "+2348031234567"},
		{"6468234567", "US", "+16468234567"},
		{"000-000-0002", "US", "!placeholder"},
		{"(222) 222-2222", "US", "!placeholder"},
		{"+44 1234 567890", "", "!placeholder"},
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

func birthDate(cell string, order DateOrder) (string, error) {
	return (&BirthDates{Order: order}).Read(Row{Number: 2, Header: &Header{}, Cells: map[string]string{"born": cell}}, "born")
}

func TestBirthDate(t *testing.T) {
	for _, c := range [][3]string{
		{"03/04/1990", "", "!ambiguous (3 April or 4 March)"},
		{"03/04/1990", "dmy", "1990-04-03"},
		{"03/04/1990", "mdy", "1990-03-04"},
		{"25/12/1990", "mdy", "!mixes day-first and month-first"},
		{"3rd APRIL, 1990", "", "1990-04-03"},
		{"3 Sept. 1990", "", "1990-09-03"},
		{"1990-04-03T00:00:00.000Z", "", "1990-04-03"},
		{"1990-04-02T23:00:00Z", "", "!not a date"},
		{"1990-02-30", "", "!not a date"},
		{"3-Apr-90", "", "1990-04-03"},
		{"23/04/05", "", "2005-04-23"},
		{"3-Apr-" + time.Now().Format("06"), "", "!two-digit year"},
		{"32966", "", "!count of days"},
		{"2990-04-03", "", "!future"},
	} {
		got, err := birthDate(c[0], DateOrder(c[1]))
		expect(t, c[0], c[2], got, err)
	}
}

func TestADateIsReadRightOrRefusedAsAmbiguous(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		date := time.Date(1920, 1, rapid.IntRange(1, 36000).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		layout := pick(t, "2006-01-02", "2006/1/2", "2 Jan 2006", "January 2, 2006", "02/01/2006", "1/2/2006", "02.01.2006")
		ambiguous := !strings.Contains(layout, "Jan") && !strings.HasPrefix(layout, "2006") && date.Day() <= 12 && date.Day() != int(date.Month())
		got, err := birthDate(date.Format(layout), "")
		if (err != nil) != ambiguous || err == nil && got != date.Format(time.DateOnly) {
			t.Fatalf("%s: got %q, %v", date.Format(layout), got, err)
		}
	})
}

func TestKey(t *testing.T) {
	for _, c := range [][2]string{{"1042", "!bare"}, {"7.0", "!bare"}, {"1.2E+11", "!bare"}, {"invoice-1042", "invoice-1042"}, {"12e4", "12e4"}} {
		got, err := Key(c[0])
		expect(t, c[0], c[1], got, err)
	}
}

func TestCheckText(t *testing.T) {
	for _, c := range [][2]string{
		{"undefined", "!missing value"},
		{"Your order #REF! is ready", "!spreadsheet error"},
		{"Itâ€™s here", "!garbled"},
		{"RenÃ©e", "!garbled"},
		{"Ren√©e", "!garbled"},
		{"Party ðŸŽ‰", "!garbled"},
	} {
		expect(t, c[0], c[1], "", CheckText(c[0]))
	}
	for _, text := range []string{"Big #SALE! Today at 5:00", "„Viel Spaß“, SÃO PAULO, Åsa, château, “está…”", "Null", "Order #NV123"} {
		if err := CheckText(text); err != nil {
			t.Errorf("%q %v", text, err)
		}
	}
}

func TestDateCellsBesideDatesLeftAsTextMayBeSwapped(t *testing.T) {
	born := Layout{Columns: []Column{{Name: "body", Required: true}}}
	for _, c := range []struct {
		name  string
		other any
		mixed bool
	}{
		{"a date left as text", "25/12/1985", true},
		{"another date cell", time.Date(1985, 12, 25, 0, 0, 0, 0, time.UTC), false},
	} {
		t.Run(c.name, func(t *testing.T) {
			dates := BirthDates{Order: DayFirst}
			book := xlsx(nil, []any{"id", "body"}, []any{1, time.Date(1990, 3, 4, 0, 0, 0, 0, time.UTC)}, []any{2, c.other})
			err := Read(save(t, book), born, func(row Row) error {
				_, err := dates.Read(row, "body")
				return err
			})
			if errors.Is(err, ErrMixedDates) != c.mixed || !c.mixed && err != nil {
				t.Errorf("got %v", err)
			}
		})
	}
}
