package record

import (
	"cmp"
	"slices"
)

// The streams' names.
const (
	Contacts      = "contacts"
	Conversations = "conversations"
	Calls         = "calls"
	Messages      = "messages"
	Threads       = "threads"
	Media         = "media"
)

// Kind is how Ody hands out a stream's records, which decides how it is fetched and checked.
type Kind int

// The kinds of stream.
const (
	PagedList       Kind = iota // all records, a page at a time
	RecentList                  // only the newest records, so they pile up from run to run
	SearchHits                  // a capped number of hits for each term
	PerConversation             // one request for each conversation
	LinkedFiles                 // one download for each file that the other streams link to
)

// Route is where Ody lists a stream's records.
type Route struct {
	Path  string
	Limit int    // the largest page that Ody allows
	Key   string // the reply's field that holds the records; empty where Ody does not say
}

// Stream is one kind of record that odysync exports.
type Stream struct {
	Name  string
	Kind  Kind
	Route Route
	// Needs names a stream that must be fetched in the same run, if there is one.
	Needs string
	// AbsenceDeletes is whether a record that a complete list lacks has been deleted.
	AbsenceDeletes bool

	of subject // which rules read its records; if unset, only the one that finds links to files
}

// Streams declares every stream, in the order in which they are shown.
// Fetching, doctor, the settings and the destinations all read this table.
var Streams = []Stream{
	{Name: Contacts, Kind: PagedList, Route: Route{"/v1/api/contacts", 200, "contacts"}, AbsenceDeletes: true, of: ofContact},
	{Name: Conversations, Kind: PagedList, Route: Route{"/v1/api/conversations", 100, "conversations"}, AbsenceDeletes: true, of: ofConversation},
	{Name: Calls, Kind: RecentList, Route: Route{"/v1/api/calls", 200, "calls"}, of: ofCall},
	{Name: Messages, Kind: SearchHits, Route: Route{"/v1/api/messages/search", 100, ""}, of: ofMessage},
	{Name: Threads, Kind: PerConversation, Needs: Conversations},
	{Name: Media, Kind: LinkedFiles},
}

// StreamNames lists the streams' names in the order of Streams.
func StreamNames() []string {
	names := make([]string, len(Streams))
	for i, stream := range Streams {
		names[i] = stream.Name
	}
	return names
}

// StreamNamed looks a stream up in Streams.
func StreamNamed(name string) (stream Stream, found bool) {
	at := slices.IndexFunc(Streams, func(s Stream) bool { return s.Name == name })
	if at < 0 {
		return Stream{}, false
	}
	return Streams[at], true
}

// subjectOf is what the records of a stream are about. It is 0 unless Ody lists them at a route.
func subjectOf(name string) subject {
	stream, _ := StreamNamed(name)
	if stream.Route.Path == "" {
		return 0
	}
	return cmp.Or(stream.of, ofOther)
}
