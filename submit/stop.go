package submit

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/record/history"
	"odysync/record/rawjson"
	"odysync/submit/rows"
)

// stops says of each keyword that carriers know whether it ends texts or starts them again.
var stops = map[string]bool{
	"stop": true, "stopall": true, "stop all": true, "unsubscribe": true, "cancel": true, "end": true, "quit": true,
	"optout": true, "opt out": true, "opt-out": true, "revoke": true,
	"start": false, "unstop": false,
}

// keywordIn reads a message that is one keyword and nothing else.
func keywordIn(text string) (stop, found bool) {
	stop, found = stops[strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))]
	return stop, found
}

// mayHoldKeyword spares most threads a full reading: it looks only at their short strings.
func mayHoldKeyword(json []byte) bool {
	const longest = 48 // with quotes, escapes and punctuation
	for {
		start := bytes.IndexByte(json, '"')
		if start < 0 {
			return false
		}
		end := rawjson.StringEnd(json, start)
		isKey := end < len(json) && json[end] == ':'
		if !isKey && end-start <= longest {
			if _, found := keywordIn(string(rawjson.Text(json[start:end]))); found {
				return true
			}
		}
		json = json[end:]
	}
}

// addState takes the contacts that are blocked or opted out, the people whose last keyword was STOP, and those who were erased.
func (o *optOuts) addState(ctx context.Context, snapshot *checkpoint.Snapshot, reader *record.Reader, log *slog.Logger) error {
	for _, stream := range snapshot.Streams {
		switch stream.Name {
		case record.Contacts:
			o.contacts = stream.Records
		case record.Threads:
			o.threads = stream.Records
		}
		if stream.AsOf.After(o.asOf) {
			o.asOf = stream.AsOf
		}
	}
	erasures, err := snapshot.Erasures(ctx)
	if err != nil {
		return err
	}
	o.erased = erasures.InForce()
	err = snapshot.Records(ctx, record.Contacts, func(r record.Record) error {
		if contact := reader.Contact(r.JSON); contact.OptedOut || slices.ContainsFunc(contact.Tags, saysRefusal) {
			for _, phone := range contact.Phones {
				_ = o.add(phone.Value, rows.Cell{}, "blocked or opted out in Ody") // what is no number is no recipient's
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	source, err := keywordThreads(ctx, snapshot)
	if err != nil || source == nil {
		return err
	}
	past, err := history.Read(ctx, source, history.Options{Reader: reader, Region: o.region})
	if err != nil {
		return err
	}
	last := lastKeywords{past: past, by: map[string]keyword{}}
	if err := past.EachThread(ctx, last.read); err != nil {
		return err
	}
	for number, said := range last.by {
		if said.stop {
			_ = o.add(number, rows.Cell{}, "texted STOP")
		}
	}
	if last.unreadable > 0 {
		log.Warn(fmt.Sprintf("cannot tell who wrote what in %s that may hold a STOP: run `odysync doctor` for the --field that would tell, or pass those numbers in --exclude",
			Count(last.unreadable, "conversation")))
	}
	return nil
}

// keywordThreads is the state without the conversations that have no keyword, which
// would only cost memory. It is nil if none has one. A deleted STOP still counts.
func keywordThreads(ctx context.Context, snapshot *checkpoint.Snapshot) (history.Source, error) {
	const sample = 200 // other conversations, which tell the business's own numbers from the customers'
	wanted := map[string]bool{}
	for _, stream := range []string{record.Threads, record.Messages} {
		err := snapshot.EveryRecord(ctx, stream, func(stored history.Stored) error {
			if mayHoldKeyword(stored.JSON) {
				wanted[stored.ID] = true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	return func(ctx context.Context, stream string, visit func(history.Stored) error) error {
		if !slices.Contains([]string{record.Contacts, record.Conversations, record.Threads, record.Messages}, stream) {
			return nil
		}
		seen := 0
		return snapshot.EveryRecord(ctx, stream, func(stored history.Stored) error {
			seen++
			if wanted[stored.ID] || stream == record.Contacts || stream == record.Conversations && seen <= sample {
				return visit(stored)
			}
			return nil
		})
	}, nil
}

type keyword struct {
	stop bool
	at   time.Time // may be zero
}

// lastKeywords finds the last keyword from each number.
type lastKeywords struct {
	past       *history.History
	by         map[string]keyword
	unreadable int // conversations in which a STOP's text or sender could not be found
}

func (l *lastKeywords) read(conversation history.Conversation, messages []history.Message) error {
	inThread := map[string]keyword{}
	unreadable := false
	for _, message := range messages {
		stop, found := keywordIn(message.Text)
		sender := message.From
		if sender.Phone == "" && len(conversation.People) == 1 {
			sender = conversation.People[0]
		}
		numbers := l.past.PhonesOf(sender)
		switch {
		case message.Direction == record.Outbound:
		case message.Unreadable && mayHoldKeyword(message.JSON), stop && len(numbers) == 0:
			unreadable = true
		case stop, found && message.Direction == record.Inbound: // a START must surely be theirs
			for _, number := range numbers {
				inThread[number] = keyword{stop, message.Time}
			}
		}
	}
	if unreadable {
		l.unreadable++
	}
	for number, said := range inThread {
		if other, known := l.by[number]; !known || said.overrules(other) {
			l.by[number] = said
		}
	}
	return nil
}

// overrules compares keywords from two conversations. Where time does not tell, STOP wins.
func (k keyword) overrules(other keyword) bool {
	if k.at.IsZero() || other.at.IsZero() || k.at.Equal(other.at) {
		return k.stop
	}
	return k.at.After(other.at)
}
