package cli

import (
	"context"
	"fmt"

	"odysync/sink"
	"odysync/sink/destination"
)

// publisher is the destinations and rules that the settings name.
type publisher struct {
	sinks   []sink.Sink
	options sink.Options
}

// publisher checks the settings and does no I/O.
func (a *app) publisher() (*publisher, error) {
	sinks, err := a.sinks()
	if err != nil {
		return nil, err
	}
	p := &publisher{sinks: sinks, options: sink.Options{TakeOver: a.TakeOver, Drop: a.Drop, Hash: a.Hash, AllowUnredacted: a.AllowUnredacted, Log: a.log}}
	if len(a.Hash) > 0 {
		key, err := a.HashKey.Value()
		if err != nil {
			return nil, fmt.Errorf("--hash needs a key: %w", err)
		}
		p.options.HashKey = []byte(key)
	}
	return p, p.options.CheckRules()
}

func (a *app) sinks() (sinks []sink.Sink, err error) {
	destinations, err := destination.ParseAll(a.To)
	for _, d := range destinations {
		sinks = append(sinks, d.Open(destination.Options{Schema: a.Schema, Compress: a.Compress, Changes: a.Changes, Keep: a.Keep}))
	}
	return sinks, err
}

func (p *publisher) publish(ctx context.Context, e *export) error {
	p.options.Run = e.id
	results, err := sink.Publish(ctx, e.state, p.sinks, p.options)
	for _, result := range results {
		e.published = append(e.published, publishSummary(result))
	}
	return err
}

// notesShown keeps the summary short when hundreds of fields appear at once.
const notesShown = 40

type publishSummary sink.Result

func (p publishSummary) lines() []string {
	if p.Manifest == nil {
		return []string{"Not published to " + p.Destination}
	}
	lines := []string{"Published to " + p.Destination}
	for i, note := range p.Notes {
		if i == notesShown {
			return append(lines, fmt.Sprintf("  and %d more; the manifest lists every column", len(p.Notes)-i))
		}
		lines = append(lines, "  "+note)
	}
	return lines
}
