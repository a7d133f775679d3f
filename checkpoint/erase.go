package checkpoint

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/records"
	"odysync/record"
	"odysync/record/erasure"
	"odysync/record/history"
)

// EveryRecord is a history.Source of all that the state holds, deleted records too.
func (s *Snapshot) EveryRecord(ctx context.Context, stream string, visit func(history.Stored) error) error {
	return s.Changes(ctx, stream, 0, func(c Change) error {
		return visit(history.Stored{Record: c.Record, Deleted: !c.DeletedAt.IsZero()})
	})
}

// Erased visits as deleted, and with no JSON, the erased records that were live at a version; at zero, all of them.
func (s *Snapshot) Erased(ctx context.Context, stream string, since Version, visit func(Change) error) error {
	return s.view.Erased(ctx, stream, since, visit)
}

// Erase makes a plan's edits and stores its receipt, in one transaction. FinishErasures must
// follow. The caller has held the fetch lock since before the plan was made.
func (s *State) Erase(ctx context.Context, plan *erasure.Plan) error {
	encoded, err := json.Marshal(plan.Erasure, json.Deterministic(true))
	if err != nil {
		return err
	}
	return s.db.Transact(ctx, s.db.Synced, func(tx *sqlx.Tx) error {
		erasing, err := s.records.BeginErasing(tx)
		if err != nil {
			return err
		}
		for _, stream := range record.Streams {
			if err := erasing.Rewrite(stream.Name, plan.Edits[stream.Name], plan.IsPersonal); err != nil {
				return err
			}
			if err := eraseInProgress(tx, stream, plan, erasing); err != nil {
				return err
			}
		}
		if err := eraseInThreads(tx, plan, erasing); err != nil {
			return err
		}
		if err := eraseInTexts(tx, plan); err != nil {
			return err
		}
		plan.Version = int64(erasing.Version)
		_, err = tx.Exec(`INSERT INTO erasures (receipt, version, erasure) VALUES (?, ?, ?)`, plan.Receipt, plan.Version, string(encoded))
		return err
	})
}

func eraseInProgress(tx *sqlx.Tx, stream record.Stream, plan *erasure.Plan, erasing *records.Erasing) error {
	p, err := loadProgress(tx, stream.Name)
	if err != nil {
		return err
	}
	// A stream that had caught up with those that it follows is not behind them now.
	follows := []string{stream.Needs}
	if stream.Kind == record.LinkedFiles {
		follows = slices.DeleteFunc(record.StreamNames(), func(name string) bool { return name == stream.Name })
	}
	if p.Through > 0 && p.Through >= erasing.Newest(follows...) {
		p.Through = erasing.Version
	}
	// Erased records must not count as records that Ody has lost.
	removed := plan.Removed[stream.Name]
	for i := range p.Sizes {
		p.Sizes[i].Records = max(p.Sizes[i].Records-removed, 0)
	}
	p.Reason = plan.Redact(p.Reason)
	p.CappedTerms = slices.DeleteFunc(p.CappedTerms, func(term string) bool { return plan.Redact(term) != term })
	if p.Sweep != nil && plan.IsPersonal(p.Sweep.Cursor+" "+p.Sweep.Doubt) {
		p.Sweep = nil
	}
	return saveProgress(tx, stream.Name, &p, nil)
}

// eraseInThreads keeps a group's thread from falling due, since Ody's record has not changed.
func eraseInThreads(tx *sqlx.Tx, plan *erasure.Plan, erasing *records.Erasing) error {
	for old, now := range erasing.Digests {
		if _, err := tx.Exec(`UPDATE threads SET under = ? WHERE under = ?`, now, old); err != nil {
			return err
		}
	}
	var removed []string
	for id, left := range plan.Edits[record.Threads] {
		if left == nil {
			removed = append(removed, id)
		} else if _, err := tx.Exec(`UPDATE threads SET messages = ?, size = ? WHERE id = ?`, plan.MessagesLeft(id), len(left), id); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(`DELETE FROM unlisted WHERE id IN `+inList, jsonList(removed)); err != nil {
		return err
	}
	return saveThreads(tx, nil, removed)
}

// eraseInTexts covers the columns that may quote a record, or one of Ody's errors.
func eraseInTexts(tx *sqlx.Tx, plan *erasure.Plan) error {
	for _, place := range []struct {
		table, column string
		redact        func(string) string
	}{
		{"runs", "problem", plan.Redact}, {"threads", "flaw", plan.Redact}, {"submissions", "detail", plan.Redact}, {"layouts", "layout", plan.RedactJSON},
	} {
		var texts []string
		if err := tx.Select(&texts, fmt.Sprintf(`SELECT DISTINCT %s FROM %s`, place.column, place.table)); err != nil {
			return err
		}
		for _, text := range texts {
			if left := place.redact(text); left != text {
				if _, err := tx.Exec(fmt.Sprintf(`UPDATE %s SET %s = ? WHERE %[2]s = ?`, place.table, place.column), left, text); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// SubmissionsNaming counts the sent rows that have one of a person's numbers or addresses: as their
// key, which prevents a second send, or in the request that is kept until its outcome is known.
func (s *State) SubmissionsNaming(ctx context.Context, plan *erasure.Plan) (keys, requests int, err error) {
	var rows []struct{ Key, Body string }
	err = s.db.List(ctx, &rows, `SELECT key, coalesce(CAST(body AS TEXT), '') AS body FROM submissions LEFT JOIN submission_bodies ON submission = id`)
	names := func(text string) bool { return plan.Person.MayAppearIn([]byte(text)) && plan.IsPersonal(text) }
	for _, row := range rows {
		if names(row.Key) {
			keys++
		}
		if names(row.Body) {
			requests++
		}
	}
	return keys, requests, err
}
