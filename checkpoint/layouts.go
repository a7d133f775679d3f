package checkpoint

import (
	"context"
	"database/sql"
	"errors"
)

// Layout is a stream's columns, as worked out from its records up to a version.
type Layout struct {
	Version Version `db:"version"`
	JSON    string  `db:"layout"`
}

// Layout loads a stream's layout, which is zero until one is saved.
func (s *State) Layout(ctx context.Context, stream string) (layout Layout, err error) {
	err = s.db.Get(ctx, &layout, `SELECT version, layout FROM layouts WHERE stream = ?`, stream)
	if errors.Is(err, sql.ErrNoRows) {
		return Layout{}, nil
	}
	return layout, err
}

// SaveLayout stores a stream's layout. It comes before any destination uses
// it, so that a column's name, once seen, is never given to another field.
func (s *State) SaveLayout(ctx context.Context, stream string, layout Layout) error {
	return s.db.Exec(ctx, `REPLACE INTO layouts (stream, version, layout) VALUES (?, ?, ?)`, stream, layout.Version, layout.JSON)
}

// FileSignature is a state's SQLite application id, by which a destination refuses to write into one.
const FileSignature = applicationID
