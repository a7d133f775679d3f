// Package redact drops and hashes fields on their way to a destination.
//
// Its rule: a path reaches every place that it could mean, through arrays,
// repeated keys, escaped keys and keys with dots in them. What no path reaches
// keeps its bytes.
package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Rules are the paths that a run dropped and hashed, each starting with its
// stream. A path into a thread starts with "threads.thread". The JSON form goes
// into manifests, and is enough to tell whether two runs had the same rules.
type Rules struct {
	Drop []string `json:"drop,omitempty"`
	Hash []string `json:"hash,omitempty"`
	// AlsoDrop and AlsoHash are the other places where the fields of Drop and Hash were found.
	AlsoDrop []string `json:"also_drop,omitempty"`
	AlsoHash []string `json:"also_hash,omitempty"`
	KeyCheck string   `json:"key_check,omitempty"` // changes when the key does

	key []byte
}

// New makes rules from full paths.
func New(drop, hash []string, key []byte) Rules {
	r := Rules{Drop: sortedSet(drop), Hash: sortedSet(hash), key: key}
	if len(hash) > 0 {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte("odysync key check"))
		r.KeyCheck = hex.EncodeToString(mac.Sum(nil)[:4])
	}
	return r
}

func sortedSet(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// Also returns the rules with the further places where their fields are.
func (r Rules) Also(drop, hash []string) Rules {
	r.AlsoDrop, r.AlsoHash = sortedSet(drop), sortedSet(hash)
	return r
}

// WithKey makes rules that were read from a manifest usable.
func (r Rules) WithKey(key []byte) Rules {
	r.key = key
	return r
}

func (r Rules) dropped() []string { return sortedSet(slices.Concat(r.Drop, r.AlsoDrop)) }

func (r Rules) hashed() []string { return sortedSet(slices.Concat(r.Hash, r.AlsoHash)) }

// Differ reports whether other would publish a stream's records differently.
func (r Rules) Differ(other Rules, stream string) bool {
	within := func(paths []string) []string {
		return slices.DeleteFunc(paths, func(path string) bool { return !strings.HasPrefix(path, stream+".") })
	}
	hash := within(r.hashed())
	return !slices.Equal(within(r.dropped()), within(other.dropped())) || !slices.Equal(hash, within(other.hashed())) ||
		len(hash) > 0 && r.KeyCheck != other.KeyCheck
}

// After is what remains to be done to JSON that went through earlier: nothing is hashed twice.
func (r Rules) After(earlier Rules) Rules {
	r.Hash = slices.DeleteFunc(r.hashed(), func(path string) bool { return slices.Contains(earlier.hashed(), path) })
	r.AlsoHash = nil
	return r
}

// Opens lists the paths that earlier hid and these rules do not.
func (r Rules) Opens(earlier Rules) []string {
	hidden := slices.Concat(r.dropped(), r.hashed())
	return slices.DeleteFunc(slices.Concat(earlier.Drop, earlier.Hash), func(path string) bool {
		return slices.ContainsFunc(hidden, func(outer string) bool { return strings.HasPrefix(path+".", outer+".") })
	})
}

// Flags spells the rules as a command line does.
func (r Rules) Flags() string {
	var flags []string
	for _, path := range r.Drop {
		flags = append(flags, "--drop", path)
	}
	for _, path := range r.Hash {
		flags = append(flags, "--hash", path)
	}
	return strings.Join(flags, " ")
}

// Stream is the scope of a stream's records.
func (r Rules) Stream(name string) Scope {
	root := &node{}
	for _, path := range r.hashed() {
		root.grow(path).hash = true
	}
	for _, path := range r.dropped() {
		root.grow(path).drop = true
	}
	// What a thread has lost has the shape of the thread, and the same secrets.
	if threads := root.fields["threads"]; threads != nil {
		threads.fields["earlier"] = threads.fields["thread"]
	}
	return Scope{node: root.fields[name], key: r.key}
}

type node struct {
	drop, hash bool
	fields     map[string]*node
}

func (n *node) grow(path string) *node {
	for key := range strings.SplitSeq(path, ".") {
		if n.fields == nil {
			n.fields = map[string]*node{}
		}
		if n.fields[key] == nil {
			n.fields[key] = &node{}
		}
		n = n.fields[key]
	}
	return n
}

// field is the node of a key, which takes several steps if it has dots in it.
func (n *node) field(key []byte) *node {
	for n != nil {
		dot := slices.Index(key, '.')
		if dot < 0 {
			return n.fields[string(key)]
		}
		n, key = n.fields[string(key[:dot])], key[dot+1:]
	}
	return nil
}
