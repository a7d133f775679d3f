package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"odysync/record"
)

// Hole is a stretch of records that had passed out of the API's reach before
// we read them. The state remembers it for good.
type Hole struct {
	ID       int64     `db:"rowid" json:"-"`
	Stream   string    `db:"stream" json:"-"`
	FoundAt  time.Time `db:"found_at" json:"found_at"`
	Reported bool      `db:"reported" json:"reported"` // a run has exited 4 for it
}

// MarkReported notes that a run exits 4 for the holes up to and including last.
func (s *State) MarkReported(ctx context.Context, last Hole) error {
	return s.db.Exec(ctx, `UPDATE holes SET reported = TRUE WHERE rowid <= ?`, last.ID)
}

func addHole(tx *sqlx.Tx, stream string, at time.Time) error {
	_, err := tx.Exec(`INSERT INTO holes (stream, found_at) VALUES (?, ?)`, stream, at.UTC())
	return err
}

func describeHoles(stream record.Stream, holes []Hole) string {
	var days []string
	for _, hole := range holes {
		days = append(days, hole.FoundAt.UTC().Format(time.DateOnly))
	}
	days = slices.Compact(days)
	when := strings.Join(days, ", ")
	if len(days) > 5 {
		when = fmt.Sprintf("%d days from %s to %s", len(days), days[0], days[len(days)-1])
	}
	return fmt.Sprintf("Ody lists only the newest %d %s; older ones were out of reach on %s", stream.Route.Limit, stream.Name, when)
}
