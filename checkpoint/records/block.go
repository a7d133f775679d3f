package records

import (
	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/internal/statedb"
)

// block is a row of the blocks table, less its entries.
type block struct {
	ID     int64
	Stream string
	totals
}

// totals sum up a block's entries.
type totals struct {
	Newest            Version
	Live, Size, Waste int
}

func totalsOf(entries []entry) (t totals) {
	for i := range entries {
		e := &entries[i]
		t.Newest, t.Size = max(t.Newest, e.version), t.Size+e.size
		if e.replaced() {
			t.Waste += e.size
		} else if e.live() {
			t.Live++
		}
	}
	return t
}

const (
	selectEntries = `SELECT entries FROM blocks WHERE id = ?`
	selectBody    = `SELECT body FROM bodies WHERE block = ?`
)

func (s *Store) readBlob(from sqlx.Queryer, query string, block int64) ([]byte, error) {
	var value any // damage may have changed its type
	if err := from.QueryRowx(query, block).Scan(&value); err != nil {
		return nil, s.db.Explain(err)
	}
	sealed, _ := value.([]byte)
	blob, intact := unseal(sealed)
	if !intact {
		return nil, s.db.Explain(statedb.ErrDamaged)
	}
	return blob, nil
}

func (s *Store) readEntries(from sqlx.Queryer, block int64) ([]entry, error) {
	blob, err := s.readBlob(from, selectEntries, block)
	return decodeEntries(blob), err
}

func (s *Store) readItems(from sqlx.Queryer, block int64) ([]item, error) {
	blob, err := s.readBlob(from, selectBody, block)
	if err != nil {
		return nil, err
	}
	items, err := decodeBody(blob)
	if err != nil {
		return nil, s.db.Explain(statedb.ErrDamaged)
	}
	return items, nil
}

// readBlock visits a block's records, but for those that have been replaced.
func (s *Store) readBlock(from sqlx.Queryer, block int64, visit func(*entry, item) error) error {
	entries, err := s.readEntries(from, block)
	if err != nil {
		return err
	}
	items, err := s.readItems(from, block)
	if err != nil {
		return err
	}
	if len(items) != len(entries) {
		return s.db.Explain(statedb.ErrDamaged)
	}
	for i := range entries {
		if entries[i].replaced() {
			continue
		}
		if err := visit(&entries[i], items[i]); err != nil {
			return err
		}
	}
	return nil
}

// insertBlocks stores each body with its share of the entries, and returns the new blocks' ids.
func (s *Store) insertBlocks(tx *sqlx.Tx, stream string, entries []entry, bodies []body) ([]int64, error) {
	ids := make([]int64, len(bodies))
	for i, body := range bodies {
		own := entries[:body.records]
		entries = entries[body.records:]
		t := totalsOf(own)
		result, err := tx.Exec(`INSERT INTO blocks (stream, newest, live, size, waste, entries) VALUES (?, ?, ?, ?, ?, ?)`,
			stream, t.Newest, t.Live, t.Size, t.Waste, encodeEntries(own))
		if err != nil {
			return nil, err
		}
		if ids[i], err = result.LastInsertId(); err != nil {
			return nil, err
		}
		if _, err := tx.Exec(`INSERT INTO bodies (block, body) VALUES (?, ?)`, ids[i], body.blob); err != nil {
			return nil, err
		}
		s.sound.Store(ids[i], true)
	}
	return ids, nil
}

// updateBlock saves a block's entries, or drops the block once all are replaced.
func updateBlock(tx *sqlx.Tx, block int64, entries []entry) error {
	t := totalsOf(entries)
	if t.Newest == 0 {
		return deleteBlock(tx, block)
	}
	_, err := tx.Exec(`UPDATE blocks SET newest = ?, live = ?, waste = ?, entries = ? WHERE id = ?`,
		t.Newest, t.Live, t.Waste, encodeEntries(entries), block)
	return err
}

func deleteBlock(tx *sqlx.Tx, block int64) error {
	_, err := tx.Exec(`DELETE FROM blocks WHERE id = ?`, block) // its body goes with it
	return err
}
