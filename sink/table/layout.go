package table

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"strconv"
	"strings"

	"odysync/record/rawjson"
)

// maxItemTables guards against a thread whose keys are data, such as dates.
// Further arrays are still in the threads table.
const maxItemTables = 32

// DigestPrefix starts the id that we give to an item without one.
const DigestPrefix = "sha256:"

// Layout is the tables of one stream: its own first, then any tables of items.
type Layout []*Table

// NewLayout is the layout of a stream with no records.
func NewLayout(stream string) Layout { return Layout{{Name: stream, Stream: stream}} }

// Observe makes room for a record.
func (l *Layout) Observe(record []byte) {
	own := (*l)[0]
	own.observe(record)
	if own.Stream != "threads" {
		return
	}
	for _, reply := range replies(record) {
		for key, array := range arrays(reply) {
			for item := range objects(array) {
				if t := l.itemTable(key); t != nil {
					t.observe(item)
				}
			}
		}
	}
}

func (l *Layout) itemTable(array string) *Table {
	for _, t := range (*l)[1:] {
		if t.Array == array {
			return t
		}
	}
	if len(*l) > maxItemTables {
		return nil
	}
	taken := map[string]bool{}
	for _, t := range *l {
		taken[strings.ToLower(t.Name)] = true
	}
	// The name is a file's too.
	name := strings.Join(wordsOf(array), "_")
	if name == "" {
		name = "items"
	}
	t := &Table{Name: uniqueName("thread_"+name, taken), Stream: "threads", Array: array}
	*l = append(*l, t)
	return t
}

func wordsOf(key string) []string {
	return strings.FieldsFunc(key, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}

// Items yields the table's items in a threads record, each once, with an id
// that no other item of the thread has.
func (t *Table) Items(record []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		given := itemIDs{}
		for _, reply := range replies(record) {
			for key, array := range arrays(reply) {
				if key != t.Array {
					continue
				}
				for item := range objects(array) {
					if id, fresh := given.claim(item); fresh && !yield(id, item) {
						return
					}
				}
			}
		}
	}
}

// itemIDs is the ids given out within one thread.
type itemIDs map[string]struct {
	first []byte
	times int
}

func (given itemIDs) claim(item []byte) (id string, fresh bool) {
	id, own := itemID(item)
	if before, ok := given[id]; ok && own && bytes.Equal(before.first, item) {
		return id, false
	}
	// Two items that share an id, or have none and read the same, are still two.
	for {
		entry := given[id]
		if entry.times++; entry.times == 1 {
			entry.first = item
			given[id] = entry
			return id, true
		}
		given[id] = entry
		id += "#" + strconv.Itoa(entry.times)
	}
}

func itemID(item []byte) (id string, own bool) {
	for key, value := range rawjson.Members(item) {
		if isID(rawjson.Text(key), value) && rawjson.Kind(value) != 'n' && len(rawjson.Text(value)) > 0 {
			return string(rawjson.Text(value)), true
		}
	}
	sum := sha256.Sum256(item)
	return DigestPrefix + hex.EncodeToString(sum[:]), false
}

// replies is a threads record's reply, then what earlier replies held.
func replies(record []byte) (both [2][]byte) {
	for key, value := range rawjson.Members(record) {
		switch string(key) {
		case `"thread"`:
			both[0] = value
		case `"earlier"`:
			both[1] = value
		}
	}
	return both
}

// arrays yields a reply's top-level arrays by key; a reply that is itself an array has the empty key.
func arrays(reply []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if rawjson.Kind(reply) == '[' {
			yield("", reply)
		}
		for key, value := range rawjson.Members(reply) {
			if rawjson.Kind(value) == '[' && string(key) != `""` && !yield(string(rawjson.Text(key)), value) {
				return
			}
		}
	}
}

func objects(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for element := range rawjson.Elements(array) {
			if rawjson.Kind(element) == '{' && !yield(element) {
				return
			}
		}
	}
}
