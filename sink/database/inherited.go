package database

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"odysync/record"
	"odysync/sink"
	"odysync/sink/redact"
	"odysync/sink/table"
)

// rewriteFromRaw brings new rules and new columns to rows that the state does not hold.
func rewriteFromRaw(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	var earlier redact.Rules
	if p.Last != nil {
		earlier = p.Last.Redaction
	}
	redactor, keys := sink.Scope(p.Manifest.Redaction.After(earlier), t).Redactor(), len(t.Keys())
	return eachPage(ctx, conn, t, func(page []storedRow) error {
		return loadRows(ctx, conn, p, t, Rewrite, func(visit func(table.Row) error) error {
			for _, row := range page {
				key := []string{row.ID, row.Conversation}[:keys]
				if err := visit(table.Row{Key: key, JSON: redactor.Apply(row.Raw), DeletedAt: row.DeletedAt.Time, Listed: row.Listed}); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// matchInherited looks in a table's rows for the paths that match nothing in the state.
func matchInherited(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	for path := range p.Unmatched {
		if slices.Contains(p.Matched, path) || !strings.HasPrefix(path, t.Stream+".") {
			continue
		}
		probe := sink.Scope(redact.New([]string{path}, nil, nil), t).Redactor()
		err := eachRow(ctx, conn, t, func(row storedRow) error {
			probe.Apply(row.Raw)
			return nil
		})
		if err != nil {
			return err
		}
		if probe.Matches > 0 {
			p.Matched = append(p.Matched, path)
		}
	}
	return nil
}

// keptThreadID matches the id of a row that keepInheritedThreads made.
var keptThreadID = regexp.MustCompile(`#\d{8}T\d{6}Z-\w+$`)

// keepInheritedThreads copies each row that is about to be replaced by a thread
// which lacks some of its items: the row may be all that is left of them.
func keepInheritedThreads(ctx context.Context, conn Conn, p *sink.Publication, t *table.Table) error {
	kept, suffix := 0, "#"+p.Manifest.Run
	err := p.Arrivals(ctx, t.Stream, func(r record.Record) error {
		var stored [][]byte
		err := conn.SelectContext(ctx, &stored, "SELECT CAST(_raw AS TEXT) FROM "+conn.Table(t.Name)+" WHERE id = $1", r.ID)
		if err != nil || len(stored) == 0 || !p.Options.Reader.LosesItems(stored[0], r.JSON) {
			return err
		}
		kept++
		return loadRows(ctx, conn, p, t, Rewrite, func(visit func(table.Row) error) error {
			return visit(table.Row{Key: []string{r.ID + suffix}, JSON: stored[0], DeletedAt: p.Manifest.PublishedAt})
		})
	})
	if kept > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s: rows from before --take-over that have messages which this state lacks, kept as <id>%s: %d", t.Name, suffix, kept))
	}
	return err
}
