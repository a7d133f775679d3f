package database

import (
	"context"
	"slices"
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
	if err := rekeyItems(ctx, conn, p, t); err != nil || !u.Inherited {
		return err
	}
	return reloadInheritedItems(ctx, conn, p, t)
}

// rekeyItems gives each stored item the key that it has now. Rows that come to
// share a key are forms of one item; one stays, and a load brings it up to date.
func rekeyItems(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	name := conn.Table(t.Name)
	move := "UPDATE " + name + " SET id = $1, _synced_at = $2 WHERE conversation_id = $3 AND id = $4" +
		" AND NOT EXISTS (SELECT 1 FROM " + name + " WHERE conversation_id = $3 AND id = $1)"
	return eachRow(ctx, conn, t, func(row storedRow) error {
		id := p.Options.Reader.ItemID(row.Raw, t.HasMessages)
		if row.ID == id || strings.HasPrefix(row.ID, id+"#") {
			return nil
		}
		// Two items that read the same are still two.
		if _, number, numbered := strings.Cut(row.ID, "#"); numbered && strings.HasPrefix(id, record.DigestPrefix) {
			id += "#" + number
		}
		if _, err := conn.ExecContext(ctx, move, id, Timestamp(p.Manifest.PublishedAt), row.Conversation, row.ID); err != nil {
			return err
		}
		return deleteItem(ctx, conn, t, row.Conversation, row.ID)
	})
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

// dropDigested removes the items whose key is a digest under the last run's
// redaction. The load that follows gives them again, under their new keys.
func (u *tableUpdate) dropDigested(ctx context.Context, conn Conn, p *sink.Publication) error {
	if !u.Inherited {
		_, err := conn.ExecContext(ctx, "DELETE FROM "+conn.Table(u.Table.Name)+" WHERE id LIKE $1", record.DigestPrefix+"%")
		return err
	}
	return p.RowsAsLastKeyed(ctx, u.Table, func(row table.Row) error {
		if !strings.HasPrefix(row.Key[0], record.DigestPrefix) {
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
