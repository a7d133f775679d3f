package media

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/record"
)

const (
	// maxTasks bounds the memory of one search. The next one finds the rest.
	maxTasks = 20_000
	// searchEvery lets commits gather between two searches.
	searchEvery = 50 * time.Millisecond
	// maxOtherFields keeps the summary short.
	maxOtherFields = 20
)

var errEnoughTasks = errors.New("enough for one search")

// follow downloads the files of the records that were stored after a version, until
// Listed is closed. It returns the version up to which it has seen all.
func (s *stage) follow(ctx context.Context, since checkpoint.Version) (checkpoint.Version, error) {
	queue := s.newQueue(ctx)
	seen := since
	for {
		last := isClosed(s.Listed)
		found, err := s.search(ctx, since)
		if err == nil {
			err = queue.add(found.tasks)
		}
		if err != nil {
			return seen, queue.abandon(err)
		}
		if found.more {
			continue
		}
		since = found.version
		if !found.skippedDamage {
			seen = since
		}
		if last {
			_, err := queue.finish()
			return seen, err
		}
		s.awaitRecords(ctx)
	}
}

func (s *stage) awaitRecords(ctx context.Context) {
	select {
	case <-s.Stored:
	case <-s.Listed:
	case <-ctx.Done():
	}
	select {
	case <-time.After(searchEvery):
	case <-s.Listed:
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// findings are the result of one search.
type findings struct {
	tasks         []task
	version       checkpoint.Version
	more          bool // it stopped at maxTasks
	skippedDamage bool
}

// search finds the new links in the records that changed after a version.
func (s *stage) search(ctx context.Context, since checkpoint.Version) (found findings, err error) {
	if ctx.Err() != nil {
		return found, context.Cause(ctx)
	}
	snapshot, err := s.State.Snapshot(ctx)
	if err != nil {
		return found, err
	}
	defer snapshot.Close()
	found.version = snapshot.Version
	for _, stream := range sourcesIn(snapshot) {
		if stream.Damaged {
			found.skippedDamage = true
			continue
		}
		err := snapshot.Changes(ctx, stream.Name, since, func(c checkpoint.Change) error {
			if len(found.tasks) >= maxTasks {
				return errEnoughTasks
			}
			found.tasks = append(found.tasks, s.noteChange(stream.Name, c)...)
			return nil
		})
		if errors.Is(err, errEnoughTasks) {
			found.more = true
			break
		} else if err != nil {
			return found, err
		}
	}
	return found, nil
}

// sourcesIn lists the streams that may link to files. Calls come first, since their links soon cannot be renewed.
func sourcesIn(snapshot *checkpoint.Snapshot) (sources []checkpoint.Stream) {
	for _, stream := range snapshot.Streams {
		switch declared, _ := record.StreamNamed(stream.Name); declared.Kind {
		case record.LinkedFiles:
		case record.RecentList:
			sources = slices.Insert(sources, 0, stream)
		default:
			sources = append(sources, stream)
		}
	}
	return sources
}

// noteChange returns the tasks that a record's change brings. Links that failed in an earlier run wait for retry.
func (s *stage) noteChange(stream string, c checkpoint.Change) []task {
	from := source{stream, c.ID}
	if !c.DeletedAt.IsZero() {
		if len(s.entries[from]) > 0 {
			s.deleted[source{stream, strings.Clone(c.ID)}] = true
		}
		return nil
	}
	delete(s.deleted, from)
	found, otherFields := s.Reader.Links(stream, c.JSON)
	for _, field := range otherFields {
		if len(s.otherFields) < maxOtherFields {
			s.otherFields[field] = true
		}
	}
	if len(found) == 0 && len(s.entries[from]) == 0 {
		return nil
	}
	from.record = strings.Clone(c.ID)
	return s.tasksOf(from, identify(from, found), func(e entry) bool { return e.deleted })
}

// tasksOf makes a task of each link that has no entry, or one that is wanted, and marks those as taken.
func (s *stage) tasksOf(from source, links []link, wanted func(entry) bool) (tasks []task) {
	neighbours := map[place][]string{}
	for _, l := range links {
		neighbours[l.place()] = append(neighbours[l.place()], l.id)
	}
	entries := s.entries[from]
	positions, former := map[string]int{}, map[place][]entry{}
	for i, e := range entries {
		positions[e.id] = i
		if !e.deleted && !e.taken && !slices.Contains(neighbours[e.place], e.id) {
			former[e.place] = append(former[e.place], e)
		}
	}
	for _, l := range links {
		at, known := positions[l.id]
		if !known {
			at, entries = len(entries), append(entries, entry{id: l.id, place: l.place()})
		} else if entries[at].taken || !wanted(entries[at]) {
			continue
		}
		tasks = append(tasks, task{source: from, link: l, neighbours: neighbours[l.place()], former: former[l.place()], before: entries[at]})
		entries[at].taken = true
	}
	s.entries[from] = entries
	return tasks
}

// retry tries again the links that failed in earlier runs. It goes on, in ever larger
// groups, only while that saves files, so that many which are gone for good cost little.
func (s *stage) retry(ctx context.Context) error {
	tasks, err := s.failedBefore(ctx)
	if err != nil {
		return err
	}
	rand.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	slices.SortStableFunc(tasks, func(a, b task) int { return hopelessness(a.before.problem) - hopelessness(b.before.problem) })
	for size := 200; len(tasks) > 0; size *= 2 {
		group := tasks[:min(size, len(tasks))]
		tasks = tasks[len(group):]
		queue := s.newQueue(ctx)
		if err := queue.add(group); err != nil {
			return queue.abandon(err)
		}
		if saved, err := queue.finish(); err != nil || saved == 0 {
			return err
		}
	}
	return nil
}

// hopelessness puts the files that a host has denied after those that met a passing fault.
func hopelessness(problem string) int {
	return slices.IndexFunc([]string{api.Refused, api.Gone}, func(cause string) bool { return strings.HasPrefix(problem, cause) })
}

func (s *stage) failedBefore(ctx context.Context) (tasks []task, err error) {
	failed := func(e entry) bool { return e.problem != "" && !e.deleted && !e.taken }
	streams := map[string]bool{}
	for from, entries := range s.entries {
		streams[from.stream] = streams[from.stream] || slices.ContainsFunc(entries, failed)
	}
	snapshot, err := s.State.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	for _, stream := range sourcesIn(snapshot) {
		retried := len(s.Retried) == 0 || slices.Contains(s.Retried, stream.Name)
		if !retried || !streams[stream.Name] || stream.Damaged {
			continue
		}
		err := snapshot.Records(ctx, stream.Name, func(r record.Record) error {
			if !slices.ContainsFunc(s.entries[source{stream.Name, r.ID}], failed) {
				return nil
			}
			from := source{stream.Name, strings.Clone(r.ID)}
			found, _ := s.Reader.Links(stream.Name, r.JSON)
			tasks = append(tasks, s.tasksOf(from, identify(from, found), failed)...)
			return s.dropUnwanted(from, failed, found)
		})
		if err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// dropUnwanted forgets the failed links of a field that --media no longer names.
func (s *stage) dropUnwanted(from source, failed func(entry) bool, found []record.Link) error {
	if !s.settingsChanged {
		return nil
	}
	var ids []string
	for _, e := range s.entries[from] {
		if failed(e) && e.saved.name == "" && !slices.ContainsFunc(found, func(l record.Link) bool { return l.Field == e.field }) {
			ids = append(ids, e.id)
		}
	}
	return s.updates.Add(update{remove: ids})
}
