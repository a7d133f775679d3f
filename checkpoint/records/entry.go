package records

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// A key is 80 bits of the hash of a record's id, and a digest 48 bits of the
// hash of its JSON. Among two million records, two ids share a key in one
// workspace out of 10^11, and an edit goes unnoticed once in 10^14.
type (
	key    [10]byte
	digest [6]byte // zero if the record is not live
)

func keyOf(id string) key {
	sum := xxh3.HashString128(id).Bytes()
	return key(sum[:])
}

func digestOf(json []byte) digest {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], xxh3.Hash(json)|1) // so never zero
	return digest(sum[2:])
}

func (d digest) live() bool { return d != digest{} }

func (d digest) number() int64 {
	var padded [8]byte
	copy(padded[2:], d[:])
	return int64(binary.BigEndian.Uint64(padded[:]))
}

// entry is what the store knows of one form of a record, short of its JSON.
type entry struct {
	key       key
	digest    digest
	size      int
	version   Version // zero once replaced
	deletedAt int64   // Unix seconds
	life      []byte  // the versions at which the record appeared and vanished, in turns
}

func (e *entry) live() bool     { return e.digest.live() }
func (e *entry) replaced() bool { return e.version == 0 }

// op compares the record with what it was at an earlier version.
func (e *entry) op(since Version) Op {
	wasLive := false
	for life := (cursor{rest: e.life}); len(life.rest) > 0 && Version(life.number()) <= since; {
		wasLive = !wasLive
	}
	switch {
	case wasLive && e.live():
		return Changed
	case wasLive:
		return Deleted
	case e.live():
		return Added
	}
	return Gone
}

// succeed gives e the history of old, which is the zero entry for a new record, and marks old as replaced.
func (e *entry) succeed(old *entry, version Version) {
	e.version, e.life = version, old.life
	if e.live() != old.live() {
		e.life = binary.AppendUvarint(slices.Clip(old.life), uint64(version))
	}
	if !e.live() {
		e.deletedAt = time.Now().Unix()
	}
	*old = entry{size: old.size}
}
