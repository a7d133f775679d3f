package folder

import (
	"context"
	"io"

	"odysync/sink"
	"odysync/sink/table"
)

// Encoder writes one table in some format.
type Encoder interface {
	// Row takes a row's key, and a JSON value or nil for each column.
	Row(key []string, cells [][]byte) error
	Close() error
}

// Tabular is the Format that has a file for each table, written by an Encoder.
func Tabular(extension string, packed bool, begin func(io.Writer, *table.Table) (Encoder, error)) Format {
	list := func(p *sink.Publication) (files []File, err error) {
		tables, err := p.Tables()
		for _, t := range tables {
			entry := p.Manifest.Describe(t)
			write := func(ctx context.Context, w io.Writer) error {
				encoder, err := begin(w, t)
				if err != nil {
					return err
				}
				cutter, rows := t.Cutter(), 0
				err = p.Rows(ctx, t, func(row table.Row) error {
					rows++
					return encoder.Row(row.Key, cutter.Cut(row))
				})
				if err != nil {
					return err
				}
				entry.Records = rows
				return encoder.Close()
			}
			files = append(files, File{Name: t.Name + extension, Packed: packed, Write: write, Done: Describes(entry)})
		}
		return files, err
	}
	return Format{Extension: extension, Files: list}
}
