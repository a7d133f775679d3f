package record

import (
	"bytes"
	"slices"
	"strings"

	"odysync/record/rawjson"
)

// ErasedText stands where a person was cut out of a longer text, such as a group's title.
const ErasedText = "[erased]"

// Someone recognises a person. It need not know who they are: digests will do.
type Someone interface {
	Addressee
	HasContact(id string) bool
	HasName(name string) bool
	HasNamePart(word string) bool
	// Wrote reports whether a message of a group is among those to erase.
	Wrote(id string, message []byte) bool
	// ShowsIn reports whether a group's preview is of such a message.
	ShowsIn(preview string) bool
}

// Addressee recognises a person's phone numbers, in any spelling, and e-mail addresses.
type Addressee interface {
	HasAddress(text string) bool
}

// Without takes a person out of a record that they share with others, or out of a
// thread's reply. What the others typed stays. The result is nil for a search hit that they wrote.
func (r *Reader) Without(who Someone, stream string, json []byte) []byte {
	at := spot{outer: stream != Messages}
	out, _ := eraser{r, who}.erase(json, at)
	return out
}

type eraser struct {
	reader *Reader
	who    Someone
}

// spot is where a value stands in a record.
type spot struct {
	key, words string // the words of its key, and of its whole path
	depth      int
	outer      bool // it is the record, or a wrapper or copy of it, and so never goes as a whole
	inOuter    bool
	inMessage  bool
}

func (s spot) below(key string) spot {
	key = wordsOf(key)
	return spot{
		key: key, words: strings.TrimPrefix(s.words+"."+key, "."), depth: s.depth + 1, inOuter: s.outer, inMessage: s.inMessage,
		outer: s.outer && (key == "earlier" || conversationHolder.matches(key)),
	}
}

var (
	typedKey     = path(`(.* )?(body|text|content|message|caption|notes?|transcript|transcription|summary|subject)`)
	previewPath  = path(`.*\b(preview|snippet|excerpt|summary|(last|latest|recent) (message|text|body|sms)).*`)
	previewKey   = path(`(.* )?(preview|snippet|excerpt|sms)`)
	titleKey     = path(`(.* )?(name|title|subject|topic|label|description)s?`)
	partyKey     = path(party + `|` + sender + `|` + receiver + `|users?`)
	nameKey      = path(`(.* )?(names?|by)|` + party + `|` + sender + `|` + receiver)
	contactIDKey = path(`.*\b(` + party + `|` + sender + `|` + receiver + `)((\.| )(id|sid|uuid)s?)?`)
	ownSideWord  = path(`inbox|business|our|own|line|local|proxy`)
	idKey        = path(`(.* )?(id|sid|uuid)`)
)

// maxErasingDepth bounds the walk, each level of which reads its bytes again. What lies deeper goes whole if it has the person.
const maxErasingDepth = 4 * maxDepth

// erase returns what is left of a value, or nil. Identifies says that it went because
// it told who the person is, so that the object around it may be about them too.
func (e eraser) erase(value []byte, at spot) (left []byte, identifies bool) {
	switch kind := rawjson.Kind(value); {
	case at.depth > maxErasingDepth:
		if Mentions(e.who, string(value)) {
			return nil, false
		}
	case kind == '{':
		return e.eraseInObject(value, at)
	case kind == '[':
		return e.eraseInArray(value, at)
	case kind == '"', kind == '0':
		return e.eraseInText(value, at)
	}
	return value, false
}

func (e eraser) eraseInArray(array []byte, at spot) (left []byte, identifies bool) {
	var kept [][]byte
	changed := false
	at.outer, at.depth = false, at.depth+1
	for element := range rawjson.Elements(array) {
		out, tells := e.erase(element, at)
		if out != nil {
			kept = append(kept, out)
		}
		identifies, changed = identifies || tells, changed || !bytes.Equal(out, element)
	}
	if !changed {
		return array, false
	}
	return jsonArray(kept), identifies && len(kept) == 0
}

