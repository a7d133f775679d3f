package checkpoint

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
)

// applicationID spells "odys" in the SQLite header.
const applicationID = 0x6f647973

// A file's format version is the number of migrations applied to it, in name
// order. A released migration is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (s *State) migrate(ctx context.Context) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	if version, err := s.formatVersion(ctx, len(names)); err != nil || version == len(names) {
		return err
	}
	unlock, err := s.Lock(ctx, "migrate", time.Minute)
	if err != nil {
		return err
	}
	defer unlock()
	version, err := s.formatVersion(ctx, len(names)) // another process may have got here first
	if err != nil {
		return err
	}
	if _, err := s.db.Writer.Exec(`PRAGMA page_size = 16384; PRAGMA journal_mode = WAL`); err != nil {
		return s.db.Explain(err)
	}
	return s.db.Transact(ctx, s.db.Writer, func(tx *sqlx.Tx) error {
		for _, name := range names[version:] {
			script, err := migrations.ReadFile(name)
			if err != nil {
				return err
			}
			if _, err := tx.Exec(string(script)); err != nil {
				return fmt.Errorf("%s: %w", name, s.db.Explain(err))
			}
		}
		_, err := tx.Exec(fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, len(names)))
		return err
	})
}

// keepFormat takes the file as it is, and refuses writes from then on.
func (s *State) keepFormat(ctx context.Context) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	version, err := s.formatVersion(ctx, len(names))
	if err != nil {
		return err
	}
	if version == 0 { // its first run was killed before it had any tables
		return emptyState(s.db.Path)
	}
	s.pending = names[version:]
	return s.db.RefuseWrites()
}

// NeedsMigration reports whether a read-only state is in the format of an earlier release.
func (s *State) NeedsMigration() bool { return len(s.pending) > 0 }

// lacks reports whether a read-only state has not had the migration with this name.
func (s *State) lacks(migration string) bool {
	return slices.ContainsFunc(s.pending, func(name string) bool { return strings.HasSuffix(name, "_"+migration+".sql") })
}

// formatVersion only reads, so that a file which is not ours stays as it is.
func (s *State) formatVersion(ctx context.Context, newest int) (int, error) {
	var file struct{ Application, Version, Objects int }
	err := s.db.Get(ctx, &file, `
		SELECT application_id AS application, user_version AS version, (SELECT count(*) FROM sqlite_schema) AS objects
		FROM pragma_application_id, pragma_user_version`)
	switch {
	case err != nil:
		return 0, err
	case file.Application != applicationID && (file.Application != 0 || file.Version != 0 || file.Objects > 0):
		return 0, fmt.Errorf("%w: %s is another program's database, not an odysync state: check --state", ErrUnusable, s.db.Path)
	case file.Version > newest:
		return 0, fmt.Errorf("%w: %s was written by a newer release (format %d; this one reads up to %d): upgrade odysync",
			ErrUnusable, s.db.Path, file.Version, newest)
	}
	return file.Version, nil
}
