package checkpoint

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"syscall"
)

// index finds a stream's records by key without touching the disk, where random
// ids would hit another page for every record. It numbers fingerprints in the
// order they are added, and takes about 22 bytes for each: a third of what a
// map would, and outside the Go heap, where the collector would double it.
type index struct {
	chunks [][]byte // the fingerprints
	table  []byte   // open addressing; a slot is empty, or a tag and an ordinal plus one
	mask   uint32   // the bits of a slot that the ordinal needs
	len    int
	next   int // the ordinal after the last one found
}

const (
	chunkLen   = 1 << 16
	slotSize   = 4
	maxRecords = 1 << 28
)

func (x *index) at(ordinal int) *fingerprint {
	return (*fingerprint)(x.chunks[ordinal/chunkLen][ordinal%chunkLen*len(fingerprint{}):])
}

// find returns the ordinal that was last added under k, or -1.
func (x *index) find(k key) int {
	if x.len == 0 {
		return -1
	}
	// Lists keep most of their order, which saves most of the cache misses.
	ordinal := x.next
	if ordinal >= x.len || x.at(ordinal).key() != k {
		ordinal = int(binary.NativeEndian.Uint32(x.slot(k))&x.mask) - 1
	}
	if ordinal >= 0 {
		x.next = ordinal + 1
	}
	return ordinal
}

// tag fills the rest of a slot with more bits of the key, which spares most probes the trip to the fingerprint.
func (x *index) tag(k key) uint32 { return binary.LittleEndian.Uint32(k[keySize-slotSize:]) &^ x.mask }

// slot is the slot that holds k, or the empty one where k belongs.
func (x *index) slot(k key) []byte {
	home, _ := bits.Mul64(binary.LittleEndian.Uint64(k[:]), uint64(len(x.table)/slotSize))
	for i, tag := int(home)*slotSize, x.tag(k); ; i += slotSize {
		if i == len(x.table) {
			i = 0
		}
		held := binary.NativeEndian.Uint32(x.table[i:])
		if held == 0 || held&^x.mask == tag && x.at(int(held&x.mask)-1).key() == k {
			return x.table[i:]
		}
	}
}

// add appends f. A zero fingerprint only takes up its ordinal.
func (x *index) add(f fingerprint) error {
	if err := x.reserve(x.len + 1); err != nil {
		return err
	}
	*x.at(x.len) = f
	x.link(x.len)
	x.len++
	return nil
}

func (x *index) link(ordinal int) {
	if f := x.at(ordinal); *f != (fingerprint{}) {
		binary.NativeEndian.PutUint32(x.slot(f.key()), x.tag(f.key())|uint32(ordinal+1))
	}
}

// reserve makes room for n fingerprints, with the table at most five sixths full.
func (x *index) reserve(n int) error {
	if n >= maxRecords {
		return fmt.Errorf("a stream can hold at most %d records", maxRecords)
	}
	for len(x.chunks)*chunkLen < n {
		chunk, err := allocate(chunkLen * len(fingerprint{}))
		if err != nil {
			return err
		}
		x.chunks = append(x.chunks, chunk)
	}
	if n*6/5 < len(x.table)/slotSize {
		return nil
	}
	table, err := allocate(max(n*3/2, chunkLen) * slotSize)
	if err != nil {
		return err
	}
	release(x.table)
	x.table, x.mask = table, 1<<bits.Len(uint(len(table)/slotSize))-1
	for ordinal := range x.len {
		x.link(ordinal)
	}
	return nil
}

func (x *index) close() {
	for _, memory := range append(x.chunks, x.table) {
		release(memory)
	}
	*x = index{}
}

func allocate(size int) ([]byte, error) {
	memory, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("allocate the record index: %w", err)
	}
	return memory, nil
}

func release(memory []byte) {
	_ = syscall.Munmap(memory) // fails only for nil
}
