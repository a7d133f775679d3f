package sink

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/checkpoint"
	"odysync/record/erasure"
)

// FollowsErasure reports whether the destination's last run came before someone was erased.
func (p *Publication) FollowsErasure() bool {
	return p.Last != nil && slices.ContainsFunc(p.Erasures.All, func(e *erasure.Erasure) bool { return e.Version > int64(p.lastVersion) })
}

// erasedIDsSince reports whether records have gone since a version whose very ids were erased.
func (s *source) erasedIDsSince(version checkpoint.Version) bool {
	return slices.ContainsFunc(s.Erasures.All, func(e *erasure.Erasure) bool { return e.HidesIDs && e.Version > int64(version) })
}

// eachErased visits, by id alone, the erased records that a reader of the destination's
// change feeds may hold. After a run that left the stream out, that is any of them.
func (p *Publication) eachErased(ctx context.Context, stream string, visit func(checkpoint.Change) error) error {
	if len(p.Erasures.All) == 0 || p.Manifest.Previous == "" {
		return nil
	}
	return p.snapshot.Erased(ctx, stream, p.Since(stream), func(c checkpoint.Change) error {
		id, _ := jsontext.AppendQuote(nil, c.ID) // the error only reports that a stray byte became U+FFFD
		c.JSON = fmt.Appendf(nil, `{"id":%s}`, id)
		return visit(c)
	})
}

// countChanges counts what Changes visits.
func (p *Publication) countChanges(ctx context.Context, stream string) (checkpoint.Counts, error) {
	counts, err := p.snapshot.Count(ctx, stream, p.Since(stream))
	if err != nil || p.Since(stream) > 0 {
		return counts, err
	}
	err = p.eachErased(ctx, stream, func(checkpoint.Change) error {
		counts.Deleted++
		return nil
	})
	return counts, err
}
