package records

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/record"
)

// View reads the store within one transaction. It leaves out damaged blocks,
// which Summary counts. It is safe for concurrent use.
type View struct {
	store   *Store
	tx      *sqlx.Tx
	streams map[string]checkedBlocks
}

// View checks the store as tx sees it.
func (s *Store) View(tx *sqlx.Tx) (*View, error) {
	all, err := s.listBlocks(tx)
	if err != nil {
		return nil, err
	}
	v := &View{store: s, tx: tx, streams: map[string]checkedBlocks{}}
	for _, stream := range record.StreamNames() {
		if v.streams[stream], err = s.check(tx, all, stream); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// Summary is what a view holds of one stream.
type Summary struct {
	Live    int     // records that can be read
	Newest  Version // of the last change; zero if the stream has never held a record
	Damaged bool
	Lost    int // live records in damaged blocks
}

// Summary sums up a stream without reading it.
func (v *View) Summary(stream string) (s Summary) {
	for _, b := range v.streams[stream].sound {
		s.Live, s.Newest = s.Live+b.Live, max(s.Newest, b.Newest)
	}
	for _, b := range v.streams[stream].damaged {
		s.Damaged, s.Lost, s.Newest = true, s.Lost+b.Live, max(s.Newest, b.Newest)
	}
	return s
}

// Records visits a stream's live records.
func (v *View) Records(ctx context.Context, stream string, visit func(record.Record) error) error {
	return v.eachBlock(ctx, stream, 0, func(block int64) error {
		return v.store.readBlock(v.tx, block, func(e *entry, i item) error {
			if !e.live() {
				return nil
			}
			return visit(i.record())
		})
	})
}

// Changes visits, once each, the records that were added, changed or deleted after a version, but none that was erased.
func (v *View) Changes(ctx context.Context, stream string, since Version, visit func(Change) error) error {
	return v.eachBlock(ctx, stream, since, func(block int64) error {
		return v.store.readBlock(v.tx, block, func(e *entry, i item) error {
			if e.version <= since || e.erased() {
				return nil
			}
			change := Change{Record: i.record(), Op: e.op(since)}
			if !e.live() {
				change.DeletedAt = time.Unix(e.deletedAt, 0).UTC()
			}
			return visit(change)
		})
	})
}

// Count counts what Changes and Erased would visit, without reading any JSON.
func (v *View) Count(ctx context.Context, stream string, since Version) (counts Counts, err error) {
	if since == 0 {
		return Counts{Added: v.Summary(stream).Live}, nil
	}
	err = v.eachBlock(ctx, stream, since, func(block int64) error {
		entries, err := v.store.readEntries(v.tx, block)
		for i := range entries {
			if entries[i].version <= since {
				continue
			}
			switch entries[i].op(since) {
			case Added:
				counts.Added++
			case Changed:
				counts.Changed++
			case Deleted:
				counts.Deleted++
			case Gone:
			}
		}
		return err
	})
	return counts, err
}

func (v *View) eachBlock(ctx context.Context, stream string, since Version, visit func(block int64) error) error {
	for _, b := range v.streams[stream].sound {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if b.Newest <= since {
			continue
		}
		if err := visit(b.ID); err != nil {
			return err
		}
	}
	return nil
}

// Form is a record, with a number that stands for its stored form: zero if it is deleted.
type Form struct {
	record.Record
	Digest int64
}

// Next follows a stream while it is being written. It returns the records just
// past a position, which starts at zero, and the position after them. At the end
// the position stays as it was, and records stored later will follow it.
func (s *Store) Next(tx *sqlx.Tx, stream string, position int64) (forms []Form, next int64, err error) {
	err = tx.Get(&next, `SELECT coalesce(min(id), ?1) FROM blocks WHERE stream = ?2 AND id > ?1`, position, stream)
	if err != nil || next == position {
		return nil, next, s.db.Explain(err)
	}
	err = s.readBlock(tx, next, func(e *entry, i item) error {
		forms = append(forms, Form{i.record(), e.digest.number()})
		return nil
	})
	return forms, next, err
}
