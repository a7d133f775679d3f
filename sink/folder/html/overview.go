package html

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"odysync/sink"
)

// totals are counted while the pages are written.
type totals struct {
	Messages, Calls, Contacts, Conversations int

	first, last time.Time
	byMonth     map[month][2]int // messages, then calls
	callsByHour [24]int
	missing     map[string]int // files, by cause
}

func newTotals() totals { return totals{byMonth: map[month][2]int{}, missing: map[string]int{}} }

// month counts from January of the year 0.
type month int

func monthOf(t time.Time) month { return month(t.Year()*12 + int(t.Month()) - 1) }

func (m month) format(layout string) string {
	return time.Date(0, time.Month(m+1), 1, 0, 0, 0, 0, time.UTC).Format(layout)
}

func (t *totals) add(e entry, zone *time.Location) {
	series := 0
	if e.call == nil {
		t.Messages++
	} else {
		t.Calls++
		series = 1
	}
	if e.Details != nil {
		t.addMissing(e.Details.Files)
	}
	if e.time.IsZero() {
		return
	}
	at := e.time.In(zone)
	counts := t.byMonth[monthOf(at)]
	counts[series]++
	t.byMonth[monthOf(at)] = counts
	if e.call != nil {
		t.callsByHour[at.Hour()]++
	}
	if t.first.IsZero() || at.Before(t.first) {
		t.first = at
	}
	if at.After(t.last) {
		t.last = at
	}
}

func (t *totals) addMissing(files []attachment) {
	for _, file := range files {
		if file.Problem != "" {
			t.missing[file.Problem]++
		}
	}
}

type overviewPage struct {
	Numbers     []phone // the business's
	Span        string
	Gaps, Facts []sink.Fact
	Totals      totals
	Charts      []chart
}

func (s *site) overview(newest *conversationList) page {
	s.totals.Conversations = len(s.conversations)
	body := overviewPage{Totals: s.totals}
	for _, fact := range slices.Concat(s.Facts, s.totals.missingFiles()) {
		if fact.Gap {
			body.Gaps = append(body.Gaps, fact)
		} else {
			body.Facts = append(body.Facts, fact)
		}
	}
	for _, own := range s.History.OwnNumbers {
		body.Numbers = append(body.Numbers, newPhone(own))
	}
	if len(s.totals.byMonth) > 0 {
		body.Span = strings.Join(slices.Compact([]string{s.totals.first.Format("2 January 2006"), s.totals.last.Format("2 January 2006")}), " to ")
		body.Charts = append(body.Charts, s.totals.monthChart())
	}
	if s.totals.callsByHour != [24]int{} {
		body.Charts = append(body.Charts, s.totals.hourChart(s.clock))
	}
	return page{Template: "overview", Title: "Overview", Site: s.Title, Sidebar: newest, Body: body}
}

// missingFiles is one sentence, with the commonest cause. Each file's own is where the file would be.
func (t *totals) missingFiles() []sink.Fact {
	causes := slices.SortedFunc(maps.Keys(t.missing), func(a, b string) int { return cmp.Or(t.missing[b]-t.missing[a], cmp.Compare(a, b)) })
	if len(causes) == 0 {
		return nil
	}
	var total int
	for _, n := range t.missing {
		total += n
	}
	text := fmt.Sprintf("%s could not be included, and each is marked in its place. The commonest cause: %s.", count(total, "attached file"), causes[0])
	return []sink.Fact{{Name: "Files", Text: text, Gap: true}}
}

// mostMonths is as many as the chart draws without leaving out the empty ones. One wrong date would add thousands.
const mostMonths = 180

func (t *totals) monthChart() chart {
	months := slices.Sorted(maps.Keys(t.byMonth))
	if first, last := months[0], months[len(months)-1]; last-first < mostMonths {
		months = nil
		for m := first; m <= last; m++ {
			months = append(months, m)
		}
	}
	var columns []column
	for _, m := range months {
		counts := t.byMonth[m]
		columns = append(columns, column{Label: m.format("Jan 2006"), Values: counts[:]})
	}
	return newChart("Messages and calls by month", "Month", []string{"Messages", "Calls"}, columns)
}

func (t *totals) hourChart(c clock) chart {
	var columns []column
	for hour, calls := range t.callsByHour {
		columns = append(columns, column{Label: time.Time{}.Add(time.Duration(hour) * time.Hour).Format(c.hour), Values: []int{calls}})
	}
	return newChart("Calls by hour of the day", "Hour", []string{"Calls"}, columns)
}
