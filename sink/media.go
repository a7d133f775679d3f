package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dustin/go-humanize"

	"odysync/checkpoint"
	"odysync/checkpoint/files"
	"odysync/record"
)

const copiesAtOnce = 8

var errNotInState = errors.New("it is no longer in the state's folder of files")

// MediaSummary describes the files that a run names in a file destination.
type MediaSummary struct {
	Files    int    `json:"files"`
	Bytes    int64  `json:"bytes"`
	List     string `json:"list,omitempty"`    // of their checksums and paths
	Withheld bool   `json:"withheld,omitzero"` // for want of --allow-media
	Missing  int    `json:"missing,omitzero"`  // saved, but they could not be copied
}

// FileChoice picks, by its row in the index, a file that is wanted.
type FileChoice func(file record.File, deleted bool) bool

// PlaceFiles calls place, several at once, for each wanted file that the run may publish, and
// returns the names of those that are then there. Until it is called, the index gives no path.
// A file that is lost or damaged, or for which there is no room, fails only itself.
func (p *Publication) PlaceFiles(ctx context.Context, want FileChoice, place func(ctx context.Context, name string, bytes int64) error) ([]string, error) {
	if !slices.Contains(p.Streams, record.Media) {
		return nil, nil
	}
	wanted, err := p.media.publishable(ctx, want)
	if err != nil {
		return nil, err
	}
	summary := &MediaSummary{}
	p.Manifest.Media = summary
	if len(wanted) > 0 && len(p.rules.Drop)+len(p.rules.Hash) > 0 && !p.Options.AllowMedia {
		summary.Withheld, p.media.withheld = true, true
		p.Notes = append(p.Notes, p.doubtMedia(count(len(wanted), "file")+
			" left out, since --drop and --hash cannot reach inside a picture or a recording: pass --allow-media to write them"))
		return nil, nil
	}

	var mu sync.Mutex
	var cause error
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiesAtOnce)
	for name, file := range wanted {
		group.Go(func() error {
			err := ctx.Err()
			if err == nil {
				err = place(ctx, name, file.bytes)
			}
			mu.Lock()
			defer mu.Unlock()
			switch known := slices.IndexFunc(copyProblems, func(problem error) bool { return errors.Is(err, problem) }); {
			case err == nil:
				p.media.placed[name] = ""
				summary.Files++
				summary.Bytes += file.bytes
			case known < 0:
				return err
			case !file.knownLost:
				cause = copyProblems[known]
				p.media.placed[name] = "not copied: " + cause.Error()
				summary.Missing++
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if summary.Missing > 0 {
		remedy := "the next export downloads it again, if Ody still has it"
		if errors.Is(cause, files.ErrDiskLow) {
			remedy = "free some space, and publish again"
		}
		p.Attention = append(p.Attention, p.doubtMedia(fmt.Sprintf("%s not copied, as %v: %s", count(summary.Missing, "file"), cause, remedy)))
	}
	names := slices.Sorted(maps.Keys(p.media.placed))
	return slices.DeleteFunc(names, func(name string) bool { return p.media.placed[name] != "" }), nil
}

var copyProblems = []error{errNotInState, files.ErrDamaged, files.ErrDiskLow}

// doubtMedia makes the stream partial in the manifest, and returns the doubt as a line for the summary.
func (p *Publication) doubtMedia(doubt string) string {
	entry := p.Manifest.Streams[record.Media]
	entry.Coverage, entry.Reason = checkpoint.Partial, strings.TrimPrefix(entry.Reason+"; "+doubt, "; ")
	return record.Media + ": " + doubt
}

// CopyFile writes one of the state's files to w. After an error, what it wrote must be thrown away.
func (s *source) CopyFile(w io.Writer, name string) error {
	err := s.state.Files().Copy(w, name)
	if errors.Is(err, fs.ErrNotExist) {
		return errNotInState
	}
	return err
}

// DiskReserve is how much of a disk the files must leave for the records.
func (s *source) DiskReserve() uint64 { return checkpoint.DiskReserve(s.state.Path()) }

// pathsMayDiffer reports whether a row of the index that has not changed in the state may have another path than in the last run.
func (p *Publication) pathsMayDiffer(stream string) bool {
	if stream != record.Media || p.Last == nil {
		return false
	}
	last, now := cmp.Or(p.Last.Media, &MediaSummary{}), cmp.Or(p.Manifest.Media, &MediaSummary{})
	return last.Withheld != now.Withheld || last.Missing+now.Missing > 0
}

// String reads as in "480 files, 52 MB".
func (m MediaSummary) String() string {
	return count(m.Files, "file") + ", " + humanize.Bytes(uint64(m.Bytes))
}
