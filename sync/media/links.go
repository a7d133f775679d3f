package media

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"odysync/checkpoint/files"
	"odysync/record"
)

// source is a record that links to files.
type source struct{ stream, record string }

// place is a field of a record, or of one of its items. It may hold several links.
type place struct{ item, field string }

// link is a record's link with its id in the index, which a new signature does not change.
type link struct {
	record.Link
	id string
}

func (l link) place() place { return place{l.Item, l.Field} }

func identify(from source, found []record.Link) []link {
	links := make([]link, len(found))
	repeats := map[string]int{} // where a signature also names the file, only their order tells links apart
	for i, l := range found {
		key := fmt.Sprintf("%q %q %q %q %q", from.stream, from.record, l.Item, l.Field, record.StableLink(l.URL))
		links[i] = link{l, fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, key, repeats[key])))}
		repeats[key]++
	}
	return links
}

// task is a file to download.
type task struct {
	source
	link
	// neighbours are the ids of all the links in its place.
	neighbours []string
	// former are the entries of links that its place had before.
	former []entry
	// before is its own entry from an earlier run, if it has one.
	before entry
	// problem is why the last try failed.
	problem string
}

// renewed finds the task's link among those of a fresh reply. Where a link is new
// in more than its signature, it is the unknown link in the same position.
func (t task) renewed(fresh []link) (url string, found bool) {
	at := slices.IndexFunc(fresh, func(l link) bool { return l.id == t.id })
	if at < 0 {
		at = slices.IndexFunc(fresh, func(l link) bool {
			return l.place() == t.place() && l.Position == t.Position && !slices.Contains(t.neighbours, l.id)
		})
	}
	if at < 0 {
		return "", false
	}
	return fresh[at].URL, true
}

// file is the task's record in the index.
func (t task) file(saved savedFile, problem string) record.File {
	file := record.File{
		ID: t.id, Stream: t.stream, Record: t.record, Item: t.Item, Field: t.Field, URL: record.Unsigned(t.URL),
		Type: saved.mediaType, Bytes: saved.bytes, Problem: problem,
	}
	if saved.name != "" {
		file.Path = record.MediaFolder + "/" + saved.name
		file.SHA256 = files.SHA256Of(saved.name)
	}
	return file
}

// replaces lists the former entries that were only other spellings of this link: those
// with the same file, and those with none. A different file stays in the index.
func (t task) replaces(saved savedFile) (ids []string) {
	for _, former := range t.former {
		if former.saved.name == "" || former.saved.name == saved.name {
			ids = append(ids, former.id)
		}
	}
	return ids
}

// isNew reports whether a failure of the task would be news, under this spelling of its link or a former one.
func (t task) isNew() bool { return t.before.problem == "" && len(t.replaces(savedFile{})) == 0 }