func (e eraser) eraseInObject(object []byte, at spot) (left []byte, identifies bool) {
	isMessage := !at.outer && !partyKey.matches(at.key) && (at.depth == 0 || e.reader.looksLikeMessage(object))
	if isMessage {
		senders := e.reader.Message(object).From
		fromThem := slices.ContainsFunc(senders, func(p Party) bool { return e.who.HasAddress(p.Phone) })
		if (fromThem || len(senders) == 0) && e.who.Wrote(e.reader.ItemID(object, true), object) {
			return nil, false
		}
		if fromThem { // they have written again since they were erased
			return object, false
		}
		// A preview that does not say who wrote it is judged by its text.
		at.inMessage = at.inMessage || len(senders) > 0 || !previewPath.matches(at.words)
	}
	members, theirPrefixes, changed := e.eraseInMembers(object, at)
	if !changed {
		return object, false
	}
	if len(theirPrefixes) > 0 && !at.outer && !isMessage && (partyKey.matches(at.key) || !slices.ContainsFunc(members, isSomeoneElsesNumber)) {
		return nil, true
	}
	left = []byte("{")
	for _, m := range members {
		// As senderName and senderPhoto stand beside senderPhone.
		prefix := firstWordOf(m.key)
		if m.value == nil || partyKey.matches(prefix) && slices.Contains(theirPrefixes, prefix) && isText(m.value) && !isWholePhone(m.value) {
			m.value = []byte("null")
		}
		left = append(append(append(append(left, m.key...), ':'), m.value...), ',')
	}
	return append(bytes.TrimSuffix(left, []byte(",")), '}'), false
}

// eraseInMembers returns an object's members with their keys still quoted, and the first words of the keys that told of the person.
func (e eraser) eraseInMembers(object []byte, at spot) (members []member, theirPrefixes []string, changed bool) {
	for key, value := range rawjson.Members(object) {
		name := string(rawjson.Text(key))
		if e.who.HasAddress(name) {
			changed = true
			continue
		}
		out, identifies := value, false
		if !at.outer || name != "id" {
			out, identifies = e.erase(value, at.below(name))
		}
		if identifies {
			theirPrefixes = append(theirPrefixes, firstWordOf(key))
		}
		members, changed = append(members, member{key, out}), changed || !bytes.Equal(out, value)
	}
	return members, theirPrefixes, changed
}

func firstWordOf(quotedKey []byte) string {
	first, _, _ := strings.Cut(wordsOf(string(rawjson.Text(quotedKey))), " ")
	return first
}

func isSomeoneElsesNumber(m member) bool {
	return isText(m.value) && !isTime(m.value) && isWholePhone(m.value) && !ownSideWord.matches(firstWordOf(m.key))
}

// isWholePhone leaves out short codes, which look like any other small number.
func isWholePhone(value []byte) bool { return len(value) > len(`"555-0100"`) && isPhone(value) }

func (e eraser) eraseInText(value []byte, at spot) (left []byte, identifies bool) {
	const randomIDLength = 16 // a shorter id may equal any other value
	text := string(rawjson.Text(value))
	isTitle := at.inOuter && titleKey.matches(at.key)
	isPreview := !at.inMessage && previewPath.matches(at.words) && (typedKey.matches(at.key) || previewKey.matches(at.key))
	switch {
	case text == "":
		return value, false
	case isPreview && e.who.ShowsIn(text):
		return nil, false
	case isPreview, typedKey.matches(at.key) && !isTitle:
		return value, false
	case e.who.HasAddress(text),
		(len(text) >= randomIDLength || contactIDKey.matches(at.words)) && e.who.HasContact(text),
		nameKey.matches(at.key) && e.who.HasName(text):
		return nil, true
	case !isString(value), idKey.matches(at.key), isLink(value), isTime(value):
		return value, false
	}
	cut := WithoutAddresses(e.who, text)
	if isTitle {
		cut = WithoutNames(e.who, cut)
	}
	if cut == text {
		return value, false
	}
	return appendQuoted(nil, cut), false
}
