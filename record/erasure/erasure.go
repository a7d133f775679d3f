// Package erasure works out what goes when a person is forgotten, and remembers
// enough to keep it from coming back.
//
// Its rule: what it remembers names nobody. Ids, numbers and names are kept only as keyed digests.
package erasure

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"odysync/record"
	"odysync/record/history"
)

// Erasure is what stays of one forget. Its JSON form is stored in states.
type Erasure struct {
	Receipt string    `json:"receipt"`
	At      time.Time `json:"at"`
	Counts  Counts    `json:"counts"`
	// Removed counts, by stream, the records that went whole.
	Removed map[string]int `json:"removed"`
	// HidesIDs means that a removed record's id told who the person is, so that no change feed can name it.
	HidesIDs bool `json:"hides_ids,omitzero"`

	Key    []byte `json:"key"` // the same in all of a state's erasures
	Region string `json:"region"`
	// Digests stand for what is to be recognised. That of a group counts the messages which it lost.
	Digests map[string]int `json:"digests"`

	// The state keeps these in columns of their own.
	Version  int64 `json:"-"` // the state's, as of the erasure
	Finished bool  `json:"-"` // the bytes have left the disk
	Lifted   bool  `json:"-"`

	makeNumberForm sync.Once
	numberForm     func(spelling string) string
}

// Counts is what an erasure found.
type Counts struct {
	Contacts      int `json:"contacts"`
	Conversations int `json:"conversations"`
	Messages      int `json:"messages"`
	Calls         int `json:"calls"`
	SearchHits    int `json:"search_hits"`
	Files         int `json:"files"`

	Groups      int `json:"groups"`       // conversations and calls that stay, without the person
	SharedFiles int `json:"shared_files"` // they stay, since another record has them too
	Mentions    int `json:"mentions"`     // of a number or an address in what others wrote; they stay
}

// kind says what a digest stands for.
type kind string

const (
	removedRecord kind = "removed"
	sharedRecord  kind = "shared"
	unreadGroup   kind = "unread" // its thread had not been fetched, so no message's id is known
	groupMessage  kind = "group message"
	groupPreview  kind = "preview"
	// A later search may find a message that was erased or changed in its thread.
	removedMessage kind = "removed message"
	sharedMessage  kind = "shared message"

	address  kind = "address"
	contact  kind = "contact"
	name     kind = "name"
	namePart kind = "name part"
)

func (e *Erasure) digest(of kind, parts ...string) string {
	mac := hmac.New(sha256.New, e.Key)
	_, _ = fmt.Fprintf(mac, "%s %q", of, parts) // a hash takes every write
	return base64.RawStdEncoding.EncodeToString(mac.Sum(nil)[:12])
}

func (e *Erasure) add(of kind, parts ...string) { e.Digests[e.digest(of, parts...)] += 0 }

func (e *Erasure) has(of kind, parts ...string) bool {
	_, has := e.Digests[e.digest(of, parts...)]
	return has
}

// HasAddress reports whether a text is one of the person's phone numbers, in any spelling, or e-mail addresses.
func (e *Erasure) HasAddress(text string) bool {
	if strings.Contains(text, "@") {
		return e.has(address, folded(text))
	}
	e.makeNumberForm.Do(func() { e.numberForm = history.NumberForms(e.Region) })
	return record.IsPhone(text) && e.has(address, e.numberForm(text))
}

// HasContact reports whether a contact with this id was the person's.
func (e *Erasure) HasContact(id string) bool { return e.has(contact, id) }

// HasName reports whether the person went by a name. Only one who was in a group is known by it.
func (e *Erasure) HasName(text string) bool { return e.has(name, folded(text)) }

// HasNamePart is HasName for one word of a name.
func (e *Erasure) HasNamePart(word string) bool { return e.has(namePart, folded(word)) }

func folded(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// inGroup is the person as one of a group.
type inGroup struct {
	*Erasure
	id     string
	reader *record.Reader
}

func (g inGroup) ShowsIn(preview string) bool { return g.has(groupPreview, g.id, preview) }

func (g inGroup) Wrote(id string, message []byte) bool {
	return g.has(groupMessage, g.id, id) || g.has(unreadGroup, g.id) && g.isAmong(g.reader.Message(message).From)
}

func (e *Erasure) isAmong(parties []record.Party) bool {
	return slices.ContainsFunc(parties, func(p record.Party) bool { return e.HasAddress(p.Phone) || e.HasContact(p.ContactID) })
}
