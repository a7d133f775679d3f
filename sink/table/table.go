// Package table owns the column layout that every tabular destination shares.
//
// Its rule: a layout only grows. A column keeps its name and its place for
// good, and its type changes only to one that holds every value seen so far.
package table

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"odysync/record/rawjson"
)

const (
	// maxColumns leaves room under PostgreSQL's 1,600 and SQLite's 2,000.
	maxColumns = 1000
	// maxName is PostgreSQL's limit, in bytes.
	maxName = 63
)

// The columns that are ours, and no field's.
const (
	IDColumn           = "id"
	ConversationColumn = "conversation_id"
	RestColumn         = "_more"
	listedColumn       = "_listed"
	RawColumn          = "_raw"
	DeletedColumn      = "_deleted_at"
	SyncedColumn       = "_synced_at"
)

// Table is the layout of a stream, or of one array in the threads.
// Its JSON form is stored in states and in databases.
type Table struct {
	Name   string `json:"name"`
	Stream string `json:"stream"`
	// Array is the path of the items in a thread's reply; empty if the reply is itself the array.
	Array string `json:"array,omitempty"`
	// OtherArrays are further paths at which the messages have been.
	OtherArrays []string `json:"other_arrays,omitempty"`
	// ItemRules names the rules by which the items were found and keyed; empty for release 0.1.0.
	ItemRules string `json:"item_rules,omitempty"`
	// HasMessages is set in a table of items once it has held a thread's messages.
	HasMessages bool     `json:"has_messages,omitzero"`
	Columns     []Column `json:"columns"` // they follow the key columns

	fields        map[string]int
	names         map[string]bool
	pathsOutdated bool // they were found under other rules
}

// Column is where one top-level field goes.
type Column struct {
	Name  string `json:"name"`
	Field string `json:"field"`
	Type  Type   `json:"type"`
	// Long is set once an integer has more digits than a Number could keep.
	Long bool `json:"long,omitzero"`
	// Rest marks the column that gathers whatever has no column of its own.
	Rest bool `json:"rest,omitzero"`
	// Listed marks the column that says whether Ody still returns an item.
	Listed bool `json:"listed,omitzero"`
	// Retired marks a column that kept an old type for the sake of a user's
	// view. It takes those of its field's values that still fit.
	Retired bool `json:"retired,omitzero"`
}

// HoldsField reports whether c is the one column of its field.
func (c *Column) HoldsField() bool { return !c.Rest && !c.Listed && !c.Retired }

// Row is a record, or an item of a thread. It is valid only during the call that gives it.
type Row struct {
	Key       []string // a value for each of the table's Keys
	JSON      []byte
	DeletedAt time.Time
	Listed    bool // it is an item that Ody's last reply held
}

// OfItems reports whether the rows are the items of threads.
func (t *Table) OfItems() bool { return t.Name != t.Stream }

// Keys names the text columns that come first and identify a row.
func (t *Table) Keys() []string {
	if t.OfItems() {
		return []string{IDColumn, ConversationColumn}
	}
	return []string{IDColumn}
}

// Clone returns a copy that can be changed.
func (t *Table) Clone() *Table {
	clone := *t
	clone.OtherArrays, clone.Columns = slices.Clone(t.OtherArrays), slices.Clone(t.Columns)
	clone.fields, clone.names = nil, nil
	return &clone
}

// observe makes room for a record's fields.
func (t *Table) observe(record []byte) {
	t.index()
	if rawjson.Kind(record) != '{' {
		t.addRest()
	}
	at := -1
	for key, value := range rawjson.Members(record) {
		field := rawjson.Text(key)
		if isID(field, value) {
			continue
		}
		at = t.find(field, at+1)
		if at < 0 {
			at = t.add(string(field), string(field))
		}
		if c := &t.Columns[at]; c.Type != Text && !c.Rest {
			c.observe(value)
		}
	}
}

func (c *Column) observe(value []byte) {
	seen := TypeOf(value)
	if seen == Integer && len(value) > 15 {
		c.Long = true
	}
	if c.Type == Empty && (seen == Integer || seen == Number) && isLabel(c.Field) {
		seen = Text
	}
	c.widen(seen)
}

func (c *Column) widen(to Type) {
	c.Type = c.Type.Widen(to)
	if c.Type == Number && c.Long {
		c.Type = Text
	}
}

