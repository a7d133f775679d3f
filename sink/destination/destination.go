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
	"odysync/sink/folder/disk"
	"odysync/sink/folder/s3"
)

const defaultSchema = "odysync"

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
	if holdsSeveral(spec) {
		return Destination{}, sink.Refuse("one --to holds several destinations: repeat the flag, or make it a list in the file")
	}
	name, where, _ := strings.Cut(spec, ":")
	if k, known := kindNamed(name); known {
		return k.parse(strings.ToLower(name), where)
	}
	if strings.EqualFold(name, "s3") {
		return Destination{}, sink.Refuse("an S3 destination starts with its format, as in jsonl:s3://bucket/prefix")
	}
	typed := harmlessStart.FindString(spec)
	return Destination{}, sink.Refuse("unknown destination %q: %s", typed, remedyForKind(typed))
}

// holdsSeveral allows a comma in a path, but not when a destination follows it.
func holdsSeveral(spec string) bool {
	for _, afterComma := range strings.Split(spec, ",")[1:] {
		name, _, hasColon := strings.Cut(strings.TrimSpace(afterComma), ":")
		if _, known := kindNamed(name); known && hasColon {
			return true
		}
	}
	return false
}

// harmlessStart is as much of a value as cannot be a password.
var harmlessStart = regexp.MustCompile(`^[\w./~-]*`)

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

func parseFolder(format folder.Format, kind, where string) (Destination, error) {
	at, err := ParseLocation(kind, where)
	if err != nil {
		return Destination{}, err
	}
	open := func(o Options) sink.Sink {
		return &folder.Sink{
			Kind: kind, Where: where, Dir: at.Dir, Store: at.Store(), Format: format,
			Compress: folder.Compression(o.Compress), Changes: o.Changes, Keep: o.Keep,
		}
	}
	return Destination{name: kind + ":" + where, place: at.place, local: at.Dir != "", open: open}, nil
}

// Location is a folder on this machine, or a prefix in a bucket.
type Location struct {
	Dir   string // empty for a bucket
	Store func() folder.Store
	place string
}

// ParseLocation reads a path or an s3:// URL. Kind is what it is for, to name in an error.
func ParseLocation(kind, where string) (Location, error) {
	if strings.HasPrefix(where, "s3://") {
		at, err := s3.Parse(where)
		return Location{Store: at.Store, place: at.String()}, err
	}
	path, err := localPath(kind, where)
	return Location{Dir: path, Store: func() folder.Store { return disk.Store(path) }, place: path}, err
}

func parseSQLite(kind, where string) (Destination, error) {
	path, err := localPath(kind, where)
	if err != nil {
		return Destination{}, err
	}
	name := kind + ":" + where
	return Destination{name: name, place: path, local: true, open: func(Options) sink.Sink {
		return &database.Sink{Name: name, File: path, Engine: sqlite.File(path)}
	}}, nil
}

func parsePostgres(scheme, rest string) (Destination, error) {
	server, err := postgres.Parse(scheme + ":" + rest)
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
		return "", sink.Refuse("%s: is followed by a path, not by that URL: use %s", kind, Choices())
	}
	if path == "" {
		return "", sink.Refuse("the destination %s needs a path after a colon, as in %[1]s:ody-data", kind)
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
