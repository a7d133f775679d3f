package database

import (
	"context"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink"
	"odysync/sink/redact"
	"odysync/sink/table"
)

// itemRulesChanged reports whether the table's rows are items that were keyed by an earlier release, or under another --field.
func (u *tableUpdate) itemRulesChanged() bool {
	return u.exists && u.Table.OfItems() && u.before.Table.ItemRules != u.Table.ItemRules
}

func (u *tableUpdate) followItemRules(ctx context.Context, conn Conn, p *sink.Publication) error {
	t := u.Table
	if !u.Inherited && !slices.Contains(t.Paths(), u.before.Table.Array) { // the rows were not the messages after all
		return conn.Run(ctx, "DELETE FROM "+conn.Table(t.Name))
	}
	if err := mergeItems(ctx, conn, p, t); err != nil || !u.Inherited {
		return err
	}
	return reloadInheritedItems(ctx, conn, p, t)
}

// mergeItems gives each stored item the key that it has now. Rows that come to
// share a key are forms of one item; one stays, and the load brings it up to date.
func mergeItems(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	return eachMiskeyed(ctx, conn, p, t, func(row storedRow, id string) error {
		// Two items that read the same are still two.
		if _, number, numbered := strings.Cut(row.ID, "#"); numbered && strings.HasPrefix(id, record.DigestPrefix) {
			id += "#" + number
		}
		if moved, err := moveItem(ctx, conn, p, t, row, id); moved || err != nil {
			return err
		}
		return deleteItem(ctx, conn, t, row.Conversation, row.ID)
	})
}

// rekeyRedacted keys each stored item by what redaction has left of it, since its
// old key may tell what was taken out. Rows that come to share a key are numbered.
func rekeyRedacted(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	conversation, tried := "", map[string]int{}
	return eachMiskeyed(ctx, conn, p, t, func(row storedRow, id string) error {
		if row.Conversation != conversation {
			conversation = row.Conversation
			clear(tried)
		}
		for {
			tried[id]++
			numbered := id
			if tried[id] > 1 {
				numbered += "#" + strconv.Itoa(tried[id])
			}
			if moved, err := moveItem(ctx, conn, p, t, row, numbered); moved || err != nil {
				return err
			}
		}
	})
}

// eachMiskeyed visits the rows whose key is not the id that their _raw has now.
func eachMiskeyed(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table, visit func(row storedRow, id string) error) error {
	return eachRow(ctx, conn, t, func(row storedRow) error {
		id := p.Options.Reader.ItemID(row.Raw, t.HasMessages)
		if row.ID == id || strings.HasPrefix(row.ID, id+"#") {
			return nil
		}
		return visit(row, id)
	})
}

// moveItem gives a row another id, unless that is taken.
func moveItem(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table, row storedRow, id string) (moved bool, err error) {
	name := conn.Table(t.Name)
	var taken bool
	err = conn.GetContext(ctx, &taken, "SELECT EXISTS (SELECT 1 FROM "+name+" WHERE conversation_id = $1 AND id = $2)", row.Conversation, id)
	if err != nil || taken {
		return false, err
	}
	_, err = conn.ExecContext(ctx, "UPDATE "+name+" SET id = $1, _synced_at = $2 WHERE conversation_id = $3 AND id = $4",
		id, Timestamp(p.Manifest.PublishedAt), row.Conversation, row.ID)
	return err == nil, err
}

func deleteItem(ctx context.Context, conn Conn, t *table.Table, conversation, id string) error {
	_, err := conn.ExecContext(ctx, "DELETE FROM "+conn.Table(t.Name)+" WHERE conversation_id = $1 AND id = $2", conversation, id)
	return err
}

// reloadInheritedItems splits the stored threads again, since for an inherited
// one only they tell which form of an item is the newest, and which items are listed.
func reloadInheritedItems(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	threads := table.NewLayout(record.Threads)[0]
	if found, err := conn.Inspect(ctx, threads.Name); err != nil || !found.Ours {
		return err
	}
	return eachPage(ctx, conn, threads, func(page []storedRow) error {
		return loadRows(ctx, conn, p, t, Update, func(visit func(table.Row) error) error {
			split := p.Splitter(redact.Rules{}, t, visit) // they are redacted already
			for _, row := range page {
				if keptThreadID.MatchString(row.ID) {
					continue
				}
				if err := split(checkpoint.Change{Record: record.Record{ID: row.ID, JSON: row.Raw}, DeletedAt: row.DeletedAt.Time}); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// hashLength is that of a hashed id, and the least of a digest.
const hashLength = 2 * sha256.Size

// dropDigested removes the items whose key may be a digest or a hash under the last
// run's redaction. The load that follows gives them again, under their new keys.
func (u *tableUpdate) dropDigested(ctx context.Context, conn Conn, p *sink.Publication) error {
	if !u.Inherited {
		_, err := conn.ExecContext(ctx, "DELETE FROM "+conn.Table(u.Table.Name)+" WHERE length(id) >= $1", hashLength)
		return err
	}
	return p.RowsAsLastKeyed(ctx, u.Table, func(row table.Row) error {
		if len(row.Key[0]) < hashLength {
			return nil
		}
		return deleteItem(ctx, conn, u.Table, row.Key[1], row.Key[0])
	})
}

// unlistOthers clears _listed in the stored items of the state's threads that those threads do not have.
func (u *tableUpdate) unlistOthers(ctx context.Context, conn Conn, p *sink.Publication, since checkpoint.Version) error {
	name, listed := conn.Table(u.Table.Name), Quote(u.Table.ListedColumn())
	held := map[string]bool{}
	split := p.Splitter(p.Manifest.Redaction, u.Table, func(row table.Row) error {
		held[row.Key[0]] = true
		return nil
	})
	return p.Originals(ctx, record.Threads, since, func(thread checkpoint.Change) error {
		clear(held)
		if err := split(thread); err != nil {
			return err
		}
		var ids []string
		if err := conn.SelectContext(ctx, &ids, "SELECT id FROM "+name+" WHERE conversation_id = $1 AND "+listed, thread.ID); err != nil {
			return err
		}
		for _, id := range slices.DeleteFunc(ids, func(id string) bool { return held[id] }) {
			_, err := conn.ExecContext(ctx, "UPDATE "+name+" SET "+listed+" = FALSE, _synced_at = $1 WHERE conversation_id = $2 AND id = $3",
				Timestamp(p.Manifest.PublishedAt), thread.ID, id)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
