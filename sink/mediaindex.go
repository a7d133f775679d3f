package sink

import (
	"context"
	"slices"
	"strings"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink/redact"
)

// Why the index gives no path for a file that the state has.
const (
	linkHidden    = "left out: its link is dropped or hashed"
	streamLeftOut = "left out with its record, by --streams"
	needsAllow    = "left out: the run has --drop or --hash, and no --allow-media"
)

// mediaIndex reads the state for one destination. It passes every stream through
// but media, whose rows it makes true of that destination and of the rules.
type mediaIndex struct {
	records
	streams []string
	scopes  map[string][]redact.Scope // by stream: the rules as they bear on what may hold a link

	// PlaceFiles sets these before any row is read.
	withheld bool
	barred   map[string]bool   // the files behind hidden links, which no other link may publish
	placed   map[string]string // by name: empty if the file is there, and otherwise why not
}

// withOwnIndex returns a copy of the source for one destination.
func (s *source) withOwnIndex() (*source, *mediaIndex, error) {
	index := &mediaIndex{
		records: s.records, streams: s.Streams,
		scopes: map[string][]redact.Scope{}, barred: map[string]bool{}, placed: map[string]string{},
	}
	for _, stream := range record.Streams {
		scope := s.rules.Stream(stream.Name)
		if scope.Untouched() {
			continue
		}
		if stream.Kind != record.PerConversation {
			index.scopes[stream.Name] = []redact.Scope{scope}
			continue
		}
		// A row does not say which of a thread's arrays has its item, so a rule for any of them counts.
		layout, err := s.layouts[stream.Name]()
		if err != nil {
			return nil, nil, err
		}
		for _, t := range layout {
			if t.OfItems() {
				for _, path := range t.Paths() {
					index.scopes[stream.Name] = append(index.scopes[stream.Name], descend(scope, joinPath("thread", path)))
				}
			}
		}
	}
	own := *s
	own.records = index
	return &own, index, nil
}

func descend(scope redact.Scope, path string) redact.Scope {
	for key := range strings.SplitSeq(path, ".") {
		scope = scope.Field(key)
	}
	return scope
}

func (m *mediaIndex) hidesLink(file record.File) bool {
	return slices.ContainsFunc(m.scopes[file.Stream], func(scope redact.Scope) bool {
		link := descend(scope, file.Field)
		return link.Dropped() || link.Hashed()
	})
}

// wantedFile is a file that a run may publish.
type wantedFile struct {
	bytes     int64
	knownLost bool // the index says already that the state's folder lacks it
}

// publishable lists the saved files by name, less those that a hidden link leads to.
func (m *mediaIndex) publishable(ctx context.Context, want FileChoice) (map[string]wantedFile, error) {
	wanted := map[string]wantedFile{}
	err := m.records.Changes(ctx, record.Media, 0, func(c checkpoint.Change) error {
		file, err := record.ParseFile(c.JSON)
		switch {
		case err != nil || file.Path == "":
		case m.hidesLink(file):
			m.barred[file.Name()] = true
		case slices.Contains(m.streams, file.Stream) && want(file, !c.DeletedAt.IsZero()):
			wanted[file.Name()] = wantedFile{file.Bytes, file.Problem != ""}
		}
		return err
	})
	for name := range m.barred {
		delete(wanted, name)
	}
	return wanted, err
}

// shown is a row as the destination gets it. A row that must say nothing keeps its
// place, so that a database which had it in the clear writes over it.
func (m *mediaIndex) shown(file record.File) record.File {
	// An item with no id goes by a digest, against which anyone could test guesses at a hidden field.
	if strings.HasPrefix(file.Item, record.DigestPrefix) && len(m.scopes[file.Stream]) > 0 {
		file.Item = ""
	}
	blank := record.File{ID: file.ID, Stream: file.Stream, Record: file.Record, Item: file.Item, Field: file.Field}
	problem, tried := m.placed[file.Name()]
	switch {
	case !slices.Contains(m.streams, file.Stream):
		return record.File{ID: file.ID, Stream: file.Stream, Problem: streamLeftOut}
	case m.hidesLink(file), m.barred[file.Name()]:
		blank.Problem = linkHidden
		return blank
	case tried && problem == "":
		file.Problem = ""
		return file
	case tried:
		file.Problem = problem
	case m.withheld && file.Problem == "":
		file.Problem = needsAllow
	}
	file.Path = ""
	return file
}

func (m *mediaIndex) Records(ctx context.Context, stream string, visit func(record.Record) error) error {
	if stream != record.Media {
		return m.records.Records(ctx, stream, visit)
	}
	return m.Changes(ctx, stream, 0, func(c checkpoint.Change) error {
		if !c.DeletedAt.IsZero() {
			return nil
		}
		return visit(c.Record)
	})
}

func (m *mediaIndex) Changes(ctx context.Context, stream string, since checkpoint.Version, visit func(checkpoint.Change) error) error {
	if stream != record.Media {
		return m.records.Changes(ctx, stream, since, visit)
	}
	return m.records.Changes(ctx, stream, since, func(c checkpoint.Change) error {
		file, err := record.ParseFile(c.JSON)
		if err != nil {
			return err
		}
		c.JSON = m.shown(file).JSON()
		return visit(c)
	})
}

// sourcesChanged reports whether the run hides other links than the last: by a rule, or by leaving a stream out.
func (p *Publication) sourcesChanged() bool {
	return slices.ContainsFunc(p.snapshot.Streams, func(stream checkpoint.Stream) bool {
		last := p.Last.Streams[stream.Name]
		wasLeftOut := last != nil && last.Reason == leftOutByStreams
		return p.rules.Differ(p.Last.Redaction, stream.Name) || stream.Records > 0 && wasLeftOut == p.Options.includes(stream.Name)
	})
}
