package cli

import (
	"maps"
	"slices"
	"time"

	"odysync/api/sandbox"
)

// forgetSomeone erases a customer every few days, if the night was good and so the export shows what the
// state holds. From then on the truth lacks their records, so the other checks fail if one comes back.
func (n *nights) forgetSomeone(night int) {
	if night%4 != 3 || time.Since(n.lastGood) > time.Minute {
		return
	}
	for _, person := range n.People() {
		ids, alone := n.recordsOf(person)
		if !alone || len(ids) < 2 || n.held[contacts][person.ID] == "" {
			continue
		}
		n.run(0, "forget", "--person", person.ID, "--yes")
		n.erased, n.erasedAfter = append(n.erased, ids...), n.lastFeed
		n.t.Logf("night %d: erased %d records", night, len(ids))
		for i, m := range n.history {
			n.history[i] = m.without(ids)
		}
		for _, held := range n.held {
			maps.DeleteFunc(held, func(id, _ string) bool { return slices.Contains(ids, id) })
		}
		return
	}
}

// recordsOf lists a person's exported records, and whether none of theirs is shared with someone else.
func (n *nights) recordsOf(person sandbox.Person) (ids []string, alone bool) {
	isTheirs := func(number string) bool { return slices.Contains(person.Numbers, number) }
	for _, other := range n.People() {
		if other.ID != person.ID && slices.ContainsFunc(other.Numbers, isTheirs) {
			return nil, false
		}
	}
	ids = []string{person.ID}
	for _, m := range n.history {
		for id, c := range m.conversations {
			switch {
			case !slices.ContainsFunc(c.Numbers, isTheirs):
			case len(c.Numbers) > 1:
				return nil, false
			case n.held[conversations][id] != "" && !slices.Contains(ids, id):
				ids = append(ids, id)
			}
		}
	}
	for _, call := range n.Calls() {
		if isTheirs(call.Number) && n.held[calls][call.ID] != "" {
			ids = append(ids, call.ID)
		}
	}
	return ids, true
}

// without leaves the order of calls alone, since an erased one still takes up room in Ody's reply.
func (m moment) without(ids []string) moment {
	for _, id := range ids {
		for _, records := range m.records {
			delete(records, id)
		}
		delete(m.conversations, id)
	}
	m.files = slices.DeleteFunc(m.files, func(f sandbox.File) bool { return slices.Contains(ids, f.Record) })
	return m
}

// checkErased wants no row of an erased record in SQLite, even as deleted.
func (n *nights) checkErased(down string) {
	if down == "sqlite" {
		return
	}
	ids := n.column("sqlite/ody.db", `
		SELECT id FROM contacts UNION SELECT id FROM conversations UNION SELECT id FROM calls UNION SELECT id FROM threads
		UNION SELECT conversation_id FROM thread_messages`)
	if n.manifest("export").Streams["media"].File != "" { // a workspace with no file has no such table
		ids = append(ids, n.column("sqlite/ody.db", `SELECT record FROM media WHERE record IS NOT NULL`)...)
	}
	if at := slices.IndexFunc(ids, func(id string) bool { return slices.Contains(n.erased, id) }); at >= 0 {
		n.fail("%s was erased, but is in SQLite", ids[at])
	}
}
