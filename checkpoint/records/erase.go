package records

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/record"
)

// An erased record stays as an entry with no JSON, so that a destination which
// had it can be told. Changes passes over it, and Erased visits it.
func (e *entry) erased() bool { return e.size == 0 && !e.replaced() }

// Erasing is one transaction that rewrites records for good.
type Erasing struct {
	Version Version // that of the change
	// Digests has, for each digest of a live record that was edited, the one that it has now.
	Digests map[int64]int64

	store  *Store
	tx     *sqlx.Tx
	blocks []block
}

// BeginErasing takes a transaction whose owner holds the fetch lock.
func (s *Store) BeginErasing(tx *sqlx.Tx) (e *Erasing, err error) {
	e = &Erasing{Digests: map[int64]int64{}, store: s, tx: tx}
	if e.blocks, err = s.listBlocks(tx); err != nil {
		return nil, err
	}
	e.Version, err = nextVersion(tx)
	return e, err
}

// Newest is the version of the last change to some streams before this one.
func (e *Erasing) Newest(streams ...string) (newest Version) {
	for _, b := range e.blocks {
		if slices.Contains(streams, b.Stream) {
			newest = max(newest, b.Newest)
		}
	}
	return newest
}

// Rewrite gives records new JSON by id, and erases those for which that is nil, with the id itself if hideID
// says so. It also drops every replaced form in the stream, since any of them may tell what a record no longer does.
func (e *Erasing) Rewrite(stream string, edits map[string][]byte, hideID func(id string) bool) error {
	keys := make(map[key]bool, len(edits))
	for id := range edits {
		keys[keyOf(id)] = true
	}
	edit := func(en *entry, r *record.Record) {
		json, edited := edits[r.ID]
		if !edited || en.erased() {
			return
		}
		if r.JSON = json; json == nil && hideID(r.ID) {
			r.ID = ""
		}
		e.update(en, json)
	}
	for _, b := range e.blocks {
		if b.Stream != stream {
			continue
		}
		entries, err := e.store.readEntries(e.tx, b.ID)
		if err == nil && slices.ContainsFunc(entries, func(en entry) bool { return en.replaced() || keys[en.key] }) {
			err = e.store.rewrite(e.tx, stream, []block{b}, edit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// update leaves a deleted record its version, or it would be news to a destination that never had it.
func (e *Erasing) update(en *entry, json []byte) {
	old := *en
	en.size = len(json)
	if !old.live() {
		return
	}
	en.digest = digest{}
	if json != nil {
		en.digest = digestOf(json)
		e.Digests[old.digest.number()] = en.digest.number()
	}
	en.succeed(&old, e.Version)
}

// Erased visits as deleted, and with no JSON, the erased records that were live at a version; at zero, all of them.
func (v *View) Erased(ctx context.Context, stream string, since Version, visit func(Change) error) error {
	return v.eachBlock(ctx, stream, since, func(block int64) error {
		entries, err := v.store.readEntries(v.tx, block)
		if err != nil || !slices.ContainsFunc(entries, func(e entry) bool { return e.erased() }) {
			return err
		}
		return v.store.readBlock(v.tx, block, func(e *entry, i item) error {
			if !e.erased() || len(i.id) == 0 || since > 0 && e.op(since) != Deleted {
				return nil
			}
			return visit(Change{Record: record.Record{ID: string(i.id)}, Op: Deleted, DeletedAt: time.Unix(e.deletedAt, 0).UTC()})
		})
	})
}
