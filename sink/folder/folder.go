// Package folder is every file destination: a Format in a Store, with a folder
// for each run.
//
// Its rule is an order. A marker that says the run is unfinished comes first,
// then the data, then the manifest, in one step; then the marker goes. A run
// that has a marker and is not the manifest's never happened, and the next
// one clears it away.
package folder

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"odysync/record"
	"odysync/sink"
)

// ManifestName is the manifest's name, at the top and in each run's folder.
const ManifestName = "manifest.json"

const (
	filesAtOnce = 4
	// abandonWithin bounds the clearing up after a failure; the next run does the rest.
	abandonWithin = time.Second
)

// Store keeps files under names with slashes in them.
type Store interface {
	// Check refuses a store that holds something of the user's in a place that we would write.
	Check() error
	// Lock keeps other writers out, where the store can.
	Lock() (unlock func(), err error)
	// Read returns a small file, or an error that matches fs.ErrNotExist.
	Read(ctx context.Context, name string) ([]byte, error)
	// List names the files and folders in a folder, or at the top for "". A missing folder has none.
	List(ctx context.Context, dir string) ([]string, error)
	// Put stores what fill writes. The name appears only once the file is whole.
	Put(ctx context.Context, name string, fill func(io.Writer) error) error
	// Commit makes run the newest in one step, after all of its files are
	// durable, provided that the manifest still reads as old (nil for none).
	Commit(ctx context.Context, run string, old, manifest []byte) error
	// Remove removes a file, if it is there.
	Remove(ctx context.Context, name string) error
	// RemoveFolder removes a folder with all that was begun in it.
	RemoveFolder(ctx context.Context, name string) error
	// KeepsRemoved reports whether removed files stay readable, as old versions.
	KeepsRemoved(ctx context.Context) bool
}

// Format is one way of turning a publication into files.
type Format struct {
	// Extension is in the name of every file that the manifest gives for a stream.
	Extension string
	// PrefixPerTable gives each file a prefix of its own in a bucket, for engines that read a prefix as one table.
	PrefixPerTable bool
	// Only names the one stream that the format can hold, if it cannot hold all.
	Only string
	// IndexAsJSONL is for a format that has no table in which to put the index of files.
	IndexAsJSONL bool
	// ShowsDeleted is for one that obeys --include-deleted, and so needs the files of deleted records.
	ShowsDeleted bool
	// Files lists the files of a run, and writes none. It is also called as a check.
	Files func(p *sink.Publication) ([]File, error)
	// Site, if set, puts pages that are too many to list beforehand.
	Site func(ctx context.Context, p *sink.Publication, put Put) (Site, error)
}

// File is one file of a run.
type File struct {
	Name   string // within the run's folder; it may have slashes
	Packed bool   // --compress leaves it alone
	Write  func(ctx context.Context, w io.Writer) error
	// Done, if set, enters the stored file in the manifest. No two are called at once.
	Done func(Stored)
}

// Describes is the Done of a file that holds the records of a manifest's entry.
func Describes(entry *sink.Entry) func(Stored) {
	return func(file Stored) { entry.File, entry.SHA256 = file.Name, file.SHA256 }
}

// Sink is a file destination.
type Sink struct {
	Kind     string // the format's name
	Where    string // the folder or the s3:// URL, as it was typed
	Dir      string // the folder's path, if it is on this machine
	Store    Store
	Format   Format
	Compress Compression
	Changes  bool
	Keep     int // 0 keeps every run
}

func (s *Sink) String() string { return s.Kind + ":" + s.Where }

// LocalFile implements sink.Sink.
func (s *Sink) LocalFile() (path string, local bool) {
	return filepath.Join(s.Dir, ManifestName), s.Dir != ""
}

// Last implements sink.Sink.
func (s *Sink) Last(ctx context.Context) (*sink.Manifest, error) {
	manifest, _, err := s.readManifest(ctx, ManifestName)
	return manifest, err
}

