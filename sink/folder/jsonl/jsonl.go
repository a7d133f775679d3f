// Package jsonl is the format that alters nothing: a file for each stream, and
// a line for each record, as Ody sent it.
package jsonl

import (
	"context"
	"io"

	"odysync/record"
	"odysync/sink"
	"odysync/sink/folder"
)

var newline = []byte("\n")

// Format writes a file for each stream.
var Format = folder.Format{Extension: ".jsonl", Files: list}

func list(p *sink.Publication) (files []folder.File, err error) {
	for _, stream := range p.Streams {
		write := func(ctx context.Context, w io.Writer) error {
			return p.Records(ctx, stream, func(r record.Record) error {
				if _, err := w.Write(r.JSON); err != nil {
					return err
				}
				_, err := w.Write(newline)
				return err
			})
		}
		files = append(files, folder.File{Name: stream + ".jsonl", Write: write, Done: folder.Describes(p.Manifest.Streams[stream])})
	}
	return files, nil
}
