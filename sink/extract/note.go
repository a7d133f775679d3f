package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"odysync/record/history"
	"odysync/sink"
	"odysync/sink/folder"
	"odysync/sink/folder/xlsx"
)

// String counts in words.
func (c Counts) String() string {
	return fmt.Sprintf("%s in %s, %s and %s", english.Plural(c.Messages, "message", ""), english.Plural(c.Conversations, "conversation", ""),
		english.Plural(c.Calls, "call", ""), english.Plural(c.Files, "file", ""))
}

// facts say what was asked for, and what was found.
func (s *selection) facts(p *sink.Publication, match *history.Match) []sink.Fact {
	const day = "2 January 2006"
	from, to := "the first record", "the last record"
	if !s.From.IsZero() {
		from = s.From.Format(day)
	}
	if !s.To.IsZero() {
		to = s.To.AddDate(0, 0, -1).Format(day)
	}
	facts := []sink.Fact{{Name: "Asked for", Text: fmt.Sprintf("Everything exchanged with %s, from %s to %s, both included.", strings.Join(s.Who, ", "), from, to)}}
	// Under --drop or --hash, this line could give away what a rule hides.
	if p.Manifest.Redaction.Flags() == "" {
		facts = append(facts, sink.Fact{Name: "Found under", Text: strings.Join(slices.Concat(match.Names, match.Phones, match.Emails), ", ")})
	}
	facts = append(facts, sink.Fact{Name: "Holds", Text: fmt.Sprintf("%s. A group conversation comes with every member's messages.", s.Counts)})
	if caveat := match.Caveat(); caveat != "" {
		facts = append(facts, sink.Fact{Name: "A shared number", Gap: true, Text: caveat})
	}
	if s.undated > 0 && (!s.From.IsZero() || !s.To.IsZero()) {
		facts = append(facts, sink.Fact{Name: "Without a date", Gap: true, Text: fmt.Sprintf("No date could be found for %d of these messages and calls, so they may lie outside the dates.", s.undated)})
	}
	return facts
}

func note(facts []sink.Fact) []byte {
	var text strings.Builder
	text.WriteString("One person's phone history, taken from an export of Ody by odysync.\n\n")
	for _, fact := range facts {
		fmt.Fprintf(&text, "%s: %s\n", fact.Name, fact.Text)
	}
	text.WriteString("\n")
	for _, file := range [][2]string{
		{folder.FirstPage, "open this to read it all"},
		{xlsx.FileName, "the same as a spreadsheet"},
		{"media/", "pictures and recordings, if there are any"},
		{recordsFolder, "Ody's own records of these items, one to a line"},
		{ChecksumsName, "shows whether any file has changed: run `sha256sum --check " + ChecksumsName + "` in this folder"},
	} {
		fmt.Fprintf(&text, "%-12s%s\n", file[0], file[1])
	}
	return []byte(text.String())
}
