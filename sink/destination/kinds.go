package destination

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"odysync/internal/suggest"
	"odysync/sink/folder"
	"odysync/sink/folder/csv"
	"odysync/sink/folder/html"
	"odysync/sink/folder/jsonl"
	"odysync/sink/folder/parquet"
	"odysync/sink/folder/vcard"
	"odysync/sink/folder/xlsx"
)

// kind is what may stand before the colon in a value of --to.
type kind struct {
	names []string // the usual one first
	usage string   // what follows the colon
	parse func(name, rest string) (Destination, error)
}

// kinds declares every kind of destination. Parsing, help and messages all read it.
func kinds() []kind {
	return []kind{
		folderKind("jsonl", jsonl.Format),
		folderKind("csv", csv.Format),
		folderKind("parquet", parquet.Format),
		folderKind("html", html.Format),
		folderKind("xlsx", xlsx.Format),
		folderKind("vcard", vcard.Format),
		{names: []string{"sqlite"}, usage: "FILE", parse: parseSQLite},
		{names: []string{"postgres", "postgresql"}, usage: "//USER@HOST/DATABASE", parse: parsePostgres},
	}
}

func folderKind(name string, format folder.Format) kind {
	parse := func(name, where string) (Destination, error) { return parseFolder(format, name, where) }
	return kind{names: []string{name}, usage: "DIR", parse: parse}
}

func kindNamed(name string) (k kind, known bool) {
	for _, k := range kinds() {
		if slices.Contains(k.names, strings.ToLower(name)) {
			return k, true
		}
	}
	return kind{}, false
}

func remedyForKind(typed string) string {
	for _, k := range kinds() {
		if suggest.Nearest(typed, k.names) != "" {
			return "did you mean " + k.names[0] + ":" + k.usage + "?"
		}
	}
	return "use " + Choices()
}

// Choices lists the forms of a destination, for help and messages.
func Choices() string {
	var forms []string
	for _, k := range kinds() {
		forms = append(forms, k.names[0]+":"+k.usage)
	}
	return english.WordSeries(forms, "or") + " (DIR may be s3://bucket/prefix)"
}
