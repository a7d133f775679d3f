package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"odysync/internal/suggest"
)

// Reader answers questions about records, by the rules and the user's
// overrides. It is safe for concurrent use, and a nil Reader has no overrides.
type Reader struct {
	overrides []override

	makeRoots sync.Once
	roots     map[subject]*field

	mu         sync.RWMutex // guards every field's children
	remembered int          // fields under the roots
}

// An override is one value of --field or --media.
type override struct {
	role Role
	of   subject
	path string
	// named is set if the path began with a stream, for which the rules then make no guess at this role.
	named bool
}

type pathPrefix struct {
	prefix string
	of     subject
}

// pathPrefixes are the ways in which a path can name its stream, as in --drop. The first that fits counts.
func pathPrefixes() []pathPrefix {
	prefixes := []pathPrefix{
		{"thread_messages.", ofMessage},
		{Threads + ".thread.messages.", ofMessage},
		{Threads + ".messages.", ofMessage},
		{Threads + ".thread.", ofReply},
		{Threads + ".", ofReply},
	}
	for _, stream := range StreamNames() {
		prefixes = append(prefixes, pathPrefix{stream + ".", subjectOf(stream)})
	}
	return prefixes
}

var withoutOverrides = &Reader{}

// NewReader takes the values of --field, each ROLE=PATH, and of --media, each a PATH.
func NewReader(fields, media []string) (*Reader, error) {
	r := &Reader{}
	for _, setting := range fields {
		name, path, _ := strings.Cut(setting, "=")
		role := Role(strings.ReplaceAll(wordsOf(name), " ", "-"))
		if !slices.Contains(Roles(), role) {
			return nil, fmt.Errorf("--field %s: %q is not a role: write ROLE=PATH, as in text=thread_messages.content; %s", setting, name, suggest.Remedy(name, Roles()))
		}
		if err := r.addOverride(role, path); err != nil {
			return nil, fmt.Errorf("--field %s: %w", setting, err)
		}
	}
	for _, path := range media {
		if err := r.addOverride(roleMedia, path); err != nil {
			return nil, fmt.Errorf("--media %s: %w", path, err)
		}
	}
	return r, nil
}

// Roles lists the roles that --field can set.
func Roles() (roles []Role) {
	for _, rule := range rules {
		if !slices.Contains(fixedRoles, rule.role) && !slices.Contains(roles, rule.role) {
			roles = append(roles, rule.role)
		}
	}
	return roles
}

func (r *Reader) addOverride(role Role, path string) error {
	o := override{role: role, path: strings.NewReplacer("[]", "", "[*]", "").Replace(strings.TrimSpace(path))}
	for _, rule := range rules {
		if rule.role == role {
			o.of |= rule.of
		}
	}
	for _, stream := range pathPrefixes() {
		if rest, found := strings.CutPrefix(o.path, stream.prefix); found && o.of&stream.of != 0 {
			o.of, o.path, o.named = stream.of, rest, role != roleMedia // --media adds to the guesses
			break
		}
	}
	if o.path == "" {
		return fmt.Errorf("it names no field: give a path such as %s.someField", Calls)
	}
	r.overrides = append(r.overrides, o)
	return nil
}

// Settings spells the overrides in one way, so that a change in them can be noticed.
func (r *Reader) Settings() string {
	var settings []string
	for _, o := range cmp.Or(r, withoutOverrides).overrides {
		settings = append(settings, fmt.Sprintf("%s:%d=%s", o.role, o.of, o.path))
	}
	slices.Sort(settings)
	return strings.Join(settings, " ")
}

// guesses lists the roles that a field may have, given only its path.
func (r *Reader) guesses(f *field) (guesses []guess) {
	overridden := map[Role]bool{}
	for _, o := range r.overrides {
		if o.of&f.of == 0 {
			continue
		}
		overridden[o.role] = overridden[o.role] || o.named
		if strings.EqualFold(o.path, f.path) || o.role == roleMedia && strings.HasPrefix(f.path, o.path+".") {
			guesses = append(guesses, guess{role: o.role, rank: overrideRank, look: anyLookOf(o.role)})
		}
	}
	spellings := []string{f.words}
	if wrapper, inner, _ := strings.Cut(f.words, "."); f.of == ofMessage && inner != "" && slices.Contains(messageWrappers, wrapper) {
		spellings = append(spellings, inner)
	}
	for round, words := range spellings {
		for i, rule := range rules {
			if rule.of&f.of != 0 && !overridden[rule.role] && rule.path.matches(words) && !exceptions[rule.role].matches(f.words) {
				guesses = append(guesses, guess{role: rule.role, rank: overrideRank + 1 + round*len(rules) + i, look: rule.look})
			}
		}
	}
	return guesses
}

// anyLookOf accepts a value that any rule of the role would.
func anyLookOf(role Role) func([]byte) bool {
	return func(value []byte) bool {
		return slices.ContainsFunc(rules, func(r rule) bool { return r.role == role && r.look(value) })
	}
}
