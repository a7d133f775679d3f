package submit

import (
	"strings"
	"testing"
	"time"
)

func TestWhenHoursOpen(t *testing.T) {
	for _, c := range []struct{ name, hours, number, now, want string }{
		{"within them", "09:00-20:00", "+15125550100", "01-10 15:00", "01-10 15:00"},
		{"at their end", "09:00-20:00", "+15125550100", "01-11 02:00", "01-11 15:00"},
		{"as the clocks go forward", "9-20", "+15125550100", "03-14 03:00", "03-14 14:00"},
		{"at a time that the clocks skip", "02:30-05:00", "+15125550100", "03-14 07:45", "03-14 08:00"},
		{"across midnight", "22:00-06:00", "+2348031234567", "01-10 02:00", "01-10 02:00"},
		{"in every zone of a country", "09:00-20:00", "+351912345678", "01-10 09:00", "01-10 10:00"},
		{"in zones that share no hour", "09:00-09:30", "+351912345678", "01-10 06:00", "01-10 09:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			hours, err := ParseHours(c.hours)
			now, _ := time.Parse("2006-01-02 15:04", "2027-"+c.now)
			if got := hours.next(c.number, now).UTC().Format("01-02 15:04"); got != c.want || err != nil {
				t.Errorf("got %s, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestHoursAndRatesThatCouldMeanTwoThingsAreRefused(t *testing.T) {
	for _, text := range []string{"9-5", "9:00-5:00", "9am-5pm", "09:00-09:00", "09:00-24:30", "09:00"} {
		if hours, err := ParseHours(text); err == nil {
			t.Errorf("%s passed as %s", text, hours)
		}
	}
	for _, text := range []string{"30", "0/min", "1.5/min", "3/month"} {
		if gap, err := ParseRate(text); err == nil {
			t.Errorf("%s passed as one in %s", text, gap)
		}
	}
}

func TestSegments(t *testing.T) {
	a := func(n int) string { return strings.Repeat("a", n) }
	for _, c := range []struct {
		name, text string
		want       int
	}{
		{"a full one", a(159) + "é", 1},
		{"a euro counts twice", a(159) + "€", 2},
		{"two full parts", a(306), 2},
		{"no part splits a euro", a(152) + "€" + a(152), 3},
		{"a full costly one", a(69) + "’", 1},
		{"an emoji counts twice", a(69) + "🎉", 2},
		{"three costly parts", a(134) + "’", 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			var cost smsCost
			if cost.add(2, c.text); cost.segments != c.want {
				t.Errorf("got %d, want %d", cost.segments, c.want)
			}
		})
	}
}
