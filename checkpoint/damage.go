package checkpoint

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/checkpoint/internal/statedb"
	"odysync/checkpoint/records"
	"odysync/internal/sqliteerr"
	"odysync/record"
)

const damageRemedy = "restore a backup, or run `odysync fetch --full` to drop the damaged records and read again what Ody still has"

// DamageError means that some streams have a block that fails its checksum. All
// else in the state is sound, and can be published and backed up.
type DamageError struct {
	Path    string
	Streams []string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the state %s is damaged in its %s: %s", e.Path, strings.Join(e.Streams, " and "), damageRemedy)
}

func (e *DamageError) Unwrap() error { return statedb.ErrDamaged }

// Verify reads the whole state, and checks SQLite's structures and every block's
// checksum. If only blocks are damaged, the error is a *DamageError.
func (s *State) Verify(ctx context.Context) error {
	return s.db.Transact(ctx, s.db.Reader, func(tx *sqlx.Tx) error {
		var finding string
		switch err := tx.GetContext(ctx, &finding, `PRAGMA integrity_check(1)`); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return err
		case finding != "ok":
			return sqliteerr.New(sqliteerr.Corrupt)
		}
		view, err := records.In(s.db).View(tx) // a new store takes no earlier check on trust
		if err != nil {
			return err
		}
		return s.damageIn(view, record.StreamNames()...)
	})
}

// Damage is a *DamageError if any stream is damaged, and otherwise nil.
func (s *Snapshot) Damage() error { return s.state.damageIn(s.view, record.StreamNames()...) }

func (s *State) damageIn(view *records.View, streams ...string) error {
	damage := &DamageError{Path: s.db.Path}
	for _, stream := range streams {
		if view.Summary(stream).Damaged {
			damage.Streams = append(damage.Streams, stream)
		}
	}
	if len(damage.Streams) == 0 {
		return nil
	}
	return damage
}

// Mend drops a stream's damaged blocks, so that it can be fetched again.
func (s *State) Mend(ctx context.Context, stream record.Stream) error {
	return s.records.DropDamaged(ctx, stream.Name, func(tx *sqlx.Tx, version Version) error {
		if stream.Kind == record.RecentList { // Ody no longer lists the older ones
			if err := addHole(tx, stream.Name, time.Now()); err != nil {
				return err
			}
		}
		progress, err := loadProgress(tx, stream.Name)
		if err != nil {
			return err
		}
		progress.Coverage, progress.Reason = Partial, "damaged records were dropped, and have not been read again"
		progress.Sweep, progress.ReusableUntil, progress.MendedAt = nil, time.Time{}, version
		if stream.Kind == record.PerConversation {
			progress.DueBefore = time.Now().UTC()
		}
		return saveProgress(tx, stream.Name, &progress, nil)
	})
}
