package sink

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink/redact"
	"odysync/sink/table"
)

// Tables is the layout of every stream that the state holds, less what the rules hide.
func (s *source) Tables() (tables []*table.Table, err error) {
	var group errgroup.Group
	layouts := make([]table.Layout, len(s.Streams))
	for i, stream := range s.Streams {
		group.Go(func() (err error) {
			layouts[i], err = s.layouts[stream]()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, layout := range layouts {
		for _, t := range layout {
			scope := Scope(s.rules, t)
			if scope.Dropped() || scope.Hashed() {
				continue
			}
			if id := scope.Field(table.IDColumn); id.Dropped() || id.Hashed() {
				return nil, refuseKey(t.Name)
			}
			tables = append(tables, redacted(t, scope))
		}
	}
	return tables, nil
}

// Scope is the rules as they bear on a table's rows.
func Scope(rules redact.Rules, t *table.Table) redact.Scope {
	scope := rules.Stream(t.Stream)
	if t.OfItems() {
		scope = scope.Field("thread")
	}
	if t.Array != "" {
		scope = scope.Field(t.Array)
	}
	return scope
}

// redacted derives a table under rules from the one under none, so that the
// other columns keep their names whatever the rules are.
func redacted(t *table.Table, scope redact.Scope) *table.Table {
	shown := t.Clone()
	shown.Columns = nil
	for _, c := range t.Columns {
		field := scope.Field(c.Field)
		if field.Hashed() && c.HoldsField() {
			c.Type = table.Text
		}
		if !field.Dropped() || !c.HoldsField() {
			shown.Columns = append(shown.Columns, c)
		}
	}
	return shown
}

// layoutOnce puts off the work until a destination asks: JSONL never does.
func (s *source) layoutOnce(ctx context.Context, stream string) func() (table.Layout, error) {
	return sync.OnceValues(func() (table.Layout, error) { return s.updateLayout(ctx, stream) })
}

// updateLayout reads only the records that changed since the layout was saved.
func (s *source) updateLayout(ctx context.Context, stream string) (table.Layout, error) {
	saved, err := s.state.Layout(ctx, stream)
	if err != nil {
		return nil, err
	}
	layout := table.NewLayout(stream)
	if saved.JSON != "" {
		if err := json.Unmarshal([]byte(saved.JSON), &layout); err != nil {
			return nil, fmt.Errorf("the state's list of the columns of %s is damaged (%w): restore a backup", stream, err)
		}
	}
	if s.Stream(stream).Damaged {
		return layout, nil
	}
	if stream == record.Media { // its columns are known before there is a row
		layout.Observe(s.Options.Reader, record.FullFile.JSON())
	}
	changed := layout.Follow(s.Options.Reader)
	if changed {
		saved.Version = 0
	}
	err = s.records.Changes(ctx, stream, saved.Version, func(c checkpoint.Change) error {
		layout.Observe(s.Options.Reader, c.JSON)
		changed = true
		return nil
	})
	layout.Finish()
	if err != nil || !changed || s.Options.Rehearse {
		return layout, err
	}
	encoded, err := json.Marshal(layout)
	if err != nil {
		return nil, err
	}
	return layout, s.state.SaveLayout(ctx, stream, checkpoint.Layout{Version: s.snapshot.Version, JSON: string(encoded)})
}
