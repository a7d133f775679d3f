package table

import (
	"slices"
	"strings"

	"odysync/record"
)

// MessagesTable holds the threads' messages, wherever in a reply they are.
const MessagesTable = "thread_messages"

// maxItemTables guards against a thread whose keys are data, such as dates.
// Further arrays are still in the threads table.
const maxItemTables = 32

// Layout is the tables of one stream: its own first, then any tables of items.
type Layout []*Table

// NewLayout is the layout of a stream with no records.
func NewLayout(stream string) Layout { return Layout{{Name: stream, Stream: stream}} }

// Named returns nil if there is no such table.
func (l Layout) Named(name string) *Table {
	if at := slices.IndexFunc(l, func(t *Table) bool { return strings.EqualFold(t.Name, name) }); at >= 0 {
		return l[at]
	}
	return nil
}

// itemRules names the rules by which a reader finds and identifies items.
// The number stands for those of package record: raise it when they give an item another id.
func itemRules(reader *record.Reader) string { return strings.TrimSpace("1 " + reader.Settings()) }

// Follow prepares a layout for a reader. If it was made under other rules, by an
// earlier release or with another --field, every record must be observed again.
func (l Layout) Follow(reader *record.Reader) (observeAll bool) {
	rules := itemRules(reader)
	if l[0].Stream != record.Threads || l[0].ItemRules == rules {
		return false
	}
	for _, t := range l {
		t.ItemRules = rules
	}
	if messages := l.Named(MessagesTable); messages != nil {
		messages.pathsOutdated = true
	}
	return true
}

// Observe makes room for a record.
func (l *Layout) Observe(reader *record.Reader, json []byte) {
	own := (*l)[0]
	own.observe(json)
	if own.Stream != record.Threads {
		return
	}
	for _, list := range reader.Items(json) {
		for _, t := range l.tablesFor(list) {
			t.HasMessages = t.HasMessages || list.Messages
			for _, item := range list.Items {
				t.observe(item.JSON)
			}
		}
	}
	// Ody may have moved the messages since it last returned the earlier ones.
	if _, earlier := record.ThreadParts(json); earlier != nil {
		if reply, messages := reader.Reply(earlier), l.Named(MessagesTable); reply.Found && messages != nil {
			messages.addPath(reply.Path)
		}
	}
}

// Finish follows the last Observe, and gives each table of items its column _listed.
func (l Layout) Finish() {
	for _, t := range l[1:] {
		t.addListed()
	}
}

// tablesFor finds or adds the tables that hold a list: one if it is the messages,
// and one named for its key if it is at the top of the reply.
func (l *Layout) tablesFor(list record.ItemList) (tables []*Table) {
	if len(list.Items) == 0 {
		return nil
	}
	path := strings.Join(list.Path, ".")
	if list.Messages {
		if l.Named(MessagesTable) == nil {
			l.add(MessagesTable, path)
		}
		l.Named(MessagesTable).addPath(path)
	}
	if hasOwnTable(list) && len(*l) <= maxItemTables && !slices.ContainsFunc(*l, func(t *Table) bool { return t.holdsArray(list) }) {
		taken := map[string]bool{MessagesTable: true}
		for _, t := range *l {
			taken[strings.ToLower(t.Name)] = true
		}
		l.add(uniqueName(itemTableName(path), taken), path)
	}
	for _, t := range *l {
		if t.Holds(list) {
			tables = append(tables, t)
		}
	}
	return tables
}

func (l *Layout) add(name, path string) {
	*l = append(*l, &Table{Name: name, Stream: record.Threads, Array: path, ItemRules: (*l)[0].ItemRules})
}

func hasOwnTable(list record.ItemList) bool {
	if len(list.Path) > 1 {
		return false
	}
	return !list.Messages || !strings.EqualFold(itemTableName(strings.Join(list.Path, ".")), MessagesTable)
}

// itemTableName has only letters, digits and underscores, since it is a file's name too.
func itemTableName(key string) string {
	words := strings.FieldsFunc(key, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	if len(words) == 0 {
		return "thread_items"
	}
	return "thread_" + strings.Join(words, "_")
}

// Holds reports whether a list of a thread's items belongs in this table.
func (t *Table) Holds(list record.ItemList) bool {
	return t.OfMessages() && list.Messages || t.holdsArray(list)
}

func (t *Table) holdsArray(list record.ItemList) bool {
	return t.OfItems() && !t.OfMessages() && len(list.Path) <= 1 && strings.Join(list.Path, ".") == t.Array
}

// OfMessages reports whether this is the table of the threads' messages.
func (t *Table) OfMessages() bool { return strings.EqualFold(t.Name, MessagesTable) }

// Paths lists every place in a reply where the table's items have been.
func (t *Table) Paths() []string { return append([]string{t.Array}, t.OtherArrays...) }

func (t *Table) addPath(path string) {
	if t.pathsOutdated {
		t.Array, t.OtherArrays, t.pathsOutdated = path, nil, false
	}
	if !slices.Contains(t.Paths(), path) {
		t.OtherArrays = append(t.OtherArrays, path)
	}
}
