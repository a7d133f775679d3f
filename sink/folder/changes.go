package folder

import (
	"context"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/checkpoint"
	"odysync/sink"
)

// changeFeed is JSONL whatever the snapshot's format is.
func changeFeed(p *sink.Publication, stream string) File {
	return File{Name: stream + ".changes.jsonl", Entry: p.Manifest.Streams[stream], Write: func(ctx context.Context, w io.Writer) error {
		var line []byte
		return p.Changes(ctx, stream, func(c checkpoint.Change) error {
			line = append(append(append(line[:0], `{"op":"`...), c.Op...), `","id":`...)
			line, _ = jsontext.AppendQuote(line, c.ID) // the error only reports that a stray byte became U+FFFD
			line = append(append(append(line, `,"record":`...), c.JSON...), "}\n"...)
			_, err := w.Write(line)
			return err
		})
	}}
}
