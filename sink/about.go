package sink

import (
	"strings"
	"time"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/record/history"
)

// Fact is one line of what an export says about itself.
type Fact struct {
	Name, Text string
	Gap        bool // it tells of something that the export lacks
}

// streamTitles name the streams that a history shows, for people who have not read the manual.
var streamTitles = map[string]string{
	record.Contacts: "Contacts", record.Conversations: "Conversations", record.Calls: "Calls",
	record.Threads: "Messages", record.Messages: "Search results", record.Media: "Pictures and recordings",
}

// About says in plain words whose history this is, when it was taken, and what it lacks.
func (p *Publication) About(h *history.History) []Fact {
	const layout = "2 January 2006, 15:04 MST"
	zone := p.TimeZone()
	facts := []Fact{{Name: "Business numbers", Text: strings.Join(h.OwnNumbers, ", ")}}
	if len(h.OwnNumbers) == 0 {
		facts[0].Text = "Ody's records do not say."
	}
	if p.Options.Demo {
		facts = append(facts, Fact{Name: "Demo", Text: "The people and all that they say are invented."})
	}
	facts = append(facts, Fact{Name: "Written", Text: p.Manifest.PublishedAt.In(zone).Format(layout)}, Fact{Name: "Time zone", Text: zoneName(zone, p.Manifest.PublishedAt)})
	for _, stream := range record.Streams {
		entry := p.Manifest.Streams[stream.Name]
		title, shown := streamTitles[stream.Name]
		if !shown || entry == nil || stream.Kind == record.SearchHits && entry.Coverage == checkpoint.Skipped {
			continue
		}
		var text string
		switch entry.Coverage {
		case checkpoint.Complete:
			text = "All that Ody had on " + entry.AsOf.In(zone).Format(layout) + "."
		case checkpoint.Partial:
			text = "Some may be missing: " + entry.Reason + "."
		default:
			text = "Not included: " + entry.Reason + "."
		}
		facts = append(facts, Fact{Name: title, Text: text, Gap: entry.Coverage != checkpoint.Complete})
	}
	if rules := p.Manifest.Redaction.Flags(); rules != "" {
		facts = append(facts, Fact{Name: "Left out on purpose", Text: "Some fields were removed or disguised, by " + rules + ".", Gap: true})
	}
	for _, question := range h.Unanswered {
		facts = append(facts, NotUnderstood(question))
	}
	return facts
}

// NotUnderstood says why Ody's own fields are shown, and what would mend that.
func NotUnderstood(question record.Finding) Fact {
	text := "odysync could not find " + question.Question + ", so it shows Ody's own fields. To name the right one, run it with " + question.Remedy + "."
	return Fact{Name: "Not understood", Text: text, Gap: true}
}

func zoneName(zone *time.Location, at time.Time) string {
	offset := at.In(zone).Format("MST, UTC-07:00 when this was written")
	if zone == time.Local {
		return offset
	}
	return zone.String() + " (" + offset + ")"
}
