package sink_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// shapes make records of the kinds that stress a destination in different ways.
var shapes = []struct {
	name, stream string
	fields       func(r *rand.Rand) string
}{
	{"plain", "contacts", func(r *rand.Rand) string {
		return fmt.Sprintf(`"firstName":"N%x","phone":"+1%d","score":%d,"tags":["a","b"],"createdAt":"2027-01-02T03:04:05Z","notes":%q`,
			r.Uint32(), r.Uint32(), r.IntN(100), prose(r, 28))
	}},
	{"wide", "contacts", func(r *rand.Rand) string {
		return repeat(300, func(i int) string { return fmt.Sprintf(`"field%d":"%x"`, i, r.Uint32()) })
	}},
	{"long", "contacts", func(r *rand.Rand) string { return fmt.Sprintf(`"notes":%q`, prose(r, 2200)) }},
	{"threads", "threads", func(r *rand.Rand) string {
		return `"thread":{"messages":[` + repeat(500, func(int) string { return fmt.Sprintf(`{"id":"%x","body":%q}`, r.Uint64(), prose(r, 12)) }) + `]}`
	}},
}

func repeat(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func prose(r *rand.Rand, words int) string {
	return repeat(words, func(int) string { return fmt.Sprintf("%x", r.Uint32()) })
}

// BenchmarkPublish writes 30 MB of each shape to an empty destination.
func BenchmarkPublish(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			w, random := newWorld(b, target{}), rand.New(rand.NewPCG(1, 1))
			var records []string
			size := 0
			for size < 30<<20 {
				records = append(records, fmt.Sprintf(`{"id":"%016x%016x",%s}`, random.Uint64(), random.Uint64(), shape.fields(random)))
				size += len(records[len(records)-1])
			}
			for page := range slices.Chunk(records, 2000) {
				w.put(shape.stream, page...)
			}
			for _, kind := range append([]string{"jsonl"}, tabular...) {
				b.Run(kind, func(b *testing.B) {
					b.SetBytes(int64(size))
					for b.Loop() {
						to := newTarget(b, kind)
						w.To, w.Open = []string{to.spec}, to.options
						must(w.try())
					}
				})
			}
		})
	}
}
