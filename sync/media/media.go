// Package media is the stage that downloads the files which Ody attached to records.
//
// Its queue is the state: it follows the records there as the other stages store
// them, while their links are fresh. So after a kill it finds the same work again.
//
// Its rule: every link ends as a file on disk or as a problem in the index,
// before the stream's progress passes the record that has it.
package media

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"odysync/api"
	"odysync/checkpoint"
	"odysync/checkpoint/files"
	"odysync/internal/batch"
	"odysync/record"
)

const unfinished = "some files have not been downloaded yet"

// Options connect the stage to its run.
type Options struct {
	State       *checkpoint.State
	Downloader  *api.Downloader
	Reader      *record.Reader
	Concurrency int
	Full        bool // search every record, not only those that changed
	// Retried names the streams whose failed files are tried again. Empty means all.
	Retried []string
	Meter   *Meter // optional

	// Stored has a token when records have been stored, and Listed is closed once all but a few have been.
	Stored, Listed <-chan struct{}
	// AwaitRest returns once no more will be stored.
	AwaitRest func()
	// Reread asks Ody for records again, and visits those that it gets, perhaps several at once.
	Reread func(ctx context.Context, stream string, ids []string, visit func(record.Record) error) error
}

// stage is one run. Only the goroutine of Run touches its plain maps.
type stage struct {
	Options
	meter   *Meter
	folder  *files.Writer
	updates *batch.Writer[update]
	// savedLinks has the savedFile of each link that this run has downloaded, by its hash.
	savedLinks sync.Map

	// While updates is open, these two belong to commit.
	mirror   *checkpoint.Mirror
	progress checkpoint.Progress

	entries         map[source][]entry
	deleted         map[source]bool // records with entries that this run found deleted
	otherFields     map[string]bool
	settingsChanged bool
}

// Run downloads the files that the state lacks. Mirror and progress are those of the stream media.
// A file that cannot be had is no error: it makes the stream partial.
func Run(ctx context.Context, mirror *checkpoint.Mirror, progress checkpoint.Progress, o Options) (err error) {
	began := time.Now()
	progress.Media = cmp.Or(progress.Media, &checkpoint.MediaProgress{})
	s := &stage{
		Options: o, meter: cmp.Or(o.Meter, &Meter{}), mirror: mirror, progress: progress,
		entries: map[source][]entry{}, deleted: map[source]bool{}, otherFields: map[string]bool{},
		settingsChanged: progress.Media.Settings != o.Reader.Settings(),
	}
	reserve := func() uint64 { return checkpoint.DiskReserve(o.State.Path()) }
	if s.folder, err = o.State.Files().NewWriter(reserve); err != nil {
		return err
	}
	since := progress.Through
	if o.Full || s.settingsChanged || progress.MendedAt > progress.Through {
		since = 0
	} else {
		for _, field := range progress.Media.OtherFields {
			s.otherFields[field] = true
		}
	}

	ending := context.WithoutCancel(ctx) // what is on disk belongs in the index, also after a signal
	s.updates = batch.Start(batch.Options[update]{Backlog: 1000}, func(updates []update) error { return s.commit(ending, updates) })
	through, searchErr := s.downloadNew(ctx, since)
	err = searchErr
	if err == nil {
		// Files that failed before must not fail a run that has done all else.
		if err = s.retry(ctx); errors.Is(err, api.ErrOutOfTime) || errors.Is(err, api.ErrUnavailable) {
			err = nil
		}
	}
	if closeErr := s.updates.Close(); closeErr != nil {
		return closeErr
	}
	if searchErr == nil {
		s.progress.Through, s.progress.AsOf = through, began.UTC().Truncate(time.Second)
		s.progress.Media.Settings, s.progress.Media.OtherFields = o.Reader.Settings(), slices.Sorted(maps.Keys(s.otherFields))
	}
	return cmp.Or(err, s.conclude(ending, searchErr == nil))
}

// downloadNew deals with the records that changed after a version, and returns the version that it reached.
func (s *stage) downloadNew(ctx context.Context, since checkpoint.Version) (checkpoint.Version, error) {
	if err := s.loadIndex(ctx); err != nil {
		return 0, err
	}
	through, err := s.follow(ctx, since)
	if err != nil {
		return 0, err
	}
	s.AwaitRest()
	if through, err = s.follow(ctx, through); err != nil {
		return 0, err
	}
	// A deleted record's files leave the index with it. They stay in the folder, as the record stays in the state.
	for from := range s.deleted {
		var ids []string
		for _, e := range s.entries[from] {
			ids = append(ids, e.id)
		}
		if err := s.updates.Add(update{remove: ids}); err != nil {
			return 0, err
		}
	}
	return through, nil
}

// conclude saves the stream's coverage.
func (s *stage) conclude(ctx context.Context, searched bool) error {
	problems, err := s.tally(ctx)
	if err != nil {
		return err
	}
	s.progress.Coverage, s.progress.Reason = checkpoint.Partial, problems
	switch {
	case !searched:
		s.progress.Reason = unfinished
	case problems == "":
		s.progress.Coverage = checkpoint.Complete
	}
	return s.State.SaveProgress(ctx, record.Media, s.progress)
}
