package sink

import (
	"strings"
	"time"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/record/history"
)

// Fact is one line of what an export says about itself.
type Fact struct{ Name, Text string }

// streamTitles name the streams for people who have not read the manual.
var streamTitles = map[string]string{record.Threads: "Messages", record.Messages: "Search results", "media": "Pictures and recordings"}

// About says in plain words whose history this is, when it was taken, and what it lacks.
func (p *Publication) About(h *history.History) []Fact {
	const layout = "2 January 2006, 15:04 MST"
	zone := p.TimeZone()
	facts := []Fact{{"Business numbers", strings.Join(h.OwnNumbers, ", ")}}
	if len(h.OwnNumbers) == 0 {
		facts[0].Text = "Ody's records do not say."
	}
	if p.Options.Demo {
		facts = append(facts, Fact{"Demo", "The people and all that they say are invented."})
	}
	facts = append(facts, Fact{"Written", p.Manifest.PublishedAt.In(zone).Format(layout)}, Fact{"Time zone", zoneName(zone, p.Manifest.PublishedAt)})
	for _, stream := range record.Streams {
		entry := p.Manifest.Streams[stream.Name]
		if entry == nil || stream.Kind == record.SearchHits && entry.Coverage == checkpoint.Skipped {
			continue
		}
		text := "Not included: " + entry.Reason + "."
		switch entry.Coverage {
		case checkpoint.Complete:
			text = "All that Ody had on " + entry.AsOf.In(zone).Format(layout) + "."
		case checkpoint.Partial:
			text = "Some may be missing: " + entry.Reason + "."
		case checkpoint.Skipped:
		}
		title, renamed := streamTitles[stream.Name]
		if !renamed {
			title = strings.ToUpper(stream.Name[:1]) + stream.Name[1:]
		}
		facts = append(facts, Fact{title, text})
	}
	if rules := p.Manifest.Redaction.Flags(); rules != "" {
		facts = append(facts, Fact{"Left out on purpose", "Some fields were removed or disguised, by " + rules + "."})
	}
	for _, question := range h.Unanswered {
		facts = append(facts, Fact{"Not understood", "odysync could not find " + question.Question + ", so it shows Ody's own fields. To name the right one, run it with " + question.Remedy + "."})
	}
	return facts
}

func zoneName(zone *time.Location, at time.Time) string {
	offset := at.In(zone).Format("MST, UTC-07:00 when this was written")
	if zone == time.Local {
		return offset
	}
	return zone.String() + " (" + offset + ")"
}
