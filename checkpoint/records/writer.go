package records

import (
	"context"
	"encoding/binary"
	"sort"

	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/internal/statedb"
	"odysync/record"
)

// Writer writes one stream. Its user holds the fetch lock, and calls it from one goroutine at a time.
//
// Its index changes only after a commit, so it never knows a record that the
// file lacks. A commit that reports failure may still have reached the file, so
// after one the Writer refuses every write.
type Writer struct {
	store  *Store
	stream string
	// The index is in memory because, on disk, random ids would hit another page for every record.
	index  map[key]place
	spans  []span // in order
	slots  uint32 // in all spans
	live   int
	failed error

	// Records are mostly looked up in the order in which they are stored.
	lastBlock int64
	lastItems []item
}

// place is where a record's last form is, counting slots through all the stream's blocks.
type place struct {
	slotBytes [4]byte // the padding around a uint32 would make the index a fifth larger
	digest    digest
}

func newPlace(slot uint32, d digest) place {
	p := place{digest: d}
	binary.LittleEndian.PutUint32(p.slotBytes[:], slot)
	return p
}

func (p place) slot() uint32 { return binary.LittleEndian.Uint32(p.slotBytes[:]) }

// span is the slots of one block.
type span struct {
	first uint32
	block int64
}

// Writer loads a stream's index. If a block of it is damaged, the error matches statedb.ErrDamaged.
func (s *Store) Writer(ctx context.Context, stream string) (*Writer, error) {
	w := &Writer{store: s, stream: stream}
	return w, s.db.Transact(ctx, s.db.Reader, w.load)
}

func (w *Writer) load(tx *sqlx.Tx) error {
	blocks, err := w.store.checkStream(tx, w.stream)
	if err != nil {
		return err
	}
	if len(blocks.damaged) > 0 {
		return statedb.ErrDamaged
	}
	for _, b := range blocks.sound {
		w.live += b.Live
	}
	w.index = make(map[key]place, w.live)
	for _, b := range blocks.sound {
		entries, err := w.store.readEntries(tx, b.ID)
		if err != nil {
			return err
		}
		w.addToIndex(b.ID, entries)
	}
	return nil
}

func (w *Writer) addToIndex(block int64, entries []entry) {
	w.spans = append(w.spans, span{first: w.slots, block: block})
	for i := range entries {
		if e := &entries[i]; !e.replaced() {
			w.index[e.key] = newPlace(w.slots, e.digest)
		}
		w.slots++
	}
}

// Len is the number of live records.
func (w *Writer) Len() int { return w.live }

// Deleted is the number of records that are no longer live.
func (w *Writer) Deleted() int { return len(w.index) - w.live }

// Has reports whether a live record has this id.
func (w *Writer) Has(id string) bool { return w.index[keyOf(id)].digest.live() }

// Holds reports whether r is live in this form, or in one that means the same.
func (w *Writer) Holds(r record.Record) (bool, error) {
	return w.holdsAt(w.index[keyOf(r.ID)], r.JSON, digestOf(r.JSON))
}

// holdsAt reads the stored form only if its digest differs, as it does for a new signature.
func (w *Writer) holdsAt(p place, json []byte, d digest) (bool, error) {
	if !p.digest.live() || p.digest == d {
		return p.digest.live(), nil
	}
	stored, err := w.itemAt(p.slot())
	return err == nil && record.SameRecord(stored.json, json), err
}

// Last returns the last stored form of a record, deleted or not, or nil. It must not be changed.
func (w *Writer) Last(id string) ([]byte, error) {
	p, known := w.index[keyOf(id)]
	if !known {
		return nil, nil
	}
	stored, err := w.itemAt(p.slot())
	if len(stored.json) == 0 { // it was erased
		return nil, err
	}
	return stored.json, err
}

func (w *Writer) itemAt(slot uint32) (item, error) {
	s := w.spanOf(slot)
	if s.block != w.lastBlock {
		items, err := w.store.readItems(w.store.db.Reader, s.block)
		if err != nil {
			return item{}, err
		}
		w.lastBlock, w.lastItems = s.block, items
	}
	return w.lastItems[slot-s.first], nil
}

func (w *Writer) spanOf(slot uint32) span {
	after := sort.Search(len(w.spans), func(i int) bool { return w.spans[i].first > slot })
	return w.spans[after-1]
}

// Write deletes records by id, then puts records, and runs also in the same
// transaction. A deleted record keeps its last form. One that the stream holds
// already is passed over.
func (w *Writer) Write(ctx context.Context, deletes []string, puts []record.Record, also func(*sqlx.Tx) error) error {
	if w.failed == nil {
		w.failed = w.write(ctx, deletes, puts, also)
	}
	return w.failed
}

func (w *Writer) write(ctx context.Context, deletes []string, puts []record.Record, also func(*sqlx.Tx) error) error {
	d, err := w.newDraft(deletes, puts)
	if err != nil {
		return err
	}
	var blocks []int64
	err = w.store.db.Transact(ctx, w.store.db.Writer, func(tx *sqlx.Tx) (err error) {
		if blocks, err = w.writeDraft(tx, d); err != nil {
			return err
		}
		return also(tx)
	})
	if err != nil {
		return err
	}
	entries := d.entries
	for i, body := range d.bodies {
		w.addToIndex(blocks[i], entries[:body.records])
		entries = entries[body.records:]
	}
	w.live += d.growth
	return nil
}
