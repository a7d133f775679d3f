package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"odysync/record"
)

// sampleSize is how many records of a stream tell what its fields mean, and which numbers are the business's.
const sampleSize = 200

// exchange is a conversation, call or message before its numbers are known to be ours or theirs.
type exchange struct {
	stream    string
	parties   record.Parties
	direction record.Direction
}

// reading is a History in the making. People can be named only once every stream has been seen.
type reading struct {
	*History
	entries       []*entry
	conversations map[*Conversation][]exchange // its list record's, then some of its messages'
	byID          map[string]*Conversation
	calls         map[*Call]record.Call
	hits          []Stored
	samples       map[string][][]byte
}

// Read reads all that a source has but the messages.
func Read(ctx context.Context, source Source, o Options) (*History, error) {
	return read(ctx, source, o, nil)
}

// Part reads some of h's records, which alone might not show which numbers are the business's.
func (h *History) Part(ctx context.Context, source Source) (*History, error) {
	return read(ctx, source, Options{Reader: h.reader}, h.directory)
}

// read works out the region and the business's numbers, unless it is given the directory of a whole.
func read(ctx context.Context, source Source, o Options, whole *directory) (*History, error) {
	r := reading{
		History:       &History{source: source, reader: o.Reader, directory: &directory{}, files: map[place][]File{}},
		conversations: map[*Conversation][]exchange{}, byID: map[string]*Conversation{},
		calls: map[*Call]record.Call{}, samples: map[string][][]byte{},
	}
	for _, step := range []struct {
		stream string
		add    func(Stored)
	}{
		{record.Media, r.addFile}, {record.Contacts, r.addContact}, {record.Conversations, r.addConversation},
		{record.Calls, r.addCall}, {record.Messages, r.addHit}, {record.Threads, r.addThread},
	} {
		err := source(ctx, step.stream, func(stored Stored) error {
			step.add(stored)
			if len(r.samples[step.stream]) < sampleSize {
				r.samples[step.stream] = append(r.samples[step.stream], slices.Clone(stored.JSON))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	r.buildDirectory(o.Region, whole)
	r.nameConversations()
	r.placeHitsAndCalls()
	for _, stream := range []string{record.Contacts, record.Conversations, record.Threads, record.Calls} {
		for _, finding := range r.reader.Findings(stream, r.samples[stream]) {
			if finding.Needed && len(finding.Fields) == 0 {
				r.Unanswered = append(r.Unanswered, finding)
			}
		}
	}
	return r.History, nil
}

func lasting(stored Stored) Stored {
	stored.JSON = slices.Clone(stored.JSON)
	return stored
}

func (r *reading) addContact(stored Stored) {
	contact := r.reader.Contact(stored.JSON)
	e := &entry{id: stored.ID, name: cmp.Or(contact.Name, contact.Company), deleted: stored.Deleted}
	for _, phone := range contact.Phones {
		e.phones = append(e.phones, phone.Value)
	}
	for _, email := range contact.Emails {
		e.emails = append(e.emails, strings.ToLower(email.Value))
	}
	r.entries = append(r.entries, e)
}

func (r *reading) addConversation(stored Stored) {
	said := r.reader.Conversation(stored.JSON)
	c := r.newConversation(lasting(stored))
	c.Title, c.Status, c.Time = said.Title, said.Status, said.Time
	r.conversations[c] = []exchange{{stream: record.Conversations, parties: said.Parties}}
}

func (r *reading) newConversation(stored Stored) *Conversation {
	c := &Conversation{Stored: stored}
	r.Conversations, r.byID[c.ID] = append(r.Conversations, c), c
	return c
}

func (r *reading) addCall(stored Stored) {
	said := r.reader.Call(stored.JSON)
	call := &Call{
		Stored: lasting(stored), Time: said.Time, Duration: said.Duration, Status: said.Status, Missed: said.Missed, Summary: said.Summary,
		Transcript: said.Transcript, Files: r.filesOf(place{record.Calls, stored.ID, ""}, stored.JSON),
	}
	r.Calls, r.calls[call] = append(r.Calls, call), said
}

func (r *reading) addHit(stored Stored) { r.hits = append(r.hits, lasting(stored)) }

// addThread looks at a thread's first and last messages, in a sample of threads and in those
// whose conversation does not say who it is with.
func (r *reading) addThread(stored Stored) {
	c := r.byID[stored.ID]
	if c == nil {
		c = r.newConversation(Stored{Record: record.Record{ID: stored.ID}, Deleted: stored.Deleted})
	}
	namesSomeone := slices.ContainsFunc(r.conversations[c], func(e exchange) bool {
		return len(e.parties.From)+len(e.parties.To)+len(e.parties.Others) > 0
	})
	if namesSomeone && len(r.samples[record.Threads]) == sampleSize {
		return
	}
	items, _ := r.reader.ThreadMessages(stored.JSON)
	if len(items) == 0 {
		return
	}
	for _, item := range []record.Item{items[0], items[len(items)-1]} {
		message := r.reader.Message(item.JSON)
		r.conversations[c] = append(r.conversations[c], exchange{record.Threads, message.Parties, message.Direction})
	}
	c.Time = cmp.Or(c.Time, items[len(items)-1].Time)
}

func (r *reading) buildDirectory(region string, whole *directory) {
	var exchanges []exchange
	for _, c := range r.Conversations {
		exchanges = append(exchanges, r.conversations[c]...)
	}
	for _, call := range r.Calls {
		exchanges = append(exchanges, exchange{record.Calls, r.calls[call].Parties, r.calls[call].Direction})
	}
	for _, hit := range r.hits {
		message := r.reader.Message(hit.JSON)
		exchanges = append(exchanges, exchange{record.Messages, message.Parties, message.Direction})
	}
	d := r.directory
	if whole == nil {
		d.numbers.region, d.own, d.theirs = regionOf(r.spellings(exchanges), region), map[string]int{}, map[string]bool{}
		d.learnOwn(exchanges)
		for _, stream := range record.StreamNames() {
			d.learnOwnByShare(slices.DeleteFunc(slices.Clone(exchanges), func(e exchange) bool { return e.stream != stream }))
		}
	} else {
		d.numbers.region, d.own, d.theirs = whole.numbers.region, maps.Clone(whole.own), maps.Clone(whole.theirs)
		d.learnOwn(exchanges)
	}
	d.index(r.entries)
	r.OwnNumbers = d.ownNumbers()
}

// spellings lists every phone number as it is written.
func (r *reading) spellings(exchanges []exchange) (all []string) {
	for _, e := range exchanges {
		all = append(all, e.parties.OwnNumbers...)
		for _, party := range slices.Concat(e.parties.From, e.parties.To, e.parties.Others) {
			all = append(all, party.Phone)
		}
	}
	for _, e := range r.entries {
		all = append(all, e.phones...)
	}
	return all
}

func (r *reading) nameConversations() {
	for c, exchanges := range r.conversations {
		for _, e := range exchanges {
			c.OwnNumber = cmp.Or(c.OwnNumber, r.directory.ownNumberIn(e.parties))
			for _, person := range r.directory.people(e.parties, e.direction) {
				c.People = withPerson(c.People, person)
			}
		}
	}
	sortNewestFirst(r.Conversations)
}

func sortNewestFirst(conversations []*Conversation) {
	slices.SortFunc(conversations, func(a, b *Conversation) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
}

// placeHitsAndCalls gives each to the conversation that it names, or else to the newest with its one person.
func (r *reading) placeHitsAndCalls() {
	withOnePerson := map[string]*Conversation{}
	for _, c := range slices.Backward(r.Conversations) {
		if len(c.People) == 1 {
			withOnePerson[c.People[0].key()] = c
		}
	}
	delete(withOnePerson, Person{}.key())
	find := func(id string, people []Person) *Conversation {
		if c := r.byID[id]; c != nil || len(people) != 1 {
			return c
		}
		return withOnePerson[people[0].key()]
	}
	for _, hit := range r.hits {
		message := r.reader.Message(hit.JSON)
		people := r.directory.people(message.Parties, message.Direction)
		c := find(message.ConversationID, people)
		if c == nil {
			id := cmp.Or(message.ConversationID, "search-"+keysOf(people))
			if c = r.byID[id]; c == nil {
				c = r.newConversation(Stored{Record: record.Record{ID: id}})
				c.People, c.Time = people, message.Time
			}
		}
		c.hits = append(c.hits, hit)
	}
	sortNewestFirst(r.Conversations)

	slices.SortFunc(r.Calls, func(a, b *Call) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
	for _, call := range r.Calls {
		said := r.calls[call]
		call.Direction, call.OwnNumber = r.directory.directionOf(said.Parties, said.Direction), r.directory.ownNumberIn(said.Parties)
		call.People = r.directory.people(said.Parties, call.Direction)
		if call.Conversation = find(said.ConversationID, call.People); call.Conversation == nil {
			continue
		}
		call.Conversation.Calls = append(call.Conversation.Calls, call)
		if len(call.People) == 0 && len(call.Conversation.People) == 1 {
			call.People = call.Conversation.People
		}
	}
}

// key is the same for all of a contact's numbers.
func (p Person) key() string {
	if p.ContactID != "" {
		return "contact " + p.ContactID
	}
	return p.Phone
}

func keysOf(people []Person) (keys string) {
	for _, person := range people {
		keys += person.key()
	}
	return keys
}
