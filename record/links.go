package record

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"odysync/record/rawjson"
)

// Link is a file that Ody attached to a record.
type Link struct {
	Item     string // in a thread, the id of the message or other item that has it
	Field    string // its path within the item, or else within the record
	Position int    // counts the links that share Item and Field, from 0
	URL      string // with its signature, which is a secret
	Unlisted bool   // Ody no longer returns the item, so the link cannot be renewed
}

// Links finds the files that Ody attached to a record of a stream. It also
// names the other fields whose value is a link, which --media could add.
func (r *Reader) Links(stream string, json []byte) (links []Link, otherFields []string) {
	if !bytes.Contains(json, []byte(`://`)) && !bytes.Contains(json, []byte(`:\/`)) && !bytes.Contains(json, []byte(`\u002`)) {
		return nil, nil
	}
	collect := func(of subject, item Item, table string) {
		positions := map[string]int{}
		r.walk(of, item.JSON, func(l leaf) {
			if !isLink(l.value) {
				return
			}
			facts := facts{}.add(l)
			if facts.best(roleMedia).found() || item.inMediaArray && !exceptions[roleMedia].matches(l.words) {
				links = append(links, Link{item.ID, l.path, positions[l.path], string(rawjson.Text(l.value)), !item.Listed})
				positions[l.path]++
			} else if name := table + "." + l.path; len(facts) == 0 && IsFieldName(name) && !slices.Contains(otherFields, name) {
				otherFields = append(otherFields, name)
			}
		})
	}
	if stream != Threads {
		if of := subjectOf(stream); of != 0 {
			collect(of, Item{JSON: json, Listed: true}, stream)
		}
		return links, otherFields
	}
	for _, list := range r.Items(json) {
		table := Threads + "." + strings.Join(list.Path, ".")
		if list.Messages {
			table = "thread_messages"
		}
		for _, item := range list.Items {
			collect(ofMessage, item, table)
		}
	}
	return links, otherFields
}

// isLink reports whether a value is wholly a web address.
func isLink(value []byte) bool {
	if len(value) < len(`"http://x"`) || !bytes.EqualFold(value[:len(`"http`)], []byte(`"http`)) {
		return false
	}
	text := string(rawjson.Text(value))
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && !strings.ContainsAny(text, " \t\r\n")
}
