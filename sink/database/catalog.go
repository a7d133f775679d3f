package database

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"odysync/checkpoint"
	"odysync/sink"
	"odysync/sink/table"
)

// The catalog is two tables, in which a database records its runs and the state of its other tables.
const (
	runsTable   = "_runs"
	tablesTable = "_tables"
)

// tableFormat counts the changes to what odysync itself puts in a table.
// 0 is release 0.1.0, and 1 added _synced_at.
const tableFormat = 1

// tableState is what _tables says of one table, in its column "card". Later releases must read it.
type tableState struct {
	Table  *table.Table `json:"table"`
	Format int          `json:"format,omitzero"`
	// DeletedSince is the version of the stream's first publish here. A record that was deleted by then is never written.
	DeletedSince checkpoint.Version `json:"deleted_since,omitzero"`
	// MendedAt is the stream's as of the last load. Once that moves, the table may have rows that the state has lost.
	MendedAt checkpoint.Version `json:"mended_at,omitzero"`
	// Stale: the columns changed, and the rows have yet to be written anew.
	Stale bool `json:"stale,omitzero"`
	// Inherited: some rows may be another state's, and known only by their _raw.
	Inherited bool `json:"inherited,omitzero"`
	// Unreconciled: inherited rows have yet to be compared with a complete list.
	Unreconciled bool `json:"unreconciled,omitzero"`
	// Erasures has the receipts of those that the rows have had.
	Erasures []string `json:"erasures,omitempty"`
	// Unpurged: values that must not stay have left the rows, but may still be on the disk.
	Unpurged bool `json:"unpurged,omitzero"`
}

// inspect refuses a name that is taken by something we did not create.
func inspect(ctx context.Context, conn Conn, name string) (Found, error) {
	found, err := conn.Inspect(ctx, name)
	if err == nil && found.Exists && !found.Ours {
		return found, sink.Refuse("%s exists and odysync did not create it: rename it, or publish to another file or --schema", conn.Table(name))
	}
	return found, err
}

// readCatalog selects one column as text from a table of the catalog, if that exists yet.
func readCatalog(ctx context.Context, conn Conn, name, column, order string) (values [][]byte, err error) {
	found, err := inspect(ctx, conn, name)
	if err == nil && found.Exists {
		err = conn.SelectContext(ctx, &values, fmt.Sprintf("SELECT CAST(%s AS TEXT) FROM %s ORDER BY %s", column, conn.Table(name), order))
	}
	return values, err
}

func lastRun(ctx context.Context, conn Conn) (*sink.Manifest, error) {
	manifests, err := readCatalog(ctx, conn, runsTable, "manifest", "sequence DESC LIMIT 1")
	if err != nil || len(manifests) == 0 {
		return nil, err
	}
	return sink.ParseManifest(manifests[0])
}

func readTableStates(ctx context.Context, conn Conn) ([]tableState, error) {
	encoded, err := readCatalog(ctx, conn, tablesTable, "card", "name")
	states := make([]tableState, len(encoded))
	for i := range states {
		if json.Unmarshal(encoded[i], &states[i]) != nil || states[i].Table == nil {
			return nil, sink.Refuse("%s is damaged: restore it, or publish to another file or --schema", conn.Table(tablesTable))
		}
		if states[i].Format > tableFormat {
			return nil, sink.Refuse("its tables were written by a newer release: upgrade odysync")
		}
	}
	// The same order under any collation, with the tables of items before threads, from which they may be reloaded.
	slices.SortFunc(states, func(a, b tableState) int { return strings.Compare(a.Table.Name, b.Table.Name) })
	return states, err
}

func (s *tableState) save(ctx context.Context, conn Conn) error {
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "INSERT INTO "+conn.Table(tablesTable)+
		" (name, card) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET card = excluded.card", s.Table.Name, string(encoded))
	return err
}

func createCatalog(ctx context.Context, conn Conn) error {
	create := func(name, columns string) string {
		return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, %s)", conn.Table(name), columns, stampClause)
	}
	return conn.Run(ctx,
		create(tablesTable, "name TEXT PRIMARY KEY, card TEXT NOT NULL"),
		create(runsTable, fmt.Sprintf("sequence INTEGER PRIMARY KEY, run TEXT NOT NULL, state TEXT NOT NULL, published_at %s NOT NULL, manifest %s NOT NULL",
			conn.Type(table.Timestamp), conn.Type(table.JSON))))
}

func saveRun(ctx context.Context, conn Conn, m *sink.Manifest, updates []*tableUpdate) error {
	if err := createCatalog(ctx, conn); err != nil {
		return err
	}
	for _, u := range updates {
		if err := u.save(ctx, conn); err != nil {
			return err
		}
	}
	manifest, err := json.Marshal(m, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "INSERT INTO "+conn.Table(runsTable)+" (sequence, run, state, published_at, manifest) VALUES ($1, $2, $3, $4, $5)",
		m.Sequence, m.Run, m.State, Timestamp(m.PublishedAt), string(manifest))
	return err
}

// Timestamp spells a time of ours as every engine reads it, and so that the text sorts.
func Timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
