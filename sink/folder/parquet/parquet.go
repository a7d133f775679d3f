// Package parquet is the format for query engines and warehouses.
//
// Its rule: a row group is held in memory until it is written, so it is bounded
// in bytes, however wide or long the rows are.
package parquet

import (
	"io"
	"reflect"

	"github.com/parquet-go/parquet-go"

	"odysync/record/rawjson"
	"odysync/sink/folder"
	"odysync/sink/table"
)

const (
	rowGroupBytes = 16 << 20 // before compression
	batchBytes    = 256 << 10
	pagesBytes    = 4 << 20 // the open pages of all columns together
	valueBytes    = 24      // a parquet.Value
)

// Format writes a file for each table.
var Format = folder.Tabular(folder.Format{Extension: ".parquet", PrefixPerTable: true}, true, begin)

// encoder gathers a batch of rows by column, which is how the writer wants them.
type encoder struct {
	writer   *parquet.GenericWriter[any]
	columns  []table.Column
	batch    [][]parquet.Value
	text     []byte // what the batch's values point into
	rows     int
	rowGroup int // bytes so far
}

func begin(w io.Writer, t *table.Table) (folder.Encoder, error) {
	var root orderedGroup
	for _, key := range t.Keys() {
		root.fields = append(root.fields, field{parquet.String(), key})
	}
	for _, c := range t.Columns {
		root.fields = append(root.fields, field{parquet.Optional(leaf(c.Type)), c.Name})
	}
	writer := parquet.NewGenericWriter[any](w, parquet.NewSchema(t.Name, root),
		// Snappy and plain encoding are what every reader takes.
		parquet.Compression(&parquet.Snappy), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1),
		parquet.DataPageStatistics(false), parquet.WriteBufferSize(0),
		parquet.PageBufferSize(min(pagesBytes/len(root.fields), parquet.DefaultPageBufferSize)))
	return &encoder{writer: writer, columns: t.Columns, batch: make([][]parquet.Value, len(root.fields))}, nil
}

func leaf(t table.Type) parquet.Node {
	switch t {
	case table.Integer:
		return parquet.Int(64)
	case table.Number:
		return parquet.Leaf(parquet.DoubleType)
	case table.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case table.Timestamp:
		return parquet.Timestamp(parquet.Microsecond)
	}
	return parquet.String() // for JSON too: not every reader knows that annotation
}

func (e *encoder) Row(key []string, cells [][]byte) error {
	for i, text := range key {
		e.batch[i] = append(e.batch[i], e.keep([]byte(text)).Level(0, 0, i))
	}
	for i, cell := range cells {
		at, value, defined := len(key)+i, parquet.NullValue(), 0
		if cell != nil {
			value, defined = e.value(e.columns[i].Type, cell), 1
		}
		e.batch[at] = append(e.batch[at], value.Level(0, defined, at))
	}
	e.rows++
	if len(e.text)+e.rows*len(e.batch)*valueBytes < batchBytes {
		return nil
	}
	return e.flush()
}

func (e *encoder) value(t table.Type, cell []byte) parquet.Value {
	switch t {
	case table.Integer:
		return parquet.Int64Value(table.Int(cell))
	case table.Number:
		return parquet.DoubleValue(table.Float(cell))
	case table.Boolean:
		return parquet.BooleanValue(table.Bool(cell))
	case table.Timestamp:
		return parquet.Int64Value(table.Time(cell).UnixMicro())
	}
	return e.keep(rawjson.Text(cell))
}

func (e *encoder) keep(text []byte) parquet.Value {
	e.text = append(e.text, text...)
	return parquet.ByteArrayValue(e.text[len(e.text)-len(text):])
}

func (e *encoder) flush() error {
	for i, column := range e.writer.ColumnWriters() {
		if _, err := column.WriteRowValues(e.batch[i]); err != nil {
			return err
		}
		e.batch[i] = e.batch[i][:0]
	}
	e.rowGroup += len(e.text) + e.rows*len(e.batch)*8
	e.text, e.rows = e.text[:0], 0
	if e.rowGroup < rowGroupBytes {
		return nil
	}
	e.rowGroup = 0
	return e.writer.Flush()
}

func (e *encoder) Close() (warning string, err error) {
	if err := e.flush(); err != nil {
		return "", err
	}
	return "", e.writer.Close()
}

// orderedGroup keeps its fields in our order; a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type field struct {
	parquet.Node
	name string
}

func (f field) Name() string { return f.name }

// Value serves only rows made from Go values, which these are not.
func (field) Value(reflect.Value) reflect.Value { return reflect.Value{} }
