package record

import (
	"bytes"
	"slices"

	"odysync/record/rawjson"
)

// Reply is what one reply says about its messages or records, and about any that it leaves out.
type Reply struct {
	JSON     []byte
	Found    bool     // it has an array of messages, which may be empty
	Path     string   // where that array is; empty if the reply is itself the array
	Messages [][]byte // slices of JSON, in the reply's order
	Fields   []string // the names of its fields, to show when no messages were found

	Count      int    // the most messages or records that it says there are; 0 if it does not say
	CountField string // the field that says so
	Cursor     string // to pass as ?cursor= for the next page
	More       string // the name of a field that shows another page, Cursor's included

	array leaf
	signs facts
}

// Reply reads a valid JSON reply: a thread, or a list with no cursor of its own.
func (r *Reader) Reply(json []byte) Reply {
	reply := Reply{JSON: json}
	var found facts
	var arrays []leaf
	r.walk(ofReply, json, func(l leaf) {
		found = found.add(l)
		if isObjects(l.value) {
			arrays = append(arrays, l)
		}
		if len(reply.Fields) < maxFieldsNamed && IsFieldName(l.path) && !slices.Contains(reply.Fields, l.path) {
			reply.Fields = append(reply.Fields, l.path)
		}
	})
	if reply.array, reply.Found = r.messagesAmong(arrays); reply.Found {
		reply.Path, reply.Messages = reply.array.path, objectsIn(reply.array.value)
	}
	reply.Count, reply.CountField = found.count()
	reply.Cursor, reply.signs = found.best(RoleCursor).text(), found.signsOfMore()
	if len(reply.signs) > 0 {
		reply.More = reply.signs[0].path
	}
	return reply
}

// messagesAmong prefers an array that has messages to one that is only named for them.
func (r *Reader) messagesAmong(arrays []leaf) (array leaf, found bool) {
	var named, filled facts
	for _, array := range arrays {
		if named = named.add(array); firstObjectIn(array.value) != nil {
			filled = filled.add(array)
		}
	}
	best, bestFilled := named.best(RoleMessages), filled.best(RoleMessages)
	switch {
	case best.found() && (best.rank == overrideRank || namesMessages.matches(best.words)):
		if bestFilled.found() && bestFilled.rank == best.rank {
			return bestFilled.leaf, true
		}
		return best.leaf, true
	case bestFilled.found() && (bestFilled.parent == nil || r.looksLikeMessage(firstObjectIn(bestFilled.value))):
		return bestFilled.leaf, true
	}
	for _, array := range arrays {
		if !notMessages.matches(array.words) && r.looksLikeMessage(firstObjectIn(array.value)) {
			return array, true
		}
	}
	// An empty array with a vague name proves an empty thread only if no other array could hold the messages.
	return best.leaf, best.found() && !slices.ContainsFunc(arrays, func(l leaf) bool {
		return !notMessages.matches(l.words) && firstObjectIn(l.value) != nil
	})
}

var (
	namesMessages = path(`.*\bmessages\b.*`)
	notMessages   = path(`.*\b(note|comment|error|warning|draft|participant|member|tag|label|call|attachment|template|contact|user)s?\b.*`)
)

func (r *Reader) looksLikeMessage(object []byte) bool {
	facts := r.read(ofMessage, object)
	return facts.best(RoleText).found() || facts.best(RoleTime).found() && (facts.best(RoleDirection).found() || facts.best(RoleFrom).found())
}

func objectsIn(array []byte) (objects [][]byte) {
	for element := range rawjson.Elements(array) {
		if rawjson.Kind(element) == '{' {
			objects = append(objects, element)
		}
	}
	return objects
}

func firstObjectIn(array []byte) []byte {
	for element := range rawjson.Elements(array) {
		if rawjson.Kind(element) == '{' {
			return element
		}
	}
	return nil
}

func (all facts) count() (most int, field string) {
	for _, f := range all.every(RoleCount) {
		if n, _ := numberOf(f.value); int(n) > most {
			most, field = int(n), f.path
		}
	}
	return most, field
}

var (
	// A position says where a page starts or ends, which the last page can say too.
	positionField = path(`(.*\.)?((start|end|current|first|last|read|sync|newer) cursor)`)
	// After the first page, these point back at pages that have been read.
	backwardField = path(`(.*\.)?((has )?(previous|prev|newer|before|after).*|cursor|page token)`)
	// The number of pages is the same on the last of them.
	pageCountField = path(paging + pageCount)
)

func (all facts) signsOfMore() facts {
	signs := slices.Concat(all.every(RoleCursor), all.every(RoleMore))
	return slices.DeleteFunc(signs, func(f fact) bool { return f.rank != overrideRank && positionField.matches(f.words) })
}

// Join makes one reply of a thread's pages, each read with the cursor of the one
// before. It is the first page with every page's messages, each once, and with
// the last page's word on whether there are more.
func (r *Reader) Join(pages []Reply) Reply {
	first, last := pages[0], pages[len(pages)-1]
	if len(pages) == 1 || !first.Found {
		return first
	}
	var messages [][]byte
	onEarlierPage := map[string]bool{}
	for _, page := range pages {
		var ids []string
		for _, message := range page.Messages {
			// A message that arrives between two pages can push another onto both.
			item := r.item(message, true)
			if !item.hasOwnID || !onEarlierPage[item.ID] {
				messages, ids = append(messages, message), append(ids, item.ID)
			}
		}
		for _, id := range ids {
			onEarlierPage[id] = true
		}
	}
	replacements := map[string][]byte{first.array.path: jsonArray(messages)}
	for _, sign := range first.signs {
		replacements[sign.path] = []byte("null")
	}
	r.walk(ofReply, last.JSON, func(l leaf) {
		if replacements[l.path] != nil && l.path != first.array.path && !pageCountField.matches(l.words) {
			replacements[l.path] = l.value
		}
	})
	joined := r.Reply(appendReplaced(nil, first.JSON, "", replacements))
	joined.Cursor, joined.More = last.Cursor, ""
	for _, sign := range last.signs {
		pointsBack := replacements[sign.path] == nil && backwardField.matches(sign.words)
		if !pointsBack && !pageCountField.matches(sign.words) {
			joined.More = sign.path
		}
	}
	for _, page := range pages {
		if !page.Found {
			joined.More = first.More // its cursor led to nothing that can be read
		}
	}
	return joined
}

func jsonArray(values [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(values, []byte(",")), []byte("]"))
}

// appendReplaced copies a reply, with new values at some paths.
func appendReplaced(out, value []byte, path string, replacements map[string][]byte) []byte {
	if rawjson.Kind(value) != '{' {
		if replacement := replacements[path]; replacement != nil {
			value = replacement
		}
		return append(out, value...)
	}
	if path != "" {
		path += "."
	}
	if bytes.Count([]byte(path), []byte(".")) > maxDepth {
		return append(out, value...)
	}
	out = append(out, '{')
	for key, member := range rawjson.Members(value) {
		out = append(append(out, key...), ':')
		out = append(appendReplaced(out, member, path+string(rawjson.Text(key)), replacements), ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}
