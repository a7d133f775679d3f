package sink

import (
	"context"

	"odysync/checkpoint"
	"odysync/record"
)

// BeforeEachRecord has hook called whenever this publication is about to hand
// out a record, so that a test can stop a write at a known point.
func (p *Publication) BeforeEachRecord(hook func() error) {
	own := *p.source
	own.records = hooked{own.records, hook}
	p.source = &own
}

type hooked struct {
	records
	hook func() error
}

func (h hooked) Records(ctx context.Context, stream string, visit func(record.Record) error) error {
	return h.records.Records(ctx, stream, after(h.hook, visit))
}

func (h hooked) Changes(ctx context.Context, stream string, since checkpoint.Version, visit func(checkpoint.Change) error) error {
	return h.records.Changes(ctx, stream, since, after(h.hook, visit))
}

func after[T any](hook func() error, visit func(T) error) func(T) error {
	return func(value T) error {
		if err := hook(); err != nil {
			return err
		}
		return visit(value)
	}
}
