package sink

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink/table"
)

// replyPath starts every full path into a thread.
const replyPath = record.Threads + ".thread"

// joinPath passes over empty parts, which stand for the reply itself.
func joinPath(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), ".")
}

// isWithin reports whether a path is another, or leads into it.
func isWithin(path, outer string) bool { return strings.HasPrefix(path+".", outer+".") }

// copyFinder finds the other places in the threads that may hold the field of a
// rule: a thread repeats its conversation, and its messages may have moved.
type copyFinder struct {
	source        *source
	conversations func() ([]string, error)
}

func (s *source) copyFinder(ctx context.Context) copyFinder {
	return copyFinder{s, sync.OnceValues(func() ([]string, error) {
		if s.Stream(record.Threads).Damaged {
			return nil, nil
		}
		places := map[string]bool{}
		err := s.records.Changes(ctx, record.Threads, 0, func(c checkpoint.Change) error {
			for _, place := range record.ConversationCopies(c.Record) {
				places[joinPath(replyPath, place)] = true
			}
			return nil
		})
		return slices.Sorted(maps.Keys(places)), err
	})}
}

// of takes and returns full paths.
func (f copyFinder) of(path string) (copies []string, err error) {
	stream, field := splitPath(path)
	if stream != record.Conversations && stream != record.Threads {
		return nil, nil
	}
	messages, err := f.messagePlaces()
	if err != nil {
		return nil, err
	}
	var places []string
	if stream == record.Conversations {
		places, err = f.conversations()
	} else if at := slices.IndexFunc(messages, func(place string) bool { return isWithin(path, place) }); at >= 0 {
		field = strings.TrimPrefix(path[len(messages[at]):], ".")
		places = slices.Delete(slices.Clone(messages), at, at+1)
	}
	for _, place := range places {
		copied := joinPath(place, field)
		// A conversation may list a few messages of its own, but the thread's are no copy of those.
		overlaps := func(place string) bool { return isWithin(copied, place) || isWithin(place, copied) }
		if stream == record.Threads || !slices.ContainsFunc(messages, overlaps) {
			copies = append(copies, copied)
		}
	}
	return copies, err
}

func (f copyFinder) messagePlaces() (places []string, err error) {
	layout, err := f.source.layouts[record.Threads]()
	if messages := layout.Named(table.MessagesTable); messages != nil {
		for _, path := range messages.Paths() {
			places = append(places, joinPath(replyPath, path))
		}
	}
	return places, err
}
