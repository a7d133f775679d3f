package checkpoint

import (
	"encoding/binary"
	"time"

	"odysync/record"

	"github.com/zeebo/xxh3"
)

// Version orders the changes to the mirror. Zero is before anything was stored.
type Version int64

// Op is what became of a record between two versions.
type Op string

// The ops. Gone is a record that was absent at both versions but existed in between.
const (
	Added   Op = "added"
	Changed Op = "changed"
	Deleted Op = "deleted"
	Gone    Op = "gone"
)

// Change is a record in its last known form, and what became of it.
type Change struct {
	record.Record
	Op        Op
	DeletedAt time.Time // for Deleted and Gone
}

// Counts sums up the changes between two versions.
type Counts struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Deleted int `json:"deleted"`
}

// A fingerprint is 80 bits of a record's id and 48 of its JSON. Among two
// million records, two ids share a key in one workspace out of 10^11, and an
// edit goes unnoticed once in 10^14. The digest is zero when the record is
// not live.
type fingerprint [16]byte

const keySize = 10

type key [keySize]byte

func keyOf(id string) key {
	sum := xxh3.HashString128(id).Bytes()
	return key(sum[:])
}

func fingerprintOf(r record.Record) (f fingerprint) {
	binary.BigEndian.PutUint64(f[8:], xxh3.Hash(r.JSON)|1)
	*(*key)(f[:]) = keyOf(r.ID)
	return f
}

func (f *fingerprint) key() key      { return key(f[:]) }
func (f *fingerprint) digest() int64 { return int64(binary.BigEndian.Uint64(f[8:]) << 16 >> 16) }
func (f *fingerprint) live() bool    { return f.digest() != 0 }
func (f *fingerprint) bury()         { clear(f[keySize:]) }
