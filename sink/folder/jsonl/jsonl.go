// Package jsonl is the format that alters nothing: a file for each stream, and
// a line for each record, as Ody sent it.
package jsonl

import (
	"odysync/sink"
	"odysync/sink/folder"
)

// Format writes a file for each stream.
var Format = folder.Format{Extension: ".jsonl", Files: list}

func list(p *sink.Publication) (files []folder.File, err error) {
	for _, stream := range p.Streams {
		files = append(files, folder.JSONLines(p, stream))
	}
	return files, nil
}