func (s *Sink) readManifest(ctx context.Context, name string) (*sink.Manifest, []byte, error) {
	data, err := s.Store.Read(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	manifest, err := sink.ParseManifest(data)
	return manifest, data, err
}

// Check implements sink.Sink.
func (s *Sink) Check(ctx context.Context, p *sink.Publication) error {
	if s.Format.Only != "" {
		p.Narrow(s.Format.Only, "a "+s.Kind+" destination holds only "+s.Format.Only)
	}
	_, err := s.Format.Files(p)
	if err == nil && p.Last != nil && !p.Options.TakeOver {
		err = checkFormat(p.Last, s.Format.Extension)
	}
	return errors.Join(err, s.Store.Check(), s.checkFirstPage(ctx))
}

// checkFormat keeps two jobs from sharing a folder, where each would prune the other's runs and split its change feeds.
func checkFormat(last *sink.Manifest, extension string) error {
	for name, entry := range last.Streams {
		if entry.File != "" && name != record.Media && !strings.Contains(path.Base(entry.File), extension) {
			return sink.Refuse("it holds another format than %s: choose another folder, or pass --take-over to change the format there", extension)
		}
	}
	return nil
}

// Write implements sink.Sink.
func (s *Sink) Write(ctx context.Context, p *sink.Publication) error {
	unlock, err := s.Store.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	last, old, err := s.readManifest(ctx, ManifestName)
	if err != nil {
		return err
	}
	if !last.SameRun(p.Last) {
		return sink.ErrOvertaken
	}
	if err := s.clearUnfinished(ctx, p, false); err != nil {
		return err
	}
	// Older runs go first, in case the disk is full. Whatever goes wrong here is reported by the second pruning.
	prunedFirst, _ := s.prune(ctx, p, p.Last)
	run := p.Manifest.Run
	manifest, firstPage, err := s.writeRun(ctx, p)
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abandonWithin)
		defer cancel()
		_ = s.Store.RemoveFolder(ctx, run) // the marker stays, since an upload that was cut off may yet land
		return err
	}
	// A commit that reports a failure may have happened, so its files must stay.
	if err := s.Store.Commit(ctx, run, old, manifest); err != nil {
		return err
	}
	if err := s.putFirstPage(ctx, p, firstPage); err != nil {
		return err
	}
	p.Written.Place = s.placeOf(ctx, run)
	s.tidy(ctx, p, prunedFirst)
	return nil
}

// placeOf names a run's folder by the link "latest", where the store keeps one.
func (s *Sink) placeOf(ctx context.Context, run string) string {
	top := strings.TrimRight(s.Where, "/") + "/"
	if s.Dir != "" {
		if linked, _, _ := s.readManifest(ctx, "latest/"+ManifestName); linked != nil && linked.Run == run {
			return top + "latest/"
		}
	}
	return top + run + "/"
}

func (s *Sink) writeRun(ctx context.Context, p *sink.Publication) (manifest, firstPage []byte, err error) {
	mediaFiles, err := s.putMedia(ctx, p) // first, since the index says which are there
	if err != nil {
		return nil, nil, err
	}
	files, err := s.Format.Files(p)
	if err != nil {
		return nil, nil, err
	}
	if s.Format.PrefixPerTable && s.Dir == "" {
		for i, file := range files {
			files[i].Name = strings.TrimSuffix(file.Name, s.Format.Extension) + "/" + file.Name
		}
	}
	if s.Format.IndexAsJSONL && slices.Contains(p.Streams, record.Media) {
		files = append(files, JSONLines(p, record.Media))
	}
	if s.Changes {
		for _, stream := range p.Streams {
			files = append(files, changeFeed(p, stream))
		}
	}
	run := p.Manifest.Run
	if err := s.markUnfinished(ctx, run, p); err != nil {
		return nil, nil, err
	}
	if err := s.putFiles(ctx, p, append(files, mediaFiles...)); err != nil {
		return nil, nil, err
	}
	if firstPage, err = s.putSite(ctx, p); err != nil {
		return nil, nil, err
	}
	if manifest, err = p.Manifest.Encode(); err != nil {
		return nil, nil, err
	}
	return manifest, firstPage, s.putBytes(ctx, run+"/"+ManifestName, manifest)
}

func (s *Sink) putFiles(ctx context.Context, p *sink.Publication, files []File) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	var reporting sync.Mutex
	for _, file := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			stored, err := s.putFile(ctx, p.Manifest.Run, file)
			if err != nil {
				return err
			}
			reporting.Lock()
			defer reporting.Unlock()
			p.Written.Files++
			p.Written.Bytes += stored.Bytes
			if file.Done != nil {
				file.Done(stored)
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *Sink) putBytes(ctx context.Context, name string, data []byte) error {
	return s.Store.Put(ctx, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
