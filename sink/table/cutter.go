package table

import (
	"strconv"

	"odysync/record/rawjson"
)

// Cutter cuts one row after another into cells, in one goroutine.
type Cutter struct {
	table    *Table
	cells    [][]byte
	restAt   int
	listedAt int
	rest     []byte
	listed   []byte
	retired  []int
}

// Cutter returns a cutter for the table as it now stands.
func (t *Table) Cutter() *Cutter {
	c := &Cutter{table: t.Clone(), cells: make([][]byte, len(t.Columns)), restAt: -1, listedAt: -1}
	c.table.index()
	for i, column := range t.Columns {
		if column.Rest {
			c.restAt = i
		}
		if column.Listed {
			c.listedAt = i
		}
		if column.Retired {
			c.retired = append(c.retired, i)
		}
	}
	return c
}

// Cut returns each column's JSON value, or nil where the field is null or
// absent. The cells are valid until the next call.
func (c *Cutter) Cut(row Row) [][]byte {
	record := row.JSON
	clear(c.cells)
	c.rest = c.rest[:0]
	at := -1
	for key, value := range rawjson.Members(record) {
		field := rawjson.Text(key)
		if rawjson.Kind(value) == 'n' || isID(field, value) {
			continue
		}
		at = c.table.find(field, at+1)
		if at >= 0 {
			c.cells[at] = value
		} else if c.restAt >= 0 {
			c.rest = append(append(append(append(c.rest, ','), key...), ':'), value...)
		}
	}
	switch {
	case len(c.rest) > 0:
		c.rest[0] = '{'
		c.rest = append(c.rest, '}')
		c.cells[c.restAt] = c.rest
	case c.restAt >= 0 && rawjson.Kind(record) != '{':
		c.rest = append(append(append(c.rest, '['), record...), ']')
		c.cells[c.restAt] = c.rest
	}
	if c.listedAt >= 0 {
		c.listed = strconv.AppendBool(c.listed[:0], row.Listed)
		c.cells[c.listedAt] = c.listed
	}
	for _, i := range c.retired {
		column := &c.table.Columns[i]
		value := c.cells[c.table.fields[column.Field]]
		if written := column.Type.Written(); written.Widen(TypeOf(value)) == written {
			c.cells[i] = value
		}
	}
	return c.cells
}
