package checkpoint

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"time"

	"odysync/checkpoint/internal/statedb"
	"odysync/record"

	"github.com/jmoiron/sqlx"
	"github.com/minio/minlz"
)

// Records are stored in blocks, not rows: a row and an index entry for each
// would cost more than all the rest of an export. A block is two blobs, each
// followed by its CRC-32C, with one item per record in the same order:
//
//	entries: fingerprint, size, version, deletedAt, len(life), life
//	body:    len(id), id, len(JSON), JSON
//
// All numbers are uvarints. A body is stored as MinLZ pieces, each after its
// length; only a huge record makes more than one.
//
// A record's new form goes into a new block, and its
// old entry is marked as replaced.
const blockSize = 256 << 10

// entry is what the state knows of one form of a record, short of its JSON.
type entry struct {
	fingerprint
	size      int
	version   Version // zero once replaced
	deletedAt int64   // Unix seconds
	life      []byte  // the versions at which the record appeared and vanished, in turns
}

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

// follow makes e the successor of old, which is the zero entry for a new record.
func (e *entry) follow(old *entry, version Version) {
	e.version, e.life = version, old.life
	if e.live() != old.live() {
		e.life = binary.AppendUvarint(slices.Clip(old.life), uint64(version))
	}
	if !e.live() {
		e.deletedAt = time.Now().Unix()
	}
}

func encodeEntries(entries []entry) []byte {
	blob := make([]byte, 0, 32*len(entries))
	for i := range entries {
		e := &entries[i]
		blob = append(blob, e.fingerprint[:]...)
		blob = binary.AppendUvarint(blob, uint64(e.size))
		blob = binary.AppendUvarint(blob, uint64(e.version))
		blob = binary.AppendUvarint(blob, uint64(e.deletedAt))
		blob = appendField(blob, e.life)
	}
	return seal(blob)
}

func appendField[T string | []byte](blob []byte, field T) []byte {
	return append(binary.AppendUvarint(blob, uint64(len(field))), field...)
}

// bodyWriter gathers records for one block. Its buffers are reused.
type bodyWriter struct{ plain, packed []byte }

func (w *bodyWriter) add(r record.Record) { w.plain = appendField(appendField(w.plain, r.ID), r.JSON) }
func (w *bodyWriter) full() bool          { return len(w.plain) >= blockSize }

// finish appends the block's body to an empty buffer.
func (w *bodyWriter) finish(body []byte) []byte {
	for piece := range slices.Chunk(w.plain, minlz.MaxBlockSize) {
		w.packed, _ = minlz.Encode(w.packed, piece, minlz.LevelSuperFast) // fails only for a larger piece or an unknown level
		body = appendField(slices.Grow(body, binary.MaxVarintLen32+len(w.packed)+crc32.Size), w.packed)
	}
	w.plain = w.plain[:0]
	return seal(body)
}

// blockReader decodes blocks one after another. What it returns is valid until its next call.
type blockReader struct {
	state   *State
	from    sqlx.Queryer
	scratch []entry
	plain   []byte
}

func (r *blockReader) entries(block int64) ([]entry, error) {
	blob, err := r.blob(`SELECT entries FROM blocks WHERE id = ?`, block)
	r.scratch = r.scratch[:0]
	for c := (cursor{rest: blob}); len(c.rest) > 0; {
		r.scratch = append(r.scratch, entry{
			fingerprint: fingerprint(c.take(len(fingerprint{}))),
			size:        int(c.number()),
			version:     Version(c.number()),
			deletedAt:   int64(c.number()),
			life:        c.field(),
		})
	}
	return r.scratch, err
}

// records visits those of a block's records that want picks by slot and entry.
func (r *blockReader) records(block int64, want func(int, *entry) bool, visit func(*entry, record.Record) error) error {
	entries, err := r.entries(block)
	if err != nil {
		return err
	}
	if err := r.unpack(block); err != nil {
		return err
	}
	body := cursor{rest: r.plain}
	for slot := range entries {
		id, json := body.field(), body.field()
		if e := &entries[slot]; want(slot, e) {
			if err := visit(e, record.Record{ID: string(id), JSON: json}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *blockReader) unpack(block int64) error {
	packed, err := r.blob(`SELECT body FROM bodies WHERE block = ?`, block)
	r.plain = r.plain[:0]
	for pieces := (cursor{rest: packed}); err == nil && len(pieces.rest) > 0; {
		if r.plain, err = minlz.AppendDecoded(r.plain, pieces.field()); err != nil {
			return r.state.db.Explain(statedb.ErrDamaged)
		}
	}
	return err
}

func (r *blockReader) blob(query string, block int64) ([]byte, error) {
	var blob any // a []byte would be copied a second time
	if err := r.from.QueryRowx(query, block).Scan(&blob); err != nil {
		return nil, r.state.db.Explain(err)
	}
	sealed, _ := blob.([]byte)
	if !intact(sealed) {
		return nil, r.state.db.Explain(statedb.ErrDamaged)
	}
	return sealed[:len(sealed)-crc32.Size], nil
}

func insertBlock(tx *sqlx.Tx, stream string, entries []entry, body []byte) (block int64, err error) {
	t := tally(entries)
	result, err := tx.Exec(`INSERT INTO blocks (stream, newest, live, size, waste, entries) VALUES (?, ?, ?, ?, ?, ?)`,
		stream, t.newest, t.live, t.size, t.waste, encodeEntries(entries))
	if err != nil {
		return 0, err
	}
	if block, err = result.LastInsertId(); err != nil {
		return 0, err
	}
	_, err = tx.Exec(`INSERT INTO bodies (block, body) VALUES (?, ?)`, block, body)
	return block, err
}

// updateBlock saves a block's entries, or drops the block once all are replaced.
func updateBlock(tx *sqlx.Tx, block int64, entries []entry) (err error) {
	if t := tally(entries); t.newest == 0 {
		_, err = tx.Exec(`DELETE FROM blocks WHERE id = ?`, block)
	} else {
		_, err = tx.Exec(`UPDATE blocks SET newest = ?, live = ?, waste = ?, entries = ? WHERE id = ?`,
			t.newest, t.live, t.waste, encodeEntries(entries), block)
	}
	return err
}

type totals struct {
	newest            Version
	live, size, waste int
}

func tally(entries []entry) (t totals) {
	for i := range entries {
		e := &entries[i]
		t.newest, t.size = max(t.newest, e.version), t.size+e.size
		if e.replaced() {
			t.waste += e.size
		} else if e.live() {
			t.live++
		}
	}
	return t
}

// SQLite does not notice damage inside a blob, so each carries a checksum.
func seal(blob []byte) []byte {
	return binary.BigEndian.AppendUint32(blob, crc32.Checksum(blob, crc32.MakeTable(crc32.Castagnoli)))
}

func intact(sealed []byte) bool {
	end := len(sealed) - crc32.Size
	return end >= 0 && binary.BigEndian.Uint32(sealed[end:]) == crc32.Checksum(sealed[:end], crc32.MakeTable(crc32.Castagnoli))
}

// cursor walks a blob whose checksum has passed.
type cursor struct{ rest []byte }

func (c *cursor) take(n int) []byte {
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) number() uint64 {
	value, n := binary.Uvarint(c.rest)
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) field() []byte { return c.take(int(c.number())) }
