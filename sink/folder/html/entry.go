package html

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"odysync/record"
	"odysync/record/history"
)

// entry is a message or a call on a page.
type entry struct {
	Anchor  string
	Class   string
	Day     string  // set on the first entry of a day
	Sender  *sender // set on the first of a run of messages from one sender
	Text    string
	Footer  string
	Details *details // nil for a message that is only text

	time time.Time
	call *history.Call
}

type sender struct{ Name, Class string }

// details are what an entry has besides text.
type details struct {
	Call           *callHeading
	Files          []attachment
	Summary        string
	Transcript     string
	TranscriptLink string         // to the file that it came from, if any
	Marks          []string       // such as "Deleted in Ody"
	Fields         []record.Value // of a record that could not be read in full
}

func (d details) orNil() *details {
	if len(d.Files)+len(d.Transcript)+len(d.Marks)+len(d.Fields) == 0 {
		return nil
	}
	return new(d)
}

type callHeading struct{ Title, Icon string }

// attachment is a file as a page shows it.
type attachment struct {
	Kind    string // picture, audio, video, file or missing
	Link    string
	Name    string // such as Voicemail
	Format  string // such as "MP3 · 40 kB"
	Problem string
}

// pictureTypes are those that every browser draws. Others, such as HEIC, get a link.
var pictureTypes = []string{"image/jpeg", "image/png", "image/gif", "image/webp", "image/avif", "image/bmp"}

const deletedMark = "Deleted in Ody"

func (s *site) attachments(files []history.File, root string) (all []attachment) {
	for _, file := range files {
		if file.Path == "" {
			all = append(all, attachment{Kind: "missing", Name: file.Kind(), Problem: cmp.Or(file.Problem, "it was left out of this archive")})
			continue
		}
		a := attachment{Kind: "file", Link: root + s.Media + file.Path}
		a.Name, a.Format = file.Kind(), joined(strings.ToUpper(strings.TrimPrefix(path.Ext(file.Path), ".")), humanize.Bytes(uint64(file.Bytes)))
		switch family, _, _ := strings.Cut(file.Type, "/"); {
		case slices.Contains(pictureTypes, file.Type):
			a.Kind = "picture"
		case family == "audio", family == "video":
			a.Kind = family
		}
		all = append(all, a)
	}
	return all
}

func side(direction record.Direction) string {
	switch direction {
	case record.Inbound:
		return "in"
	case record.Outbound:
		return "out"
	}
	return "unknown"
}

func (s *site) messageEntry(m history.Message) entry {
	e := entry{Class: "message " + side(m.Direction), Text: m.Text, Footer: s.clock.timeOfDay(m.Time), time: m.Time}
	if m.Direction != record.Inbound {
		e.Footer = joined(e.Footer, m.Status)
	}
	d := details{Files: s.attachments(m.Files, conversationRoot), Transcript: m.Transcript}
	if m.Failed {
		d.Marks = append(d.Marks, "Not delivered")
	}
	if m.Deleted {
		d.Marks = append(d.Marks, deletedMark)
	} else if m.Unlisted {
		d.Marks = append(d.Marks, "Ody no longer lists this message")
	}
	if m.Unreadable || m.Time.IsZero() || m.Direction == "" {
		d.Fields = record.Flatten(m.JSON)
	}
	e.Details = d.orNil()
	return e
}

func (s *site) callEntry(call *history.Call, root string) entry {
	d := &details{Call: headingOf(call), Files: s.attachments(call.Files, root), Summary: call.Summary, Transcript: call.Transcript}
	if d.Transcript == "" {
		s.showTranscript(d, call.Files)
	}
	if call.Deleted {
		d.Marks = append(d.Marks, deletedMark)
	}
	if call.Time.IsZero() || call.Direction == "" || len(call.People) == 0 {
		d.Fields = record.Flatten(call.JSON)
	}
	return entry{
		Class: "call " + side(call.Direction), Footer: joined(s.clock.timeOfDay(call.Time), length(call.Duration)),
		Details: d, time: call.Time, call: call,
	}
}

// longestTranscript, in bytes, is some hours of talk.
const longestTranscript = 256 << 10

// showTranscript turns a text file among the attachments into the transcript. One that is too long or cannot be read stays a link.
func (s *site) showTranscript(d *details, files []history.File) {
	at := slices.IndexFunc(files, func(f history.File) bool {
		return f.Kind() == "Transcript" && f.Path != "" && strings.HasPrefix(f.Type, "text/plain") && f.Bytes <= longestTranscript
	})
	var text strings.Builder
	if at < 0 || s.CopyFile == nil || s.CopyFile(&text, path.Base(files[at].Path)) != nil || strings.TrimSpace(text.String()) == "" {
		return
	}
	d.Transcript, d.TranscriptLink = strings.TrimSpace(strings.ToValidUTF8(text.String(), "\uFFFD")), d.Files[at].Link
	d.Files = slices.Delete(d.Files, at, at+1)
}

func headingOf(call *history.Call) *callHeading {
	switch {
	case call.Missed && call.Direction == record.Outbound:
		return &callHeading{"Unanswered call", "outgoing"}
	case call.Voicemail():
		return &callHeading{"Voicemail", "missed"}
	case call.Missed:
		return &callHeading{"Missed call", "missed"}
	case call.Direction == record.Inbound:
		return &callHeading{"Incoming call", "incoming"}
	case call.Direction == record.Outbound:
		return &callHeading{"Outgoing call", "outgoing"}
	}
	return &callHeading{"Call", "call"}
}

// words are all that a search should find the entry by.
func (e entry) words() string {
	if e.Details == nil {
		return e.Text
	}
	return joined(e.Text, e.Details.Summary, e.Details.Transcript, wordsOf(e.Details.Fields))
}

func wordsOf(fields []record.Value) string {
	var texts []string
	for _, field := range fields {
		texts = append(texts, field.Text)
	}
	return strings.Join(texts, " ")
}

// preview stands for the entry in the list of conversations.
func (e entry) preview() string {
	switch d := e.Details; {
	case e.Text != "" || d == nil:
		return shortened(e.Text)
	case d.Call != nil:
		return d.Call.Title
	case len(d.Files) > 0:
		return d.Files[0].Name
	}
	return shortened(e.words())
}

// startsDay reports whether an entry needs a day's heading after the one before it.
func (c clock) startsDay(before, at time.Time) bool {
	before, at = before.In(c.zone), at.In(c.zone)
	return before.YearDay() != at.YearDay() || before.Year() != at.Year()
}

// headDays gives a heading to the first entry of a page, and of each day.
func (c clock) headDays(entries []entry) {
	for i := range entries {
		if i == 0 || c.startsDay(entries[i-1].time, entries[i].time) {
			entries[i].Day = c.day(entries[i].time)
		}
	}
}
