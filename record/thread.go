package record

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/record/rawjson"
)

// A threads record is {"id": <conversation>, "thread": <Ody's reply>, "earlier": <lost items>}.
// "earlier" has the shape of a reply and holds the items that only earlier replies
// had, so that a capped thread never erases history.

// ThreadParts takes a threads record apart. Either part may be nil.
func ThreadParts(thread []byte) (reply, earlier []byte) {
	for key, value := range rawjson.Members(thread) {
		switch string(key) {
		case `"thread"`:
			reply = value
		case `"earlier"`:
			earlier = value
		}
	}
	return reply, earlier
}

// ThreadRecord makes the threads record for a conversation's reply. Stored is its last
// record, or nil; if the reply says nothing new, stored itself is the result.
func (r *Reader) ThreadRecord(id string, reply, stored []byte) []byte {
	if last, _ := ThreadParts(stored); last != nil && SameRecord(r.withoutPerRequest(last), r.withoutPerRequest(reply)) {
		return stored
	}
	return r.FreshThreadRecord(id, reply, stored)
}

// FreshThreadRecord is ThreadRecord with the reply's own bytes in any case, and so with its fresh links.
func (r *Reader) FreshThreadRecord(id string, reply, stored []byte) []byte {
	if stored == nil {
		return threadRecord(id, reply, nil)
	}
	return threadRecord(id, reply, lostItems(r.Items(stored), r.listsIn(reply, true)))
}

// ThreadOf makes a threads record that holds nothing but some of another's messages.
func (r *Reader) ThreadOf(id string, thread []byte, keep func(Item) bool) []byte {
	var listed, earlier ItemList
	for _, list := range r.Items(thread) {
		if !list.Messages {
			continue
		}
		listed.Path, earlier.Path = list.Path, list.Path
		for _, item := range list.Items {
			switch {
			case !keep(item):
			case item.Listed:
				listed.Items = append(listed.Items, item)
			default:
				earlier.Items = append(earlier.Items, item)
			}
		}
	}
	if len(earlier.Items) == 0 {
		return threadRecord(id, appendLists(nil, []ItemList{listed}, 0), nil)
	}
	return threadRecord(id, appendLists(nil, []ItemList{listed}, 0), []ItemList{earlier})
}

func threadRecord(id string, reply []byte, earlier []ItemList) []byte {
	thread := appendQuoted([]byte(`{"id":`), id)
	thread = append(append(thread, `,"thread":`...), reply...)
	if len(earlier) > 0 {
		thread = appendLists(append(thread, `,"earlier":`...), earlier, 0)
	}
	return append(thread, '}')
}

// LosesItems reports whether one threads record holds an item that another lacks.
func (r *Reader) LosesItems(stored, replacement []byte) bool {
	return len(lostItems(r.Items(stored), r.Items(replacement))) > 0
}

// smallestCap is the fewest messages at which a thread is likely to be cut off.
const smallestCap = 20

// SkipsMessages reports whether a reply looks capped, and shares no message with the one in a threads record.
func (r *Reader) SkipsMessages(stored []byte, reply Reply) bool {
	last, _ := ThreadParts(stored)
	if last == nil || len(reply.Messages) < smallestCap {
		return false
	}
	ids := map[string]bool{}
	for _, message := range reply.Messages {
		ids[r.ItemID(message, true)] = true
	}
	before := r.Reply(last).Messages
	return len(before) > 0 && !slices.ContainsFunc(before, func(message []byte) bool { return ids[r.ItemID(message, true)] })
}

// perRequestField matches what describes a request and not its thread.
var perRequestField = path(`((meta|metadata|response metadata)\.)?((request|trace|correlation) id|(generated|fetched|retrieved|served) at` +
	`|server time|timestamp|now|(took|elapsed|latency|response time)( ms)?)`)

// withoutPerRequest blanks what may be new in every reply, though the thread has not changed.
func (r *Reader) withoutPerRequest(reply []byte) []byte {
	blanks := map[string][]byte{}
	r.walk(ofReply, reply, func(l leaf) {
		if isText(l.value) && len(facts{}.add(l).signsOfMore()) > 0 || perRequestField.matches(l.words) || positionField.matches(l.words) {
			blanks[l.path] = []byte("true")
		}
	})
	if len(blanks) == 0 {
		return reply
	}
	return appendReplaced(nil, reply, "", blanks)
}

// lostItems lists the old items that have no successor among the current ones.
func lostItems(old, current []ItemList) (lost []ItemList) {
	for _, list := range old {
		var successors []Item
		if at := indexOfList(current, list); at >= 0 {
			successors = current[at].Items
		}
		if list.Items = unpaired(list.Items, successors); len(list.Items) > 0 {
			lost = append(lost, list)
		}
	}
	return lost
}

// unpaired pairs each successor with at most one old item: one that reads the same if
// there is any, since two items may share an id, and otherwise one that it is an edit of.
func unpaired(old, successors []Item) []Item {
	free := map[string][]Item{}
	for _, item := range successors {
		free[item.sharedID] = append(free[item.sharedID], item)
	}
	claim := func(fits func(old, successor []byte) bool) func(Item) bool {
		return func(item Item) bool {
			at := slices.IndexFunc(free[item.sharedID], func(successor Item) bool { return fits(item.JSON, successor.JSON) })
			if at >= 0 {
				candidates := free[item.sharedID]
				candidates[at] = candidates[0]
				free[item.sharedID] = candidates[1:]
			}
			return at >= 0
		}
	}
	old = slices.DeleteFunc(old, claim(bytes.Equal))
	return slices.DeleteFunc(old, claim(func(_, _ []byte) bool { return true }))
}

// appendLists writes lists in the shape of a reply. Their paths agree down to depth.
func appendLists(out []byte, lists []ItemList, depth int) []byte {
	// Where replies have had both an array and an object, the array takes every item.
	if slices.ContainsFunc(lists, func(l ItemList) bool { return len(l.Path) == depth }) {
		var items [][]byte
		for _, list := range lists {
			for _, item := range list.Items {
				items = append(items, item.JSON)
			}
		}
		return append(out, jsonArray(items)...)
	}
	out = append(out, '{')
	for len(lists) > 0 {
		key := lists[0].Path[depth]
		var under, rest []ItemList
		for _, list := range lists {
			if list.Path[depth] == key {
				under = append(under, list)
			} else {
				rest = append(rest, list)
			}
		}
		out = append(appendLists(append(appendQuoted(out, key), ':'), under, depth+1), ',')
		lists = rest
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // the error only reports that a stray byte became U+FFFD
	return out
}
