package sink

import (
	"context"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink/redact"
	"odysync/sink/table"
)

// Rows visits a table's live rows. A thread's messages come together, oldest first.
func (s *source) Rows(ctx context.Context, t *table.Table, visit func(table.Row) error) error {
	split := s.Splitter(s.rules, t, visit)
	return s.records.Records(ctx, t.Stream, func(r record.Record) error { return split(checkpoint.Change{Record: r}) })
}

// RowsSince visits the rows that were added or changed after one version, and
// those that were deleted after both it and another.
func (s *source) RowsSince(ctx context.Context, t *table.Table, since, deletedSince checkpoint.Version, visit func(table.Row) error) error {
	split := s.Splitter(s.rules, t, visit)
	if since >= deletedSince {
		return s.records.Changes(ctx, t.Stream, since, split)
	}
	only := func(deleted bool) func(checkpoint.Change) error {
		return func(c checkpoint.Change) error {
			if c.DeletedAt.IsZero() == deleted {
				return nil
			}
			return split(c)
		}
	}
	if err := s.records.Changes(ctx, t.Stream, since, only(false)); err != nil {
		return err
	}
	return s.records.Changes(ctx, t.Stream, deletedSince, only(true))
}

// RowsAsLastKeyed visits all of a table's rows under the rules of the destination's last run.
func (p *Publication) RowsAsLastKeyed(ctx context.Context, t *table.Table, visit func(table.Row) error) error {
	return p.records.Changes(ctx, t.Stream, 0, p.Splitter(p.Last.Redaction.WithKey(p.Options.HashKey), t, visit))
}

// Splitter returns a function that turns a record into its rows in a table, under some rules.
func (s *source) Splitter(rules redact.Rules, t *table.Table, visit func(table.Row) error) func(checkpoint.Change) error {
	scope, key := rules.Stream(t.Stream), make([]string, len(t.Keys()))
	if !t.OfItems() {
		redactor := scope.Redactor()
		return func(c checkpoint.Change) error {
			key[0] = c.ID
			return visit(table.Row{Key: key, JSON: redactor.Apply(c.JSON), DeletedAt: c.DeletedAt})
		}
	}
	reader := s.Options.Reader
	return func(c checkpoint.Change) error {
		for _, list := range reader.Items(c.JSON) {
			if !t.Holds(list) {
				continue
			}
			for _, item := range redactedItems(reader, list, scope.Field("thread")) {
				key[0], key[1] = item.ID, c.ID
				listed := item.Listed && c.DeletedAt.IsZero()
				if err := visit(table.Row{Key: key, JSON: item.JSON, DeletedAt: c.DeletedAt, Listed: listed}); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// redactedItems keys the items by what is left of them. An item with no id goes by
// a digest, against which anyone could otherwise test guesses at a hidden field.
func redactedItems(reader *record.Reader, list record.ItemList, reply redact.Scope) []record.Item {
	scope := reply
	for _, key := range list.Path {
		scope = scope.Field(key)
	}
	switch {
	case scope.Dropped() || scope.Hashed():
		return nil
	case scope.Untouched():
		return list.Items
	}
	return reader.Rewritten(list, scope.Redactor().Apply)
}
