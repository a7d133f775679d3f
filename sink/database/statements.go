package database

import (
	"fmt"
	"slices"
	"strings"

	"odysync/sink/table"
)

// Stamp names a constraint on every table of ours. Unlike an entry in a list,
// it goes when the table does, so a user's table of the same name lacks it.
const Stamp = "made_by_odysync"

const stampClause = "CONSTRAINT " + Stamp + " CHECK (1 = 1)"

// Dialect is how an engine spells names and types.
type Dialect interface {
	// Table quotes a table's name, with its schema.
	Table(name string) string
	// Type is the engine's name for a column type.
	Type(t table.Type) string
}

// Quote makes any name safe in SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Define is a column's definition. No name holds a tab, so nothing else in a table's SQL reads the same.
func Define(d Dialect, c table.Column) string {
	return " " + Quote(c.Name) + "\t" + d.Type(c.Type.Written())
}

// Columns lists all of a table's columns, in the order in which rows are loaded.
func Columns(t *table.Table) (all []table.Column) {
	for _, key := range t.Keys() {
		all = append(all, table.Column{Name: key, Type: table.Text})
	}
	return append(append(all, t.Columns...),
		table.Column{Name: table.RawColumn, Type: table.JSON}, table.Column{Name: table.DeletedColumn, Type: table.Timestamp})
}

// Definitions is what goes between the brackets of CREATE TABLE, but for the primary key.
func Definitions(d Dialect, t *table.Table) string {
	return list(Columns(t), func(c table.Column) string { return "\n" + Define(d, c) }) + ",\n " + stampClause
}

// PrimaryKey lists the key columns. The conversation comes first, so that a thread's items are found together.
func PrimaryKey(t *table.Table) string {
	keys := t.Keys()
	slices.Reverse(keys)
	return list(keys, Quote)
}

// Insert is the statement that loads rows from a VALUES or SELECT clause.
func Insert(d Dialect, t *table.Table, how LoadMode, from string) string {
	columns := Columns(t)
	statement := fmt.Sprintf("INSERT INTO %s AS stored (%s) %s", d.Table(t.Name), list(columns, func(c table.Column) string { return Quote(c.Name) }), from)
	if how == Create {
		return statement
	}
	statement += fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s", PrimaryKey(t),
		list(columns[len(t.Keys()):], func(c table.Column) string { return Quote(c.Name) + " = excluded." + Quote(c.Name) }))
	if how == Update { // a thread that changed brings all of its items, most of them unchanged
		statement += " WHERE stored._raw <> excluded._raw OR stored._deleted_at IS DISTINCT FROM excluded._deleted_at"
	}
	return statement
}

func list[T any](items []T, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return strings.Join(spelled, ",")
}
