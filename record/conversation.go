package record

import (
	"bytes"
	"slices"

	"odysync/record/rawjson"
)

// ConversationID is the conversation that a call or a search hit belongs to, or empty.
func (r *Reader) ConversationID(stream string, json []byte) string {
	return r.readOnly(subjectOf(stream), json, RoleConversation).best(RoleConversation).text()
}

// ConversationIn makes a record for a conversation that no list shows: the object in
// its thread's reply that has its id, less the messages, or else the id alone.
func (r *Reader) ConversationIn(id string, reply []byte) []byte {
	var own leaf
	r.walk(ofReply, reply, func(l leaf) {
		if own.field == nil && l.key == "id" && string(rawjson.Text(l.value)) == id {
			own = l
		}
	})
	if own.field == nil {
		return append(appendQuoted([]byte(`{"id":`), id), '}')
	}
	object, keys := reply, own.parent.keys()
	for _, key := range keys {
		members := membersOf(object)
		// JSON allows a key twice, and then the first may hold something else.
		if at := slices.IndexFunc(members, func(m member) bool { return string(m.key) == key }); at >= 0 {
			object = members[at].value
		}
	}
	messages := r.Reply(reply).keys()
	conversation := []byte("{")
	for key, value := range rawjson.Members(object) {
		path := append(slices.Clip(keys), string(rawjson.Text(key)))
		if holdsMessages := len(messages) >= len(path) && slices.Equal(messages[:len(path)], path); !holdsMessages {
			conversation = append(append(append(append(conversation, key...), ':'), value...), ',')
		}
	}
	return append(bytes.TrimSuffix(conversation, []byte(",")), '}')
}

// keys lead to a reply's messages, if it has any.
func (reply Reply) keys() []string {
	if !reply.Found {
		return nil
	}
	return reply.array.keys()
}

var closedStatus = path(`.*\b(closed|done|archived|resolved|solved|completed?|ended|finished)\b.*`)

// MeansClosed reports whether a conversation's status says that it is over.
func MeansClosed(status string) bool { return closedStatus.matches(wordsOf(status)) }
