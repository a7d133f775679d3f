package media

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"odysync/checkpoint"
	"odysync/record"
)

const missingFromFolder = "it was saved, but is no longer in the state's folder of files"

// entry is as much of a record of the index as a run keeps in memory.
type entry struct {
	id string
	place
	saved   savedFile
	problem string
	deleted bool // with its record
	taken   bool // this run has dealt with it
}

// savedFile is zero for a file that has never been saved.
type savedFile struct {
	name, mediaType string
	bytes           int64
}

// update is a change to the index.
type update struct {
	file       *record.File
	remove     []string
	newProblem bool
}

// loadIndex fills s.entries, and corrects those that say other than the folder does.
func (s *stage) loadIndex(ctx context.Context) error {
	snapshot, err := s.State.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	return snapshot.Files(ctx, func(file record.File, deleted bool) error {
		stated := file.Problem
		if s.folder.Has(file.Name()) {
			file.Problem = ""
		} else {
			file.Problem = cmp.Or(file.Problem, missingFromFolder)
		}
		from := source{file.Stream, file.Record}
		s.entries[from] = append(s.entries[from], entry{
			id: file.ID, place: place{file.Item, file.Field}, saved: savedFile{file.Name(), file.Type, file.Bytes},
			problem: file.Problem, deleted: deleted,
		})
		if deleted || file.Problem == stated {
			return nil
		}
		return s.updates.Add(update{file: &file, newProblem: file.Problem != ""})
	})
}

// commit is the only writer of the index while downloads are under way.
func (s *stage) commit(ctx context.Context, updates []update) error {
	var commit checkpoint.Commit
	for _, u := range updates {
		// Deletes come first in a commit, so one that follows its record must take that out.
		commit.Records = slices.DeleteFunc(commit.Records, func(r record.Record) bool { return slices.Contains(u.remove, r.ID) })
		commit.Delete = append(commit.Delete, u.remove...)
		if u.file != nil {
			commit.Records = append(commit.Records, record.Record{ID: u.file.ID, JSON: u.file.JSON()})
		}
		s.progress.Media.Unreported = s.progress.Media.Unreported || u.newProblem
	}
	s.progress.Coverage, s.progress.Reason = checkpoint.Partial, unfinished
	commit.Progress = &s.progress
	if err := s.folder.Sync(); err != nil {
		return err
	}
	return s.mirror.Store(ctx, commit)
}

// tally counts what the index holds, and describes its problems.
func (s *stage) tally(ctx context.Context) (problems string, err error) {
	snapshot, err := s.State.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	totals := s.progress.Media
	totals.Files, totals.Bytes, totals.Problems = 0, 0, 0
	counted, causes := map[string]bool{}, map[string]int{}
	err = snapshot.Files(ctx, func(file record.File, deleted bool) error {
		switch {
		case deleted:
		case file.Problem != "":
			totals.Problems++
			causes[file.Problem]++
		case !counted[file.SHA256]:
			counted[file.SHA256] = true
			totals.Files++
			totals.Bytes += file.Bytes
		}
		return nil
	})
	if totals.Problems == 0 {
		totals.Unreported = false
		return "", err
	}
	return english.Plural(totals.Problems, "file is", "files are") + " not saved: " + commonest(causes), err
}

func commonest(causes map[string]int) string {
	const shown = 3
	sorted := slices.SortedFunc(maps.Keys(causes), func(a, b string) int { return cmp.Or(causes[b]-causes[a], strings.Compare(a, b)) })
	var parts []string
	for _, cause := range sorted[:min(len(sorted), shown)] {
		parts = append(parts, fmt.Sprintf("%d × %s", causes[cause], cause))
	}
	if len(sorted) > shown {
		parts = append(parts, "and other causes")
	}
	return strings.Join(parts, ", ")
}
