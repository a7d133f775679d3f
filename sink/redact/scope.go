package redact

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"

	"odysync/record/rawjson"
)

// Scope is the rules as they bear on one value and all that is inside it.
type Scope struct {
	node *node
	key  []byte
}

// Field is the scope of one of the value's fields.
func (s Scope) Field(key string) Scope {
	if !s.Dropped() && !s.Hashed() {
		s.node = s.node.field([]byte(key))
	}
	return s
}

// Untouched reports whether no rule bears on the value.
func (s Scope) Untouched() bool { return s.node == nil }

// Dropped reports whether the value is left out.
func (s Scope) Dropped() bool { return s.node != nil && s.node.drop }

// Hashed reports whether the value is replaced by its hash.
func (s Scope) Hashed() bool { return s.node != nil && s.node.hash }

// Redactor applies a scope to one value after another, in one goroutine.
type Redactor struct {
	Matches int // how many fields it has dropped or hashed

	root *node
	mac  hash.Hash
	out  []byte
	sum  [sha256.Size]byte
}

// Redactor returns a redactor for the values of this scope.
func (s Scope) Redactor() *Redactor { return &Redactor{root: s.node, mac: hmac.New(sha256.New, s.key)} }

// Apply returns the value as it may be published, valid until the next call.
func (r *Redactor) Apply(value []byte) []byte {
	if r.root == nil {
		return value
	}
	r.out = r.out[:0]
	r.value(value, r.root)
	return r.out
}

func (r *Redactor) value(value []byte, n *node) {
	switch kind := rawjson.Kind(value); {
	case n == nil, kind == 'n':
		r.out = append(r.out, value...)
	case kind == '[':
		r.out = append(r.out, '[')
		for element := range rawjson.Elements(value) {
			r.value(element, n)
			r.out = append(r.out, ',')
		}
		r.close(']')
	case n.hash:
		r.mac.Reset()
		r.mac.Write(rawjson.Text(value))
		r.out = append(hex.AppendEncode(append(r.out, '"'), r.mac.Sum(r.sum[:0])), '"')
	case kind == '{':
		r.object(value, n)
	default:
		r.out = append(r.out, value...)
	}
}

func (r *Redactor) object(object []byte, n *node) {
	r.out = append(r.out, '{')
	for key, value := range rawjson.Members(object) {
		field := n.field(rawjson.Text(key))
		if field != nil && (field.drop || field.hash) {
			r.Matches++
		}
		if field == nil || !field.drop {
			r.out = append(append(r.out, key...), ':')
			r.value(value, field)
			r.out = append(r.out, ',')
		}
	}
	r.close('}')
}

func (r *Redactor) close(bracket byte) {
	r.out = append(bytes.TrimSuffix(r.out, []byte(",")), bracket)
}
