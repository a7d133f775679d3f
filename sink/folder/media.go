package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"odysync/checkpoint/files"
	"odysync/internal/osfile"
	"odysync/record"
	"odysync/sink"
)

// mediaList names a run's files in the form of sha256sum. Whatever the format, it tells --keep which files a run needs.
const mediaList = "files.sha256"

const mediaPrefix = record.MediaFolder + "/"

// putMedia copies the files that the destination lacks, and returns the run's list of them, if it has any.
// They are shared by the runs and never change, so a run that fails leaves them for the next.
func (s *Sink) putMedia(ctx context.Context, p *sink.Publication) ([]File, error) {
	if !slices.Contains(p.Streams, record.Media) {
		return nil, nil
	}
	there, err := s.listMedia(ctx)
	if err != nil {
		return nil, err
	}
	withDeleted := s.Format.ShowsDeleted && p.Options.IncludeDeleted
	want := func(_ record.File, deleted bool) bool { return withDeleted || !deleted }
	names, err := p.PlaceFiles(ctx, want, func(ctx context.Context, name string, bytes int64) error {
		if there[name] {
			return nil
		}
		return s.copyMedia(ctx, p, name, bytes)
	})
	if err != nil || len(names) == 0 {
		return nil, err
	}
	sums := map[string]string{}
	for _, name := range names {
		sums[mediaPrefix+name] = files.SHA256Of(name)
	}
	done := func(list Stored) { p.Manifest.Media.List = list.Name }
	p.Notes = append(p.Notes, fmt.Sprintf("pictures and recordings are in %s/%s (%s)", strings.TrimRight(s.Where, "/"), mediaPrefix, p.Manifest.Media))
	return []File{checksumFile(mediaList, sums, done)}, nil
}

// listMedia also clears away the copies that a killed run had begun.
func (s *Sink) listMedia(ctx context.Context) (map[string]bool, error) {
	names, err := s.Store.List(ctx, record.MediaFolder)
	there := make(map[string]bool, len(names))
	for _, name := range names {
		if files.IsName(name) {
			there[name] = true
		} else if files.IsName(strings.TrimPrefix(strings.TrimSuffix(name, ".partial"), ".")) {
			err = cmp.Or(err, s.Store.Remove(ctx, mediaPrefix+name))
		}
	}
	return there, err
}

func (s *Sink) copyMedia(ctx context.Context, p *sink.Publication, name string, bytes int64) error {
	if s.Dir != "" {
		if free, err := osfile.FreeSpace(s.Dir); err == nil && free < p.DiskReserve()+uint64(bytes) {
			return files.ErrDiskLow
		}
	}
	err := s.Store.Put(ctx, mediaPrefix+name, func(w io.Writer) error { return p.CopyFile(stoppable{ctx, w}, name) })
	if osfile.IsFull(err) {
		return files.ErrDiskLow
	}
	return err
}

// stoppable lets a signal end the copy of a large file.
type stoppable struct {
	ctx context.Context
	io.Writer
}

func (w stoppable) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(data)
}

// pruneMedia removes the files that no run at the destination names, whichever state published it.
func (s *Sink) pruneMedia(ctx context.Context) error {
	if s.Keep <= 0 {
		return nil
	}
	unnamed, err := s.listMedia(ctx)
	if err != nil || len(unnamed) == 0 {
		return err
	}
	runs, err := s.Store.List(ctx, "")
	if err != nil {
		return err
	}
	for _, run := range runs {
		if !runName.MatchString(run) {
			continue
		}
		list, err := s.Store.Read(ctx, run+"/"+mediaList)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for word := range strings.FieldsSeq(string(list)) {
			delete(unnamed, strings.TrimPrefix(word, mediaPrefix))
		}
	}
	for name := range unnamed {
		if err := s.Store.Remove(ctx, mediaPrefix+name); err != nil {
			return err
		}
	}
	return nil
}
