package database

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"odysync/sink"
	"odysync/sink/table"
)

// The two tables in which a destination keeps its own books.
const (
	runsTable   = "_runs"
	tablesTable = "_tables"
)

// card is what _tables says of one table. Later releases must read it.
type card struct {
	Table *table.Table `json:"table"`
	// Stale: the columns changed, and the rows have yet to be written anew.
	Stale bool `json:"stale,omitempty"`
	// Inherited: some rows may be another state's, and known only by their _raw.
	Inherited bool `json:"inherited,omitempty"`
	// Unreconciled: inherited rows have yet to be held against a complete list.
	Unreconciled bool `json:"unreconciled,omitempty"`
}

// inspect refuses a name that is taken by something we did not create.
func inspect(ctx context.Context, conn Conn, name string) (Found, error) {
	found, err := conn.Inspect(ctx, name)
	if err == nil && found.Exists && !found.Ours {
		return found, sink.Refuse("%s exists and odysync did not create it: rename it, or publish to another file or --schema", conn.Table(name))
	}
	return found, err
}

// readBook selects one text column from a table of the books, if that exists yet.
func readBook(ctx context.Context, conn Conn, name, column, order string) (values []string, err error) {
	found, err := inspect(ctx, conn, name)
	if err == nil && found.Exists {
		err = conn.SelectContext(ctx, &values, fmt.Sprintf("SELECT CAST(%s AS TEXT) FROM %s ORDER BY %s", column, conn.Table(name), order))
	}
	return values, err
}

func lastRun(ctx context.Context, conn Conn) (*sink.Manifest, error) {
	manifests, err := readBook(ctx, conn, runsTable, "manifest", "sequence DESC LIMIT 1")
	if err != nil || len(manifests) == 0 {
		return nil, err
	}
	return sink.ParseManifest([]byte(manifests[0]))
}

func readCards(ctx context.Context, conn Conn) (cards []card, err error) {
	encoded, err := readBook(ctx, conn, tablesTable, "card", "name")
	cards = make([]card, len(encoded))
	for i := range encoded {
		if json.Unmarshal([]byte(encoded[i]), &cards[i]) != nil || cards[i].Table == nil {
			return nil, sink.Refuse("%s is damaged: restore it, or publish to another file or --schema", conn.Table(tablesTable))
		}
	}
	return cards, err
}

func (c *card) save(ctx context.Context, conn Conn) error {
	encoded, err := json.Marshal(c)
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "INSERT INTO "+conn.Table(tablesTable)+
		" (name, card) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET card = excluded.card", c.Table.Name, string(encoded))
	return err
}

func saveRun(ctx context.Context, conn Conn, m *sink.Manifest, plans []*plan) error {
	for _, book := range [][2]string{
		{tablesTable, "name TEXT PRIMARY KEY, card TEXT NOT NULL"},
		{runsTable, fmt.Sprintf("sequence INTEGER PRIMARY KEY, run TEXT NOT NULL, state TEXT NOT NULL, published_at %s NOT NULL, manifest %s NOT NULL",
			conn.Type(table.Timestamp), conn.Type(table.JSON))},
	} {
		if _, err := conn.ExecContext(ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, %s)", conn.Table(book[0]), book[1], stampClause)); err != nil {
			return err
		}
	}
	for _, plan := range plans {
		if err := plan.save(ctx, conn); err != nil {
			return err
		}
	}
	manifest, err := json.Marshal(m)
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "INSERT INTO "+conn.Table(runsTable)+" (sequence, run, state, published_at, manifest) VALUES ($1, $2, $3, $4, $5)",
		m.Sequence, m.Run, m.State, m.PublishedAt.Format(time.RFC3339), string(manifest))
	return err
}
