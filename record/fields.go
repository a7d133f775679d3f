package record

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"odysync/record/rawjson"
)

const (
	// maxDepth bounds the walk into a record, each level of which reads its bytes again.
	maxDepth = 12
	// maxRemembered bounds the memory spent on records whose keys are data, such as dates.
	maxRemembered = 10_000
	overrideRank  = 0
)

// field is a place in a subject's JSON. A Reader remembers the fields that it
// has met, so the rules run once for each path and not once for each record.
type field struct {
	of       subject
	key      string
	path     string // the keys as Ody spells them, with dots between them
	words    string // the path as the rules see it
	parent   *field
	guesses  []guess
	children map[string]*field
}

type guess struct {
	role Role
	rank int // lower is better
	look func(value []byte) bool
}

func (r *Reader) root(of subject) *field {
	r.makeRoots.Do(func() {
		r.roots = map[subject]*field{}
		for _, of := range []subject{ofContact, ofConversation, ofMessage, ofCall, ofReply, ofOther} {
			root := &field{of: of, children: map[string]*field{}}
			root.guesses = r.guesses(root)
			r.roots[of] = root
		}
	})
	return r.roots[of]
}

// child is the field under parent that has a key, which is still quoted.
func (r *Reader) child(parent *field, quotedKey []byte) *field {
	r.mu.RLock()
	known := parent.children[string(quotedKey)]
	r.mu.RUnlock()
	if known != nil {
		return known
	}
	key := string(rawjson.Text(quotedKey))
	f := &field{of: parent.of, key: key, path: key, words: synonyms.Replace(wordsOf(key)), parent: parent, children: map[string]*field{}}
	if parent.parent != nil {
		f.path, f.words = parent.path+"."+f.path, parent.words+"."+f.words
	}
	f.guesses = r.guesses(f)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.remembered < maxRemembered {
		r.remembered++
		parent.children[string(quotedKey)] = f
	}
	return f
}

// wordsOf splits a key at separators and capitals: "mediaURLs_2" is "media urls 2".
func wordsOf(key string) string {
	var spaced strings.Builder
	var previous rune
	for _, c := range key {
		if unicode.IsUpper(c) && (unicode.IsLower(previous) || unicode.IsDigit(previous)) {
			spaced.WriteByte(' ')
		}
		previous = c
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) {
			c = ' '
		}
		spaced.WriteRune(unicode.ToLower(c))
	}
	return strings.Join(strings.Fields(spaced.String()), " ")
}

// leaf is a value that a walk does not go into.
type leaf struct {
	*field
	value  []byte
	object int // numbers the object that holds it, so that a name can be paired with the number beside it
}

// walk visits the leaves of a subject's JSON in order. The arrays of a reply
// are leaves, since their items are subjects of their own.
func (r *Reader) walk(of subject, json []byte, visit func(leaf)) {
	r = cmp.Or(r, withoutOverrides)
	objects := 0
	var descend func(l leaf, depth int)
	descend = func(l leaf, depth int) {
		switch kind := rawjson.Kind(l.value); {
		case depth > maxDepth:
		case kind == '{':
			objects++
			object := objects
			for key, value := range rawjson.Members(l.value) {
				descend(leaf{r.child(l.field, key), value, object}, depth+1)
			}
		case kind == '[' && of != ofReply:
			for element := range rawjson.Elements(l.value) {
				descend(leaf{l.field, element, l.object}, depth+1)
			}
		default:
			visit(l)
		}
	}
	descend(leaf{field: r.root(of), value: json}, 0)
}

// A fact is a value that has a role.
type fact struct {
	leaf
	role Role
	rank int
}

func (f fact) found() bool  { return f.field != nil }
func (f fact) text() string { return string(rawjson.Text(f.value)) }

// facts are all that the rules make of one JSON value, in the order of its fields.
type facts []fact

func (r *Reader) read(of subject, json []byte) facts {
	found := make(facts, 0, 8)
	r.walk(of, json, func(l leaf) { found = found.add(l) })
	return found
}

// readOnly is read for a few roles, which spares the other values their checks.
func (r *Reader) readOnly(of subject, json []byte, roles ...Role) (found facts) {
	r.walk(of, json, func(l leaf) {
		if slices.ContainsFunc(l.guesses, func(g guess) bool { return slices.Contains(roles, g.role) }) {
			found = found.add(l)
		}
	})
	return found
}

func (all facts) add(l leaf) facts {
	start := len(all)
	for _, g := range l.guesses {
		if !all[start:].best(g.role).found() && g.look(l.value) {
			all = append(all, fact{l, g.role, g.rank})
		}
	}
	return all
}

// best is the likeliest value of a role, or the zero fact.
func (all facts) best(role Role) (best fact) {
	for _, f := range all {
		if f.role == role && (!best.found() || f.rank < best.rank) {
			best = f
		}
	}
	return best
}

// every lists the values of a role that can have several.
func (all facts) every(role Role) (every facts) {
	overridden := all.best(role).rank == overrideRank
	for _, f := range all {
		if f.role == role && (!overridden || f.rank == overrideRank) {
			every = append(every, f)
		}
	}
	return every
}

// within narrows the facts to those of one object.
func (all facts) within(object int) (within facts) {
	for _, f := range all {
		if f.object == object {
			within = append(within, f)
		}
	}
	return within
}
