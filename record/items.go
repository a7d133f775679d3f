package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"odysync/record/rawjson"
)

// DigestPrefix starts the id that we give to a record or item without one.
const DigestPrefix = "sha256:"

// Item is an object in one of a thread's arrays.
type Item struct {
	ID     string // no other item of its list has it
	JSON   []byte
	Listed bool      // Ody's last reply held it
	Time   time.Time // of a message; zero if it does not say

	sharedID     string // ID without the number that makes it distinct
	hasOwnID     bool
	idKey        string
	inMediaArray bool
}

// ItemList is what a thread holds, or has ever held, in one array.
type ItemList struct {
	Path     []string // the keys that lead to the array; none if the reply is itself the array
	Messages bool     // these are the thread's messages, oldest first
	Items    []Item
}

// Items lists the arrays of objects in a threads record, with each item once.
func (r *Reader) Items(thread []byte) []ItemList {
	reply, earlier := ThreadParts(thread)
	lists := r.listsIn(reply, true)
	for _, old := range r.listsIn(earlier, false) {
		at := indexOfList(lists, old)
		if at < 0 {
			at, lists = len(lists), append(lists, ItemList{Path: old.Path, Messages: old.Messages})
		}
		lists[at].Items = slices.Concat(withoutOlderForms(old.Items, lists[at].Items), lists[at].Items)
	}
	for i := range lists {
		lists[i].Items = withDistinctIDs(lists[i].Items)
		if lists[i].Messages {
			sortByTime(lists[i].Items)
		}
	}
	return lists
}

// ThreadMessages lists the messages in a threads record, oldest first.
func (r *Reader) ThreadMessages(thread []byte) (messages []Item, found bool) {
	for _, list := range r.Items(thread) {
		if list.Messages {
			return list.Items, true
		}
	}
	return nil, false
}

// listsIn is the one walk through a reply's items.
func (r *Reader) listsIn(reply []byte, listed bool) (lists []ItemList) {
	var arrays []leaf
	r.walk(ofReply, reply, func(l leaf) {
		if isObjects(l.value) {
			arrays = append(arrays, l)
		}
	})
	messages, found := r.messagesAmong(arrays)
	for _, array := range arrays {
		list := ItemList{Path: array.keys(), Messages: found && array.path == messages.path}
		inMediaArray := !list.Messages && slices.ContainsFunc(array.guesses, func(g guess) bool { return g.role == roleMedia })
		for _, object := range objectsIn(array.value) {
			item := r.item(object, list.Messages)
			item.Listed, item.inMediaArray = listed, inMediaArray
			list.Items = append(list.Items, item)
		}
		if at := indexOfList(lists, list); at >= 0 { // JSON allows a key twice
			lists[at].Items = append(lists[at].Items, list.Items...)
		} else {
			lists = append(lists, list)
		}
	}
	return lists
}

func (f *field) keys() []string {
	if f.parent == nil {
		return nil
	}
	return append(f.parent.keys(), f.key)
}

// indexOfList also follows the messages to another place in the reply.
func indexOfList(lists []ItemList, like ItemList) int {
	if at := slices.IndexFunc(lists, func(l ItemList) bool { return slices.Equal(l.Path, like.Path) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(lists, func(l ItemList) bool { return l.Messages && like.Messages })
}

// item identifies an object. Only a message goes by a name other than id: elsewhere, messageId would point at one.
func (r *Reader) item(object []byte, isMessage bool) Item {
	item := Item{JSON: object}
	var found facts
	if isMessage {
		found = r.readOnly(ofMessage, object, RoleID, RoleTime)
		item.Time = found.best(RoleTime).time()
	}
	id := found.best(RoleID)
	if id.found() {
		item.ID, item.idKey = id.text(), id.path
	}
	if !id.found() || id.rank != overrideRank && id.path != "id" {
		for key, value := range rawjson.Members(object) {
			if string(rawjson.Text(key)) == "id" && isIdentifier(value) {
				item.ID, item.idKey = string(rawjson.Text(value)), "id"
				break
			}
		}
	}
	if item.hasOwnID = item.ID != ""; !item.hasOwnID {
		members := membersOf(object)
		if isMessage {
			members = slices.DeleteFunc(members, func(m member) bool { return changingField.matches(wordsOf(string(m.key))) })
		}
		sum := sha256.Sum256(appendMembers(nil, members, 0))
		item.ID = DigestPrefix + hex.EncodeToString(sum[:])
	}
	item.sharedID = item.ID
	return item
}

// withoutOlderForms drops from a threads record's earlier items those that are only an
// older form of another item. Format 1 kept them, newest first, since it knew an item by
// a field named id or else by its exact bytes.
func withoutOlderForms(earlier, listed []Item) []Item {
	newest := map[string]Item{}
	for _, item := range listed {
		newest[item.ID] = item
	}
	return slices.DeleteFunc(earlier, func(item Item) bool {
		other, seen := newest[item.ID]
		switch {
		case !seen:
			newest[item.ID] = item
			return false
		case item.idKey == "id":
			return SameRecord(item.JSON, other.JSON) // otherwise Ody gave two items one id
		case item.hasOwnID:
			return true
		}
		// The same text can be sent twice, and then only its time tells that from a change of status.
		return !bytes.Equal(item.JSON, other.JSON) && (!item.Time.IsZero() || SameRecord(item.JSON, other.JSON))
	})
}

// withDistinctIDs numbers the items that share an id, or have none and read the same, since
// they are still two. Listed items go first, so that theirs are the ids without a number.
func withDistinctIDs(items []Item) []Item {
	first, times := make(map[string][]byte, len(items)), map[string]int{}
	for _, listed := range []bool{true, false} {
		for i := range items {
			item := &items[i]
			if item.Listed != listed {
				continue
			}
			if item.hasOwnID && bytes.Equal(first[item.ID], item.JSON) {
				item.JSON = nil // one item, listed twice
				continue
			}
			for first[item.ID] != nil {
				times[item.ID]++
				item.ID += "#" + strconv.Itoa(times[item.ID]+1)
			}
			first[item.ID] = item.JSON
		}
	}
	return slices.DeleteFunc(items, func(item Item) bool { return item.JSON == nil })
}

// sortByTime keeps Ody's order among messages of one moment, and keeps one without a time after its neighbour.
func sortByTime(messages []Item) {
	if len(messages) < 2 {
		return
	}
	listed := messages[max(slices.IndexFunc(messages, func(m Item) bool { return m.Listed }), 0):]
	if last := listed[len(listed)-1].Time; !last.IsZero() && listed[0].Time.After(last) {
		slices.Reverse(listed) // Ody gave the newest first
	}
	if slices.IsSortedFunc(messages, func(a, b Item) int { return a.Time.Compare(b.Time) }) {
		return
	}
	sortTime := make(map[string]time.Time, len(messages))
	var previous time.Time
	for _, message := range messages {
		if !message.Time.IsZero() {
			previous = message.Time
		}
		sortTime[message.ID] = previous
	}
	slices.SortStableFunc(messages, func(a, b Item) int { return sortTime[a.ID].Compare(sortTime[b.ID]) })
}
