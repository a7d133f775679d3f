package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jmoiron/sqlx"

	"odysync/record"
	"odysync/record/erasure"
)

// ErrNoSuchReceipt means that the state knows no erasure by a receipt.
var ErrNoSuchReceipt = errors.New("--lift: no erasure has that receipt: `odysync status` lists them")

// Erasures lists every erasure, also those that have been lifted.
func (s *State) Erasures(ctx context.Context) (erasure.List, error) {
	if s.lacks("erasures") {
		return erasure.List{}, nil
	}
	var rows []struct {
		Version          int64
		Finished, Lifted bool
		Erasure          []byte
	}
	if err := s.db.List(ctx, &rows, `SELECT version, finished, lifted, erasure FROM erasures ORDER BY version`); err != nil {
		return erasure.List{}, err
	}
	all := make([]*erasure.Erasure, len(rows))
	for i, row := range rows {
		all[i] = &erasure.Erasure{Version: row.Version, Finished: row.Finished, Lifted: row.Lifted}
		if err := json.Unmarshal(row.Erasure, all[i]); err != nil {
			return erasure.List{}, fmt.Errorf("the state %s is damaged in its list of erasures (%w): restore a backup", s.db.Path, err)
		}
	}
	return erasure.NewList(all), nil
}

// Erasures is the state's.
func (s *Snapshot) Erasures(ctx context.Context) (erasure.List, error) { return s.state.Erasures(ctx) }

// HasUnfinishedErasure reports whether the bytes of someone who was erased may still be on the disk.
func (s *State) HasUnfinishedErasure(ctx context.Context) (unfinished bool, err error) {
	if !s.lacks("erasures") {
		err = s.db.Get(ctx, &unfinished, `SELECT count(*) > 0 FROM erasures WHERE NOT finished`)
	}
	return unfinished, err
}

// resumeErasures finishes what a killed forget has left, even for a command that only looks. A failure,
// such as a full disk, must not keep that command from its work: the erasure then stays listed as unfinished.
func (s *State) resumeErasures(ctx context.Context, mode access) {
	if unfinished, _ := s.HasUnfinishedErasure(ctx); !unfinished {
		return
	}
	if mode == readOnly {
		if writable, err := OpenExisting(ctx, s.db.Path); err == nil {
			_ = writable.Close()
		}
	} else if unlock, err := s.Lock(ctx, "fetch", 0); err == nil {
		defer unlock()
		_ = s.FinishErasures(ctx)
	}
}

// FinishErasures takes what was erased off the disk: the files that no record names, the state's
// free pages and its log. Each step can be done again. The caller holds the fetch lock.
func (s *State) FinishErasures(ctx context.Context) error {
	const readersPatience = 10 * time.Second
	if unfinished, err := s.HasUnfinishedErasure(ctx); err != nil || !unfinished {
		return err
	}
	err := s.pruneFiles(context.WithoutCancel(ctx))
	if err == nil {
		err = s.db.Exec(ctx, `VACUUM`)
	}
	if err == nil {
		err = s.Ledger().EraseSettled(readersPatience)
	}
	if err != nil {
		return fmt.Errorf("the erased records are gone, but their bytes are still on the disk until the next command removes them: %w", err)
	}
	return s.db.Exec(ctx, `UPDATE erasures SET finished = TRUE`)
}

func (s *State) pruneFiles(ctx context.Context) error {
	snapshot, err := s.Snapshot(ctx)
	if err != nil {
		return err
	}
	named, live := map[string]bool{}, map[string]int64{}
	var problems int
	err = snapshot.Files(ctx, func(file record.File, deleted bool) error {
		named[file.Name()] = true
		if !deleted && file.Problem != "" {
			problems++
		} else if !deleted {
			live[file.SHA256] = file.Bytes
		}
		return nil
	})
	if err = errors.Join(err, snapshot.Close()); err != nil {
		return err
	}
	var bytes int64
	for _, size := range live {
		bytes += size
	}
	err = s.db.Exec(ctx, `
		UPDATE streams SET progress = json_replace(progress, '$.media.files', ?, '$.media.bytes', ?, '$.media.problems', ?) WHERE name = ?`,
		len(live), bytes, problems, record.Media)
	return errors.Join(err, s.Files().Prune(func(name string) bool { return named[name] }))
}

// Lift lets the records of an erasure be fetched again. Its digests stay, for the
// destinations that have yet to catch up with it. The caller holds the fetch lock.
func (s *State) Lift(ctx context.Context, receipt string) error {
	erasures, err := s.Erasures(ctx)
	if err != nil {
		return err
	}
	lifted := erasures.Only(func(e *erasure.Erasure) bool { return strings.EqualFold(e.Receipt, strings.TrimSpace(receipt)) })
	if len(lifted.All) == 0 {
		return ErrNoSuchReceipt
	}
	if lifted.All[0].Lifted {
		return nil
	}
	return s.db.Transact(ctx, s.db.Synced, func(tx *sqlx.Tx) error {
		var threads []string
		if err := tx.Select(&threads, `SELECT id FROM threads`); err != nil {
			return err
		}
		if err := markThreadsDue(tx, slices.DeleteFunc(threads, func(id string) bool { return !lifted.Edits(record.Threads, id) })); err != nil {
			return err
		}
		for stream := range lifted.All[0].Removed {
			p, err := loadProgress(tx, stream)
			if err != nil {
				return err
			}
			p.Coverage, p.Reason = Partial, "an erasure was lifted, and its records have not been read again"
			p.Sweep, p.ReusableUntil = nil, time.Time{}
			if err := saveProgress(tx, stream, &p, nil); err != nil {
				return err
			}
		}
		_, err := tx.Exec(`UPDATE erasures SET lifted = TRUE WHERE receipt = ?`, lifted.All[0].Receipt)
		return err
	})
}

// CopiesBeside lists what restores have left in the state's folder: the states that they replaced, and the work of any that was killed.
func (s *State) CopiesBeside() (paths []string, err error) {
	folder, name := filepath.Split(s.db.Path)
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+".replaced-") || strings.HasPrefix(entry.Name(), "."+name+".partial-") {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}
