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

// QuoteAll quotes names, with commas between them.
func QuoteAll(names []string) string { return list(names, Quote) }

// Define is a column's definition. No name holds a tab, so nothing else in a table's SQL reads the same.
func Define(d Dialect, c table.Column) string {
	return " " + Quote(c.Name) + "\t" + d.Type(c.Type.Written())
}

func addColumn(d Dialect, t *table.Table, c table.Column) string {
	return "ALTER TABLE " + d.Table(t.Name) + " ADD COLUMN" + Define(d, c)
}

// The columns that only a database has.
var (
	rawColumn     = table.Column{Name: table.RawColumn, Type: table.JSON}
	deletedColumn = table.Column{Name: table.DeletedColumn, Type: table.Timestamp}
	syncedColumn  = table.Column{Name: table.SyncedColumn, Type: table.Timestamp}
)

// Columns lists all of a table's columns, in the order in which rows are loaded.
func Columns(t *table.Table) (all []table.Column) {
	for _, key := range t.Keys() {
		all = append(all, table.Column{Name: key, Type: table.Text})
	}
	return append(append(all, t.Columns...), rawColumn, deletedColumn, syncedColumn)
}

// Names lists the names of Columns.
func Names(t *table.Table) (names []string) {
	for _, c := range Columns(t) {
		names = append(names, c.Name)
	}
	return names
}

// Definitions is what goes between the brackets of CREATE TABLE, but for the primary key.
func Definitions(d Dialect, t *table.Table) string {
	return list(Columns(t), func(c table.Column) string { return "\n" + Define(d, c) }) + ",\n " + stampClause
}

// PrimaryKey lists the key columns. The conversation comes first, so that a thread's items are found together.
func PrimaryKey(t *table.Table) string {
	keys := t.Keys()
	slices.Reverse(keys)
	return QuoteAll(keys)
}

// Insert is the statement that loads rows from a VALUES or SELECT clause.
// It leaves a row that has not changed alone, with its _synced_at.
func Insert(d Dialect, t *table.Table, mode LoadMode, from string) string {
	names := Names(t)
	insert := fmt.Sprintf("INSERT INTO %s AS stored (%s) %s", d.Table(t.Name), QuoteAll(names), from)
	if mode == Create {
		return insert
	}
	updated := names[len(t.Keys()):]
	compared := updated[:len(updated)-1] // all but _synced_at
	if mode == Update {
		compared = []string{table.RawColumn, table.DeletedColumn}
		if listed := t.ListedColumn(); listed != "" {
			compared = append(compared, listed)
		}
	}
	of := func(row string) string {
		return list(compared, func(name string) string { return row + "." + Quote(name) })
	}
	return fmt.Sprintf("%s ON CONFLICT (%s) DO UPDATE SET %s WHERE (%s) IS DISTINCT FROM (%s)", insert, PrimaryKey(t),
		list(updated, func(name string) string { return Quote(name) + " = excluded." + Quote(name) }), of("stored"), of("excluded"))
}

func list[T any](items []T, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return strings.Join(spelled, ",")
}
