package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"odysync/checkpoint/files"
	"odysync/checkpoint/internal/statedb"
	"odysync/checkpoint/records"
	"odysync/internal/osfile"
	"odysync/record"
)

// filesAtOnce lets the syncs of small files overlap.
const filesAtOnce = 8

// fileIndex gives the name of the saved file for each id in the stream media, or "" where none is saved.
type fileIndex map[string]string

// readFileIndex reads the index of a backup, or of a copy that nothing has open.
func readFileIndex(ctx context.Context, path string) (fileIndex, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db := &statedb.DB{Path: path, Reader: statedb.ConnectWith(path, readUnlocked)}
	defer db.Reader.Close()
	snapshot, err := (&State{db: db, records: records.In(db)}).Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	index := fileIndex{}
	err = snapshot.Files(ctx, func(file record.File, _ bool) error {
		index[file.ID] = file.Name()
		return nil
	})
	return index, errors.Join(err, snapshot.Close())
}

func (index fileIndex) names() map[string]bool {
	names := map[string]bool{}
	for _, name := range index {
		if files.IsName(name) {
			names[name] = true
		}
	}
	return names
}

// fileCopy copies saved files from the state's folder to a backup's, or back.
type fileCopy struct {
	from, to files.Folder
	linkFrom []files.Folder // where a file may be found on to's own volume, and linked rather than copied

	mu     sync.Mutex
	absent []string // files that are missing or damaged in from
}

// run copies the files that the database at path names, and that are not there yet.
// It returns that database's index, or nil if that is damaged: then it copies them all.
func (c *fileCopy) run(ctx context.Context, path string) (fileIndex, error) {
	index, err := readFileIndex(ctx, path)
	wanted := index.names()
	if errors.Is(err, statedb.ErrDamaged) {
		index = nil
		wanted, err = c.from.Names()
	}
	if err != nil || len(wanted) == 0 {
		return index, err
	}
	if err := os.MkdirAll(string(c.to), 0o700); err != nil {
		return nil, err
	}
	osfile.CopyOwner(string(c.to), path)
	present, err := c.to.Names()
	if err != nil {
		return nil, err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for name := range wanted {
		if !present[name] && groupCtx.Err() == nil {
			group.Go(func() error { return c.copyOne(name) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("copy the media files to %s: %w: check that it is writable and has room", c.to, err)
	}
	return index, errors.Join(context.Cause(ctx), osfile.SyncDir(string(c.to)))
}

func (c *fileCopy) copyOne(name string) error {
	path := c.to.Path(name)
	for _, other := range c.linkFrom {
		if os.Link(other.Path(name), path) == nil {
			return nil
		}
	}
	var readErr error
	err := osfile.Write(path, 0o600, func(w io.Writer) error {
		readErr = c.from.Copy(w, name)
		return readErr
	})
	if errors.Is(readErr, fs.ErrNotExist) || errors.Is(readErr, files.ErrDamaged) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.absent = append(c.absent, name)
		return nil
	}
	osfile.CopyOwner(path, string(c.to))
	return err
}

// shortfall tells of the files that could not be copied, if there are any.
func (c *fileCopy) shortfall() error {
	if len(c.absent) == 0 {
		return nil
	}
	return fmt.Errorf("%w: media files are missing or damaged in %s (%d, such as %s): the next fetch downloads those that Ody still has",
		ErrIncompleteCopy, c.from, len(c.absent), slices.Min(c.absent))
}

// otherBackups returns the folders of files beside a backup, the last by name first, since dated backups share most of theirs.
// The state's own is left out: a backup that is linked to it would be damaged with it.
func (s *State) otherBackups(path string) (folders []files.Folder) {
	live, _ := os.Stat(string(s.Files()))
	entries, _ := os.ReadDir(filepath.Dir(path)) // without them, the files are copied
	for _, entry := range slices.Backward(entries) {
		folder := filepath.Join(filepath.Dir(path), entry.Name())
		if !strings.HasSuffix(folder, files.Suffix) {
			continue
		}
		if info, err := os.Stat(folder); err == nil && !os.SameFile(info, live) {
			folders = append(folders, files.Folder(folder))
		}
	}
	return folders
}

// dropErasedFiles removes from a backup's folder the files that the backup names and its successor has done away with.
// All others stay: they may belong to a backup that was moved away, or be the last copy of a file that the state has lost.
func dropErasedFiles(ctx context.Context, backup string, next fileIndex) error {
	earlier, err := readFileIndex(ctx, backup)
	if err != nil || next == nil {
		earlier = nil // there is no earlier backup, or no telling what has gone
	}
	erased := earlier.names()
	for id, name := range earlier {
		if now, listed := next[id]; listed && now == "" {
			delete(erased, name)
		}
	}
	kept := next.names()
	return files.Beside(backup).Prune(func(name string) bool { return kept[name] || !erased[name] })
}
