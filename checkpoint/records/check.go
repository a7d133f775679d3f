package records

import (
	"context"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/internal/statedb"
	"odysync/internal/sqliteerr"
	"odysync/record"
)

// listBlocks lists every block, in order. A row has no checksum, and a flipped bit
// there could hide a whole block without a trace. So the table, its index and
// the bodies, which are three records of the same blocks, must agree.
func (s *Store) listBlocks(tx *sqlx.Tx) ([]block, error) {
	const columns = `SELECT id, stream, newest, live, size, waste FROM blocks `
	var inTable, inIndex []block
	var bodies []int64
	err := errors.Join(
		s.db.Explain(tx.Select(&inTable, columns+`NOT INDEXED ORDER BY id`)),
		s.db.Explain(tx.Select(&inIndex, columns+`INDEXED BY blocks_by_stream ORDER BY id`)),
		s.db.Explain(tx.Select(&bodies, `SELECT block FROM bodies ORDER BY block`)))
	if sqliteerr.Code(err) != 0 {
		return nil, err
	}
	// Any other error is a value of the wrong type.
	agree := err == nil && slices.Equal(inTable, inIndex) && slices.EqualFunc(inTable, bodies, func(b block, body int64) bool {
		_, declared := record.StreamNamed(b.Stream)
		return declared && b.ID == body
	})
	if !agree {
		return nil, s.tableDamaged()
	}
	return inTable, nil
}

func (s *Store) tableDamaged() error { return s.db.Explain(sqliteerr.New(sqliteerr.Corrupt)) }

// checkedBlocks is one stream's blocks, sorted by whether they pass their checksums.
type checkedBlocks struct{ sound, damaged []block }

func (s *Store) check(tx *sqlx.Tx, all []block, stream string) (checked checkedBlocks, err error) {
	for _, b := range all {
		if b.Stream != stream {
			continue
		}
		switch err := s.checkBlock(tx, b); {
		case errors.Is(err, statedb.ErrDamaged):
			checked.damaged = append(checked.damaged, b)
		case err != nil:
			return checked, err
		default:
			checked.sound = append(checked.sound, b)
		}
	}
	return checked, nil
}

func (s *Store) checkBlock(tx *sqlx.Tx, b block) error {
	if _, known := s.sound.Load(b.ID); known {
		return nil
	}
	entries, err := s.readEntries(tx, b.ID)
	if err != nil {
		return err
	}
	if totalsOf(entries) != b.totals {
		return s.tableDamaged()
	}
	if _, err := s.readBlob(tx, selectBody, b.ID); err != nil {
		return err
	}
	s.sound.Store(b.ID, true)
	return nil
}

func (s *Store) checkStream(tx *sqlx.Tx, stream string) (checkedBlocks, error) {
	all, err := s.listBlocks(tx)
	if err != nil {
		return checkedBlocks{}, err
	}
	return s.check(tx, all, stream)
}

// DropDamaged deletes a stream's blocks that fail their checksums, and with them
// all that is known of their records. If there are any, also runs in the same
// transaction, and is given the version of that change.
func (s *Store) DropDamaged(ctx context.Context, stream string, also func(*sqlx.Tx, Version) error) error {
	return s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error {
		blocks, err := s.checkStream(tx, stream)
		if err != nil || len(blocks.damaged) == 0 {
			return err
		}
		for _, b := range blocks.damaged {
			if err := deleteBlock(tx, b.ID); err != nil {
				return err
			}
		}
		version, err := nextVersion(tx)
		if err != nil {
			return err
		}
		return also(tx, version)
	})
}
