package record

import (
	"bytes"
	"strings"

	"odysync/record/rawjson"
)

// Rewritten returns a list's items, in their order, as rewrite leaves them. Each is
// identified anew, so that its id tells nothing of a value that rewrite took out.
func (r *Reader) Rewritten(list ItemList, rewrite func(item []byte) []byte) []Item {
	items := make([]Item, len(list.Items))
	for i, original := range list.Items {
		items[i] = r.item(bytes.Clone(rewrite(original.JSON)), list.Messages)
		items[i].Listed, items[i].Time = original.Listed, original.Time
	}
	return withDistinctIDs(items)
}

// ItemID is the id that an item has when no other in its list shares it.
func (r *Reader) ItemID(item []byte, isMessage bool) string { return r.item(item, isMessage).ID }

var conversationHolder = path(`(data|result|conversation|thread)`)

// ConversationCopies lists the paths in a thread's reply of the objects that may
// repeat fields of its conversation. The path of the reply itself is empty.
func ConversationCopies(thread Record) (paths []string) {
	var search func(object []byte, keys []string, holds bool)
	search = func(object []byte, keys []string, holds bool) {
		for key, value := range rawjson.Members(object) {
			name := string(rawjson.Text(key))
			if rawjson.Kind(value) == '{' && len(keys) < maxDepth {
				search(value, append(keys, name), conversationHolder.matches(wordsOf(name)))
			}
			holds = holds || name == "id" && string(rawjson.Text(value)) == thread.ID
		}
		if holds {
			paths = append(paths, strings.Join(keys, "."))
		}
	}
	if reply, _ := ThreadParts(thread.JSON); rawjson.Kind(reply) == '{' {
		search(reply, nil, true)
	}
	return paths
}
