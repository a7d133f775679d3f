package submit

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"odysync/checkpoint/ledger"
	"odysync/internal/osfile"
)

const (
	marksKept    = 256
	marksToMatch = 3 // fewer could be chance
	notesKept    = 2 * 365 * 24 * time.Hour
)

// Notes remember, for one user of a machine, which state each list went out with.
// Only a state knows what was submitted, and a run from another folder has another
// state. They are a safety net: a note that cannot be read or written stops no run.
type Notes struct {
	Dir                string // empty to keep none
	StateID, StatePath string // of the state in use
}

// A mark stands for one row. It is too short to tell anything of the row.
type mark uint32

func markOf(c ledger.Candidate) mark {
	return mark(binary.BigEndian.Uint32(fingerprint(c.Key, string(c.Content))))
}

// A note says that a list went out with a state.
type note struct {
	At        time.Time     `json:"at"`
	StateID   string        `json:"state_id"`
	StatePath string        `json:"state"`
	Ledger    ledger.Ledger `json:"api"`
	Account   string        `json:"account"` // empty in a dry run with no key
	// Marks are sorted. A file keeps the lowest: a sample that outlasts sorting and editing the list.
	Marks []mark `json:"marks"`
}

func (p *Plan) note() note {
	slices.Sort(p.marks)
	p.marks = slices.Compact(p.marks)
	n := note{At: time.Now(), StateID: p.Notes.StateID, StatePath: p.Notes.StatePath, Ledger: p.Ledger, Marks: p.marks}
	if p.terms.client.Key != "" {
		n.Account = p.terms.client.Account()
	}
	return n
}

// sameListAs reports whether a stored note is of this list, as sent to the same workspace.
func (n note) sameListAs(stored note) bool {
	shared := 0
	for _, m := range stored.Marks {
		if _, found := slices.BinarySearch(n.Marks, m); found {
			shared++
		}
	}
	sameWorkspace := stored.Ledger == n.Ledger && (n.Account == "" || stored.Account == n.Account)
	return sameWorkspace && shared > 0 && shared >= min(marksToMatch, len(n.Marks), len(stored.Marks))
}

func (notes Notes) files() (paths []string) {
	entries, _ := os.ReadDir(notes.Dir) // there may be none yet
	for _, entry := range entries {
		paths = append(paths, filepath.Join(notes.Dir, entry.Name()))
	}
	return paths
}

func readNote(path string) (n note, ok bool) {
	text, err := os.ReadFile(path)
	return n, err == nil && json.Unmarshal(text, &n) == nil
}

// find returns a note of the same list with another state.
func (notes Notes) find(ours note) (note, bool) {
	for _, path := range notes.files() {
		stored, ok := readNote(path)
		if ok && (stored.StateID != ours.StateID || stored.StatePath != ours.StatePath) && ours.sameListAs(stored) {
			return stored, true
		}
	}
	return note{}, false
}

// add stores a note, and returns how to take it back.
func (notes Notes) add(n note) (remove func(), err error) {
	if notes.Dir == "" {
		return func() {}, nil
	}
	for _, path := range notes.files() {
		if stored, ok := readNote(path); ok && time.Since(stored.At) > notesKept {
			_ = os.Remove(path)
		}
	}
	n.Marks = n.Marks[:min(len(n.Marks), marksKept)]
	path := filepath.Join(notes.Dir, fmt.Sprintf("%x.json", fingerprint(n.StateID, n.StatePath, n.Account, fmt.Sprint(n.Marks))))
	text, err := json.Marshal(n)
	if err == nil {
		err = os.MkdirAll(notes.Dir, 0o700)
	}
	if err == nil {
		err = osfile.WriteFile(path, text, 0o600)
	}
	return func() { _ = os.Remove(path) }, err
}
