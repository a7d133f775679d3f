package checkpoint

import (
	"context"
	"os"

	"github.com/dustin/go-humanize/english"

	"odysync/checkpoint/files"
	"odysync/record"
)

// MediaProgress is what the stream media adds to its Progress.
type MediaProgress struct {
	// Files and Bytes count the files that the index names and the folder has, each once.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// Problems counts the links whose file is not there.
	Problems int `json:"problems"`
	// Unreported means that no run has yet exited 4 for the newest of them.
	Unreported bool `json:"unreported,omitempty"`
	// OtherFields hold links that are not taken for files.
	OtherFields []string `json:"other_fields,omitempty"`
	// Settings are those under which the records were searched for links.
	Settings string `json:"settings,omitempty"`
}

// Files is the folder of the files that the stream media names.
func (s *State) Files() files.Folder { return files.Beside(s.db.Path) }

// DiskReserve is how much of a disk files must leave free, so that the records of the state at a path can still be stored and published.
func DiskReserve(statePath string) uint64 {
	const least, timesTheState = 100 << 20, 4
	info, err := os.Stat(statePath)
	if err != nil {
		return least
	}
	return least + timesTheState*uint64(info.Size())
}

// MarkFilesReported notes that a run has exited 4 for the files that are not there.
func (s *State) MarkFilesReported(ctx context.Context) error {
	return s.db.Exec(ctx, `UPDATE streams SET progress = json_remove(progress, '$.media.unreported') WHERE name = ?`, record.Media)
}

// Files visits the index of files. Deleted is set for the files of records that Ody has deleted.
func (s *Snapshot) Files(ctx context.Context, visit func(file record.File, deleted bool) error) error {
	return s.Changes(ctx, record.Media, 0, func(c Change) error {
		file, err := record.ParseFile(c.JSON)
		if err != nil {
			return err
		}
		return visit(file, !c.DeletedAt.IsZero())
	})
}

// describeMedia doubts the files wherever it doubts the records that link to them. Those streams come before it.
func (s *Snapshot) describeMedia(media *Stream, p Progress) {
	media.Media = p.Media
	if p.Coverage == Skipped {
		return
	}
	behind := false
	var lacking []string
	for _, source := range s.Streams {
		behind = behind || s.view.Summary(source.Name).Newest > p.Through
		// Calls and hits that are out of reach will never be stored, and their own coverage says so.
		declared, _ := record.StreamNamed(source.Name)
		canBeWhole := declared.Kind == record.PagedList || declared.Kind == record.PerConversation
		if canBeWhole && source.Coverage != Complete && source.Reason != neverFetched {
			lacking = append(lacking, source.Name)
		}
	}
	if len(lacking) > 0 {
		media.addDoubt("there may be more files, since " + english.WordSeries(lacking, "and") + " are not complete")
	}
	if behind && p.Coverage == Complete {
		media.addDoubt("records have changed since their files were downloaded")
	}
}