// isID reports whether a field is already in the id column.
func isID(field, value []byte) bool {
	if string(field) != IDColumn {
		return false
	}
	kind := rawjson.Kind(value)
	return kind == '"' || kind == '0' || kind == 'n'
}

// Adopt makes room for the columns of another layout of the same table.
func (t *Table) Adopt(other *Table) {
	t.index()
	t.Array, t.OtherArrays, t.ItemRules, t.HasMessages = other.Array, other.OtherArrays, other.ItemRules, other.HasMessages
	for _, theirs := range other.Columns {
		if theirs.Rest {
			t.addRest()
			continue
		}
		if theirs.Listed {
			t.addListed()
			continue
		}
		at := t.find([]byte(theirs.Field), 0)
		if at < 0 {
			at = t.add(theirs.Field, theirs.Name)
		}
		if ours := &t.Columns[at]; !ours.Rest {
			ours.Long = ours.Long || theirs.Long
			ours.widen(theirs.Type)
		}
	}
}

// Reserve keeps new columns from taking these names.
func (t *Table) Reserve(names []string) {
	t.index()
	for _, name := range names {
		t.names[strings.ToLower(name)] = true
	}
}

// Retire adds a column that goes on holding the field of old in its old type, and returns its name.
func (t *Table) Retire(old Column) string {
	t.index()
	old.Name, old.Retired = uniqueName(old.Name+"_as_"+string(old.Type.Written()), t.names), true
	t.Columns = append(t.Columns, old)
	return old.Name
}

func (t *Table) index() {
	if t.fields != nil {
		return
	}
	t.fields, t.names = map[string]int{}, map[string]bool{}
	postgresOwn := []string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}
	for _, name := range slices.Concat(t.Keys(), []string{RestColumn, RawColumn, DeletedColumn, SyncedColumn}, postgresOwn) {
		t.names[name] = true
	}
	for i, c := range t.Columns {
		t.names[strings.ToLower(c.Name)] = true
		if c.HoldsField() {
			t.fields[c.Field] = i
		}
	}
}

// find is the column of a field, or -1. Records mostly list their fields in
// one order, so a guess saves the hashing.
func (t *Table) find(field []byte, guess int) int {
	if guess < len(t.Columns) {
		if c := &t.Columns[guess]; c.Field == string(field) && c.HoldsField() {
			return guess
		}
	}
	if at, ok := t.fields[string(field)]; ok {
		return at
	}
	return -1
}

func (t *Table) add(field, name string) int {
	if len(t.Columns) >= maxColumns {
		return t.addRest()
	}
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, name))
	if t.OfItems() && strings.EqualFold(name, listedColumn) {
		name += "_2" // the name is kept for addListed, which may come later
	}
	t.fields[field] = len(t.Columns)
	t.Columns = append(t.Columns, Column{Name: uniqueName(name, t.names), Field: field})
	return len(t.Columns) - 1
}

func (t *Table) addRest() int {
	for at := len(t.Columns) - 1; at >= 0; at-- {
		if t.Columns[at].Rest {
			return at
		}
	}
	t.Columns = append(t.Columns, Column{Name: RestColumn, Type: JSON, Rest: true})
	return len(t.Columns) - 1
}

// ListedColumn names the column that holds Row.Listed, if the table has it.
func (t *Table) ListedColumn() string {
	if at := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Listed }); at >= 0 {
		return t.Columns[at].Name
	}
	return ""
}

func (t *Table) addListed() {
	if t.ListedColumn() == "" {
		t.index()
		t.Columns = append(t.Columns, Column{Name: uniqueName(listedColumn, t.names), Type: Boolean, Listed: true})
	}
}

// uniqueName claims the name nearest to wish that fits every destination.
// Some of them ignore case, so taken holds names in lower case.
func uniqueName(wish string, taken map[string]bool) string {
	if wish == "" {
		wish = "_"
	}
	for n, suffix := 2, ""; ; n, suffix = n+1, "_"+strconv.Itoa(n) {
		name := strings.ToValidUTF8(wish[:min(len(wish), maxName-len(suffix))], "") + suffix
		if folded := strings.ToLower(name); !taken[folded] {
			taken[folded] = true
			return name
		}
	}
}
