package erasure

import (
	"bytes"
	"context"
	"strings"

	"odysync/record"
	"odysync/record/history"
	"odysync/record/rawjson"
)

// countMentions looks at what will be left.
func (p *Plan) countMentions(ctx context.Context) error {
	count := func(stream string, r record.Record) {
		if left, edited := p.Edits[stream][r.ID]; edited {
			r.JSON = left
		}
		if p.Person.MayAppearIn(r.JSON) {
			p.Counts.Mentions += p.mentionsIn(r.JSON)
		}
	}
	for id, json := range p.Person.ThreadRecords {
		count(record.Threads, record.Record{ID: id, JSON: json})
	}
	// A search hit, or a conversation's preview, would count a message twice.
	for _, stream := range []string{record.Contacts, record.Calls} {
		err := p.source(ctx, stream, func(stored history.Stored) error {
			count(stream, stored.Record)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// mentionsIn counts the strings in a record that have one of the person's numbers or addresses.
func (p *Plan) mentionsIn(json []byte) (count int) {
	for {
		start := bytes.IndexByte(json, '"')
		if start < 0 {
			return count
		}
		end := rawjson.StringEnd(json, start)
		if value := json[start:end]; p.Person.MayAppearIn(value) && p.IsPersonal(string(rawjson.Text(value))) {
			count++
		}
		json = json[end:]
	}
}

// IsPersonal reports whether a text, such as an id, has one of the person's numbers or addresses.
func (p *Plan) IsPersonal(text string) bool { return record.Mentions(p, text) }

// Redact cuts the person's numbers, addresses and names out of a text, such as an error message.
func (p *Plan) Redact(text string) string {
	text = record.WithoutAddresses(p, text)
	for _, name := range p.Person.Names {
		text = strings.ReplaceAll(text, name, record.ErasedText)
	}
	return text
}

// RedactJSON takes out of any JSON the objects and values that have one of the person's numbers or addresses.
func (p *Plan) RedactJSON(json string) string {
	if !p.IsPersonal(json) {
		return json
	}
	return string(p.reader.Without(inGroup{Erasure: p.Erasure, reader: p.reader}, "", []byte(json)))
}
