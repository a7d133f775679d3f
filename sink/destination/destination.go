// Package destination turns the values of --to into sinks.
//
// Its rule: a value may hold a password, so none is ever repeated as typed.
package destination

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"odysync/sink"
	"odysync/sink/database"
	"odysync/sink/database/postgres"
	"odysync/sink/database/sqlite"
	"odysync/sink/folder"
	"odysync/sink/folder/csv"
	"odysync/sink/folder/disk"
	"odysync/sink/folder/jsonl"
	"odysync/sink/folder/parquet"
	"odysync/sink/folder/s3"
)

const choices = "jsonl:DIR, csv:DIR, parquet:DIR (DIR may be s3://bucket/prefix), sqlite:FILE or postgres://USER@HOST/DATABASE"

const defaultSchema = "odysync"

var formats = map[string]folder.Format{"jsonl": jsonl.Format, "csv": csv.Format, "parquet": parquet.Format}

// Options are the settings that all destinations share.
type Options struct {
	Schema   string // for PostgreSQL
	Compress string // "gzip", "zstd", or anything else for none
	Changes  bool
	Keep     int
}

// Destination is one value of --to.
type Destination struct {
	name  string
	place string // the same for two destinations that would write over each other
	local bool   // place is a path
	open  func(Options) sink.Sink
}

// String never shows a password.
func (d Destination) String() string { return d.name }

// Open returns the sink. It does no I/O.
func (d Destination) Open(o Options) sink.Sink { return d.open(o) }

// Parse reads one value. Its errors match sink.ErrSettings.
func Parse(spec string) (Destination, error) {
	spec = strings.TrimSpace(spec)
	kind, where, _ := strings.Cut(spec, ":")
	kind = strings.ToLower(kind)
	switch {
	case formats[kind] != nil:
		return parseFolder(kind, where)
	case kind == "sqlite":
		return parseSQLite(where)
	case kind == "postgres", kind == "postgresql":
		return parsePostgres(spec)
	case kind == "s3":
		return Destination{}, sink.Refuse("an S3 destination starts with its format, as in jsonl:s3://bucket/prefix")
	}
	return Destination{}, sink.Refuse("unknown destination %q: use %s", regexp.MustCompile(`^[\w./~-]*`).FindString(spec), choices)
}

// ParseAll reads every value, and refuses two that name one place.
func ParseAll(specs []string) (all []Destination, err error) {
	places := map[string]Destination{}
	for _, spec := range specs {
		d, err := Parse(spec)
		if err != nil {
			return nil, err
		}
		place := d.place
		if d.local {
			place = resolve(place)
		}
		if other, taken := places[place]; taken {
			return nil, sink.Refuse("%s and %s are the same place, which can hold only one manifest: give each destination its own", other, d)
		}
		places[place], all = d, append(all, d)
	}
	return all, nil
}

func parseFolder(kind, where string) (d Destination, err error) {
	var store func() folder.Store
	if strings.HasPrefix(where, "s3://") {
		at, err := s3.Parse(where)
		if err != nil {
			return d, err
		}
		d.place, store = at.String(), at.Store
	} else {
		if d.place, err = localPath(kind, where); err != nil {
			return d, err
		}
		d.local, store = true, func() folder.Store { return disk.Store(d.place) }
	}
	d.name = kind + ":" + where
	d.open = func(o Options) sink.Sink {
		return &folder.Sink{Name: d.name, Store: store(), Format: formats[kind], Compress: folder.Compression(o.Compress), Changes: o.Changes, Keep: o.Keep}
	}
	return d, nil
}

func parseSQLite(where string) (Destination, error) {
	path, err := localPath("sqlite", where)
	if err != nil {
		return Destination{}, err
	}
	name := "sqlite:" + where
	return Destination{name: name, place: path, local: true, open: func(Options) sink.Sink {
		return &database.Sink{Name: name, Engine: sqlite.File(path)}
	}}, nil
}

func parsePostgres(spec string) (Destination, error) {
	server, err := postgres.Parse(spec)
	if err != nil {
		return Destination{}, err
	}
	return Destination{name: server.String(), place: server.Place(), open: func(o Options) sink.Sink {
		name, schema := server.String(), cmp.Or(o.Schema, defaultSchema)
		if schema != defaultSchema {
			name += " (schema " + schema + ")"
		}
		return &database.Sink{Name: name, Engine: server.Schema(schema)}
	}}, nil
}

func localPath(kind, path string) (string, error) {
	if strings.Contains(path, "://") || strings.HasPrefix(path, "//") || strings.HasPrefix(strings.ToLower(path), "s3:") {
		return "", sink.Refuse("%s: is followed by a path, not by that URL: use %s", kind, choices)
	}
	if path == "" {
		return "", sink.Refuse("the destination %s needs a path after a colon: use %s", kind, choices)
	}
	// A shell leaves the tilde alone after a colon.
	if rest, atHome := strings.CutPrefix(path+"/", "~/"); atHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", sink.Refuse("%s:%s: %w: write the path in full", kind, path, err)
		}
		return filepath.Join(home, rest), nil
	}
	return path, nil
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
