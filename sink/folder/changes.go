package folder

import (
	"context"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/checkpoint"
	"odysync/sink"
)

// changeFeed is JSONL whatever the snapshot's format is.
func changeFeed(p *sink.Publication, stream string) File {
	write := func(ctx context.Context, w io.Writer) error {
		var line []byte
		return p.Changes(ctx, stream, func(c checkpoint.Change) error {
			id, _ := jsontext.AppendQuote(nil, c.ID) // the error only reports that a stray byte became U+FFFD
			line = fmt.Appendf(line[:0], `{"op":"%s","id":%s,"record":%s}`+"\n", c.Op, id, c.JSON)
			_, err := w.Write(line)
			return err
		})
	}
	entry := p.Manifest.Streams[stream]
	done := func(file Stored) { entry.Changes, entry.ChangesSHA256 = file.Name, file.SHA256 }
	return File{Name: stream + ".changes.jsonl", Write: write, Done: done}
}
