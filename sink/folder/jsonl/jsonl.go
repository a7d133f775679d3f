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

// Format is a folder.Format.
func Format(p *sink.Publication) (files []folder.File, err error) {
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
		files = append(files, folder.File{Name: stream + ".jsonl", Entry: p.Manifest.Streams[stream], Write: write})
	}
	return files, nil
}
