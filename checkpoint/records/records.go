// Package records is the block store: every record's last form, and the
// versions at which it appeared, changed and vanished.
//
// Records are stored in blocks, not rows: a row and an index entry for each
// would cost more than all the rest of an export. A record's new form goes into
// a new block, and its old entry is marked as replaced.
//
// Its rule: stored bytes are checked before they are believed.
package records

import (
	"sync"
	"time"

	"odysync/checkpoint/internal/statedb"
	"odysync/record"
)

// Store is the records of one state file. It is safe for concurrent use.
type Store struct {
	db *statedb.DB
	// sound holds the ids of the blocks that have passed their checksums, so that
	// opening a stream twice does not read all of it twice.
	sound sync.Map
}

// In returns the block store of a state file.
func In(db *statedb.DB) *Store { return &Store{db: db} }

// Version orders the changes to the store. Zero is before anything was stored.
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
