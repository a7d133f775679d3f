package checkpoint

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// SaveMark records which version a run is about to publish. It comes before
// the first write to any destination, so none can hold a mark that this state
// has never heard of.
func (s *State) SaveMark(ctx context.Context, run string, version Version) error {
	return s.db.Exec(ctx, `INSERT INTO marks (run, version) VALUES (?, ?) ON CONFLICT DO UPDATE SET version = excluded.version`, run, version)
}

// Mark is the version that a run published, if this state knows the run.
func (s *State) Mark(ctx context.Context, run string) (version Version, known bool, err error) {
	err = s.db.Get(ctx, &version, `SELECT version FROM marks WHERE run = ?`, run)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, false, nil
	}
	return version, err == nil, err
}

// Destination is the last good publish to one place. It serves reports only:
// the mark that counts is the one that the destination itself holds.
type Destination struct {
	Name        string    `db:"name" json:"name"`
	Run         string    `db:"run" json:"run"`
	PublishedAt time.Time `db:"published_at" json:"published_at"`
	Version     Version   `db:"version" json:"-"`
}

// SaveDestination notes a good publish. The name must hold no password.
func (s *State) SaveDestination(ctx context.Context, name, run string) error {
	return s.db.Exec(ctx, `REPLACE INTO destinations (name, run, published_at) VALUES (?, ?, ?)`, name, run, time.Now().UTC())
}

// Destinations lists every place that this state has published to.
func (s *State) Destinations(ctx context.Context) (all []Destination, err error) {
	err = s.db.List(ctx, &all, `SELECT name, run, published_at, version FROM destinations JOIN marks USING (run) ORDER BY name`)
	return all, err
}
