package sink

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"odysync/checkpoint"
	"odysync/internal/suggest"
	"odysync/record"
	"odysync/sink/redact"
	"odysync/sink/table"
)

// CheckRules refuses what is wrong with --drop and --hash whatever the state
// holds, so that a command can do so before it fetches.
func (o Options) CheckRules() error {
	if len(o.Hash) > 0 && len(o.HashKey) == 0 {
		return Refuse("--hash needs a secret key, or anyone could reverse the hashes by guessing: set ODYSYNC_HASH_KEY")
	}
	for _, path := range slices.Concat(o.Drop, o.Hash) {
		name, field := splitPath(path)
		switch {
		case field == "" || !slices.Contains(record.StreamNames(), name) && !strings.HasPrefix(name, "thread_"):
			return Refuse("the path %q must be a stream (%s) or a table such as thread_messages, then a dot and a field, as in contacts.email",
				path, strings.Join(record.StreamNames(), ", "))
		case field == table.IDColumn:
			return refuseKey(name)
		}
	}
	return nil
}

func refuseKey(name string) error {
	return Refuse("%s.id is the key of its rows, and cannot be dropped or hashed", name)
}

// splitPath passes over "[]", since a path reaches into arrays anyway.
func splitPath(path string) (name, field string) {
	name, field, _ = strings.Cut(strings.NewReplacer("[]", "", "[*]", "").Replace(strings.TrimSpace(path)), ".")
	return name, field
}

func (s *source) resolveRules(ctx context.Context, o Options) (redact.Rules, error) {
	if err := o.CheckRules(); err != nil {
		return redact.Rules{}, err
	}
	finder := s.copyFinder(ctx)
	drop, alsoDrop, err := s.resolvePaths(ctx, finder, o.Drop)
	if err != nil {
		return redact.Rules{}, err
	}
	hash, alsoHash, err := s.resolvePaths(ctx, finder, o.Hash)
	return redact.New(drop, hash, o.HashKey).Also(alsoDrop, alsoHash), err
}

// resolvePaths returns the paths in full, and the other places that hold their fields.
func (s *source) resolvePaths(ctx context.Context, finder copyFinder, typed []string) (full, copies []string, err error) {
	for _, path := range typed {
		resolved, err := s.resolvePath(path)
		if err != nil {
			return nil, nil, err
		}
		others, err := finder.of(resolved)
		if err != nil {
			return nil, nil, err
		}
		matching, err := s.matching(ctx, append(others, resolved))
		if err != nil {
			return nil, nil, err
		}
		found := len(matching) > 0
		// Every place of the messages gets the rule, since they share a table. A copy of the
		// conversation gets it only if it has the field, and does not excuse a rule that misses the original.
		if !isWithin(resolved, replyPath) {
			found = slices.Contains(matching, resolved)
			others = slices.DeleteFunc(matching, func(other string) bool { return other == resolved })
		}
		if !found {
			s.Unmatched[resolved] = path
		}
		full, copies = append(full, resolved), append(copies, others...)
	}
	return full, copies, nil
}

// resolvePath gives every way of writing a path into a thread one spelling,
// so that it reaches the threads record and the tables of items alike.
func (s *source) resolvePath(path string) (string, error) {
	name, field := splitPath(path)
	if name == record.Threads {
		if first, _, _ := strings.Cut(field, "."); first == "thread" || first == "earlier" {
			return replyPath + strings.TrimPrefix(field, first), nil
		}
		return joinPath(replyPath, field), nil
	}
	if !strings.HasPrefix(name, "thread_") {
		return joinPath(name, field), nil
	}
	layout, err := s.layouts[record.Threads]()
	if err != nil {
		return "", err
	}
	if t := layout.Named(name); t != nil {
		return joinPath(replyPath, t.Array, field), nil
	}
	return "", s.refuseUnmatched(path)
}

// matching returns those of the full paths that match a field of some record.
func (s *source) matching(ctx context.Context, paths []string) (matching []string, err error) {
	for _, path := range paths {
		found, err := s.matches(ctx, path)
		if err != nil {
			return nil, err
		}
		if found {
			matching = append(matching, path)
		}
	}
	return matching, nil
}

// matches looks at deleted records too: databases still hold them.
func (s *source) matches(ctx context.Context, resolved string) (bool, error) {
	stream, _ := splitPath(resolved)
	if s.Stream(stream).Damaged { // it is not published, so nothing can slip past the rule
		return true, nil
	}
	probe, found := redact.New([]string{resolved}, nil, nil).Stream(stream).Redactor(), errors.New("found")
	err := s.records.Changes(ctx, stream, 0, func(c checkpoint.Change) error {
		if probe.Apply(c.JSON); probe.Matches > 0 {
			return found
		}
		return nil
	})
	if errors.Is(err, found) {
		return true, nil
	}
	return false, err
}

// requireMatches refuses each path that neither the state nor a destination knows.
func (s *source) requireMatches(publications []*Publication) (err error) {
	for _, path := range slices.Sorted(maps.Keys(s.Unmatched)) {
		if !slices.ContainsFunc(publications, func(p *Publication) bool { return p != nil && slices.Contains(p.Matched, path) }) {
			err = errors.Join(err, s.refuseUnmatched(s.Unmatched[path]))
		}
	}
	return err
}

func (s *source) refuseUnmatched(path string) error {
	if meant := s.nearestPath(path); meant != "" {
		return Refuse("the path %q matches no field of any record: did you mean %s? "+
			"If the field is really gone, remove its rule and pass --allow-unredacted once", path, meant)
	}
	return Refuse("the path %q matches no field of any record, and a typo would leak the field that was meant: "+
		"check its spelling and capitals; if the field is really gone, remove its rule and pass --allow-unredacted once", path)
}

// nearestPath corrects a typo in the first field of a path. It returns "" if it cannot.
func (s *source) nearestPath(path string) string {
	name, field := splitPath(path)
	stream := name
	if strings.HasPrefix(name, "thread_") {
		stream = record.Threads
	}
	layout, err := s.layouts[stream]()
	if err != nil || layout.Named(name) == nil {
		return ""
	}
	var fields []string
	for _, column := range layout.Named(name).Columns {
		if record.IsFieldName(column.Field) {
			fields = append(fields, column.Field)
		}
	}
	first, rest, _ := strings.Cut(field, ".")
	if meant := suggest.Nearest(first, fields); meant != "" && meant != first {
		return joinPath(name, meant, rest)
	}
	return ""
}
