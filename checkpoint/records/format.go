package records

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/minio/minlz"

	"odysync/record"
)

// A block is two blobs, each followed by its CRC-32C, with one item per record
// in the same order:
//
//	entries: key, digest, size, version, deletedAt, len(life), life
//	body:    len(id), id, len(JSON), JSON
//
// All numbers are uvarints. A body is stored as MinLZ pieces, each after its
// length; only a huge record makes more than one.

// blockSize is how many bytes of records fill a block.
const blockSize = 256 << 10

func encodeEntries(entries []entry) []byte {
	blob := make([]byte, 0, 32*len(entries))
	for i := range entries {
		e := &entries[i]
		blob = append(append(blob, e.key[:]...), e.digest[:]...)
		blob = binary.AppendUvarint(blob, uint64(e.size))
		blob = binary.AppendUvarint(blob, uint64(e.version))
		blob = binary.AppendUvarint(blob, uint64(e.deletedAt))
		blob = appendField(blob, e.life)
	}
	return seal(blob)
}

func decodeEntries(blob []byte) []entry {
	const smallestEntry = len(key{}) + len(digest{}) + 4
	entries := make([]entry, 0, len(blob)/smallestEntry)
	for c := (cursor{rest: blob}); len(c.rest) > 0; {
		entries = append(entries, entry{
			key:       key(c.take(len(key{}))),
			digest:    digest(c.take(len(digest{}))),
			size:      int(c.number()),
			version:   Version(c.number()),
			deletedAt: int64(c.number()),
			life:      c.field(),
		})
	}
	return entries
}

// body is the records of one block, ready to be stored.
type body struct {
	records int
	blob    []byte
}

// encodeBodies divides records among as many blocks as they fill.
func encodeBodies(records []record.Record) (bodies []body) {
	for len(records) > 0 {
		var count, size int
		for ; count < len(records) && size < blockSize; count++ {
			size += len(records[count].ID) + len(records[count].JSON)
		}
		plain := make([]byte, 0, size+2*binary.MaxVarintLen32*count)
		for _, r := range records[:count] {
			plain = appendField(appendField(plain, r.ID), r.JSON)
		}
		var blob []byte
		for piece := range slices.Chunk(plain, minlz.MaxBlockSize) {
			packed, _ := minlz.Encode(nil, piece, minlz.LevelSuperFast) // fails only for a larger piece or an unknown level
			blob = appendField(blob, packed)
		}
		bodies, records = append(bodies, body{count, seal(blob)}), records[count:]
	}
	return bodies
}

// item is a record within a decoded body.
type item struct{ id, json []byte }

func (i item) record() record.Record { return record.Record{ID: string(i.id), JSON: i.json} }

func decodeBody(blob []byte) (items []item, err error) {
	var plain []byte
	for pieces := (cursor{rest: blob}); len(pieces.rest) > 0; {
		if plain, err = minlz.AppendDecoded(plain, pieces.field()); err != nil {
			return nil, err
		}
	}
	for c := (cursor{rest: plain}); len(c.rest) > 0; {
		items = append(items, item{id: c.field(), json: c.field()})
	}
	return items, nil
}

func appendField[T string | []byte](blob []byte, field T) []byte {
	return append(binary.AppendUvarint(blob, uint64(len(field))), field...)
}

// seal adds a checksum, since SQLite does not notice damage inside a blob.
func seal(blob []byte) []byte { return binary.BigEndian.AppendUint32(blob, checksum(blob)) }

func unseal(sealed []byte) (blob []byte, intact bool) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != checksum(sealed[:end]) {
		return nil, false
	}
	return sealed[:end], true
}

func checksum(blob []byte) uint32 { return crc32.Checksum(blob, crc32.MakeTable(crc32.Castagnoli)) }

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
