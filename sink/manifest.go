package sink

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink/redact"
	"odysync/sink/table"
)

const manifestFormat = 1

// Manifest describes one run at one destination. State and Run identify it.
type Manifest struct {
	Format      int               `json:"format"`
	Run         string            `json:"run"`
	State       string            `json:"state"`
	Sequence    int               `json:"sequence"`           // counts the runs at this destination
	Previous    string            `json:"previous,omitempty"` // the run that counts and changes start from
	PublishedAt time.Time         `json:"published_at"`
	Demo        bool              `json:"demo,omitzero"` // the records are invented
	Redaction   redact.Rules      `json:"redaction,omitzero"`
	Pages       *Pages            `json:"pages,omitempty"`
	Media       *MediaSummary     `json:"media,omitempty"`
	Streams     map[string]*Entry `json:"streams"` // and tables of items
}

// isDemo also knows the demo of release 0.1.0, which left no mark: by its exact size, with no count of messages as later releases give.
func (m *Manifest) isDemo() bool {
	has := func(stream string, records int) bool {
		entry := m.Streams[stream]
		return entry != nil && entry.Records == records && entry.Messages == nil
	}
	return m.Demo || has(record.Contacts, 8000) && has(record.Conversations, 500) && has(record.Threads, 500) && has(record.Calls, 150)
}

// Pages describes the files of an archive.
type Pages struct {
	Files  int    `json:"files"`
	List   string `json:"list"`   // of their checksums and paths
	SHA256 string `json:"sha256"` // of the list
}

// Entry describes one stream, or one table of items, which has no Counts.
type Entry struct {
	File     string              `json:"file,omitempty"`
	Records  int                 `json:"records"`
	SHA256   string              `json:"sha256,omitempty"`
	Coverage checkpoint.Coverage `json:"coverage"`
	Reason   string              `json:"reason,omitempty"`
	AsOf     time.Time           `json:"as_of,omitzero"`
	// Only threads have these: how many messages they hold, and when the one that was read longest ago was read.
	Messages   *int      `json:"messages,omitzero"`
	OldestRead time.Time `json:"oldest_read_at,omitzero"`
	// Erased counts the records that forget has erased, which are passed over if Ody still lists them.
	Erased int `json:"erased,omitzero"`
	*checkpoint.Counts
	Changes       string   `json:"changes,omitempty"`
	ChangesSHA256 string   `json:"changes_sha256,omitempty"`
	Columns       []Column `json:"columns,omitempty"`
}

// Column describes one column to a reader of the manifest.
type Column struct {
	Name  string     `json:"name"`
	Type  table.Type `json:"type"`
	Field string     `json:"field,omitempty"` // when it is not the name
}

// ParseManifest reads a manifest that this release can build on.
func ParseManifest(data []byte) (*Manifest, error) {
	var header struct { // all that a later format must keep
		Format int    `json:"format"`
		State  string `json:"state"`
	}
	if json.Unmarshal(data, &header) == nil && header.Format > manifestFormat && header.State != "" {
		return nil, Refuse("it was written by a newer release (format %d): upgrade odysync", header.Format)
	}
	var m Manifest
	if json.Unmarshal(data, &m) != nil || !m.isWhole() {
		return nil, Refuse("its manifest is damaged or is not odysync's: move that away, or choose another destination")
	}
	return &m, nil
}

func (m *Manifest) isWhole() bool {
	entries := slices.Collect(maps.Values(m.Streams))
	return m.Format == manifestFormat && m.Run != "" && m.State != "" && !slices.Contains(entries, nil)
}

// Encode is the manifest as destinations store it.
func (m *Manifest) Encode() ([]byte, error) {
	data, err := json.Marshal(m, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}

// SameRun reports whether both describe one run, or both are nil.
func (m *Manifest) SameRun(other *Manifest) bool {
	if m == nil || other == nil {
		return m == other
	}
	return m.State == other.State && m.Run == other.Run
}

// Describe lists a table's columns in the manifest, and returns its entry.
func (m *Manifest) Describe(t *table.Table) *Entry {
	entry := m.Streams[t.Name]
	if entry == nil {
		stream := m.Streams[t.Stream]
		entry = &Entry{Coverage: stream.Coverage, Reason: stream.Reason, AsOf: stream.AsOf}
		m.Streams[t.Name] = entry
	}
	entry.Columns = nil
	for _, key := range t.Keys() {
		entry.Columns = append(entry.Columns, Column{Name: key, Type: table.Text})
	}
	for _, c := range t.Columns {
		column := Column{Name: c.Name, Type: c.Type.Written()}
		if c.Field != c.Name && !c.Listed {
			column.Field = strings.ReplaceAll(c.Field, "\x00", "\uFFFD") // which PostgreSQL could not store
		}
		entry.Columns = append(entry.Columns, column)
	}
	return entry
}

// columnChanges tells how the columns differ from those of an earlier run.
func (m *Manifest) columnChanges(earlier *Manifest) (notes []string) {
	if earlier == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(m.Streams)) {
		before := earlier.Streams[name]
		if before == nil || len(before.Columns) == 0 {
			continue
		}
		types := map[string]table.Type{}
		for _, c := range before.Columns {
			types[c.Name] = c.Type
		}
		for _, c := range m.Streams[name].Columns {
			if was, ok := types[c.Name]; !ok {
				notes = append(notes, fmt.Sprintf("%s: new column %q (%s)", name, c.Name, c.Type))
			} else if was != c.Type {
				notes = append(notes, fmt.Sprintf("%s: column %q changed type from %s to %s", name, c.Name, was, c.Type))
			}
		}
	}
	return notes
}
