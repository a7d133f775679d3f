package records

import (
	"context"

	"github.com/jmoiron/sqlx"

	"odysync/record"
)

// stepSize bounds the transactions of a long rewrite.
const stepSize = 16 * blockSize

// Compact rewrites a stream's blocks that are small or a quarter replaced, so
// that the file does not grow night after night. It ends the use of the stream's Writer.
func (s *Store) Compact(ctx context.Context, stream string) error {
	var blocks []block
	err := s.db.List(ctx, &blocks, `SELECT id, size, waste FROM blocks WHERE stream = ? AND (waste * 4 > size OR size < ?) ORDER BY id`,
		stream, blockSize/16)
	if err != nil || len(blocks) == 1 && blocks[0].Waste == 0 {
		return err
	}
	// After a stop, the next run does the rest.
	for len(blocks) > 0 && ctx.Err() == nil {
		var count int
		for size := 0; count < len(blocks) && size < stepSize; count++ {
			size += blocks[count].Size
		}
		if err := s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error { return s.rewrite(tx, stream, blocks[:count], nil) }); err != nil {
			return err
		}
		blocks = blocks[count:]
	}
	return nil
}

// rewrite packs blocks anew. Edit, which may be nil, can change each record on the way.
func (s *Store) rewrite(tx *sqlx.Tx, stream string, blocks []block, edit func(*entry, *record.Record)) error {
	var entries []entry
	var records []record.Record
	for _, b := range blocks {
		err := s.readBlock(tx, b.ID, func(e *entry, i item) error {
			r := i.record()
			if edit != nil {
				edit(e, &r)
			}
			entries, records = append(entries, *e), append(records, r)
			return nil
		})
		if err == nil {
			err = deleteBlock(tx, b.ID)
		}
		if err != nil {
			return err
		}
	}
	_, err := s.insertBlocks(tx, stream, entries, encodeBodies(records))
	return err
}
