package folder

import (
	"context"
	"io"
	"path"

	"odysync/sink"
	"odysync/sink/table"
)

// Encoder writes one table in some format.
type Encoder interface {
	// Row takes a row's key, and a JSON value or nil for each column.
	Row(key []string, cells [][]byte) error
	// Close ends the file, and returns anything that its reader should be told.
	Close() (warning string, err error)
}

// Tabular completes a Format that has a file for each table, written by an Encoder.
func Tabular(format Format, packed bool, begin func(io.Writer, *table.Table) (Encoder, error)) Format {
	format.Files = func(p *sink.Publication) (files []File, err error) {
		tables, err := p.Tables()
		for _, t := range tables {
			entry := p.Manifest.Describe(t)
			var warning string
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
				warning, err = encoder.Close()
				return err
			}
			done := func(file Stored) {
				Describes(entry)(file)
				if warning != "" {
					p.Notes = append(p.Notes, path.Base(file.Name)+": "+warning)
				}
			}
			files = append(files, File{Name: t.Name + format.Extension, Packed: packed, Write: write, Done: done})
		}
		return files, err
	}
	return format
}
