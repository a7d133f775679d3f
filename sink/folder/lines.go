package folder

import (
	"context"
	"io"

	"odysync/record"
	"odysync/sink"
)

var newline = []byte("\n")

// JSONLines is a file with a line for each of a stream's records.
func JSONLines(p *sink.Publication, stream string) File {
	write := func(ctx context.Context, w io.Writer) error {
		return p.Records(ctx, stream, func(r record.Record) error {
			if _, err := w.Write(r.JSON); err != nil {
				return err
			}
			_, err := w.Write(newline)
			return err
		})
	}
	return File{Name: stream + ".jsonl", Write: write, Done: Describes(p.Manifest.Streams[stream])}
}
