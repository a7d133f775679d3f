package checkpoint

import (
	"context"

	"odysync/record"

	"github.com/jmoiron/sqlx"
)

// blocksPerStep bounds the transactions of a long rewrite.
const blocksPerStep = 16

// Compact rewrites a stream's blocks that are small or a quarter replaced, so
// that the file does not grow night after night. No Mirror may be open.
func (s *State) Compact(ctx context.Context, stream string) error {
	var blocks []struct{ ID, Size, Waste int64 }
	err := s.db.List(ctx, &blocks, `SELECT id, size, waste FROM blocks WHERE stream = ? AND (waste * 4 > size OR size < ?) ORDER BY id`,
		stream, blockSize/16)
	if err != nil || len(blocks) == 1 && blocks[0].Waste == 0 {
		return err
	}
	var step []int64
	var size int64
	for i, block := range blocks {
		step, size = append(step, block.ID), size+block.Size
		if size < blocksPerStep*blockSize && i < len(blocks)-1 {
			continue
		}
		if ctx.Err() != nil {
			return nil // the next run will do the rest
		}
		if err := s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error { return s.rewrite(tx, stream, step) }); err != nil {
			return err
		}
		step, size = step[:0], 0
	}
	return nil
}

func (s *State) rewrite(tx *sqlx.Tx, stream string, blocks []int64) error {
	var entries []entry
	var body bodyWriter
	flush := func() (err error) {
		if len(entries) > 0 {
			_, err = insertBlock(tx, stream, entries, body.finish(nil))
			entries = entries[:0]
		}
		return err
	}
	reader := blockReader{state: s, from: tx}
	for _, block := range blocks {
		err := reader.records(block, func(_ int, e *entry) bool { return !e.replaced() }, func(e *entry, r record.Record) error {
			entries = append(entries, *e)
			if body.add(r); body.full() {
				return flush()
			}
			return nil
		})
		if err == nil {
			err = updateBlock(tx, block, nil)
		}
		if err != nil {
			return err
		}
	}
	return flush()
}
