package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"odysync/checkpoint"
	"odysync/internal/osfile"
	"odysync/record"
	"odysync/sink"
	"odysync/sync"
)

const (
	leastRoom          = 100 << 20
	destinationTimeout = 20 * time.Second
)

func (c *Checkup) checkState(ctx context.Context) {
	var size uint64
	if info, err := os.Stat(c.State); err != nil || info.Size() == 0 {
		c.okf("state", "%s is new: the first export sets it up", c.State)
	} else {
		size = uint64(info.Size())
		c.checkExistingState(ctx, size)
	}

	dir, err := writableFolder(c.State)
	var volume osfile.Volume
	if err == nil {
		volume, err = osfile.VolumeOf(dir)
	}
	if err != nil {
		c.fail("volume", fmt.Errorf("%w: %w", checkpoint.ErrUnusable, err))
		return
	}
	switch free := volume.Free; {
	case free == 0:
		c.fail("volume", fmt.Errorf("%s is full: make room on it", dir))
	case free < max(2*size, leastRoom):
		c.warnf("volume", "%s has only %s free: make room on it", dir, humanize.Bytes(free))
	case volume.Remote != "":
		c.warnf("volume", "%s is on %s, where SQLite's locks cannot be trusted: put the state on a local disk or a block device", dir, volume.Remote)
	case volume.Temporary != "":
		c.warnf("volume", "%s is on %s, which may not outlast a restart, and the state alone holds old calls: put it on a lasting volume", dir, volume.Temporary)
	default:
		c.okf("volume", "%s is writable, and has %s free", dir, humanize.Bytes(free))
	}
	c.checkRoomForMedia(dir, volume.Free)
}

func (c *Checkup) checkExistingState(ctx context.Context, size uint64) {
	state, err := checkpoint.OpenReadOnly(ctx, c.State)
	if err == nil {
		c.state = state
		err = state.Verify(ctx)
	}
	if err == nil {
		err = c.countHeld(ctx)
	}
	if err != nil {
		c.unusable = true
		c.fail("state", err)
		return
	}
	c.okf("state", "%s is undamaged, and takes %s", c.State, humanize.Bytes(size))
	if state.NeedsMigration() {
		c.okf("state", "it is from an earlier release; the next run upgrades it, and that release then cannot open it")
	}
}

func (c *Checkup) countHeld(ctx context.Context) error {
	snapshot, err := c.state.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, stream := range snapshot.Streams {
		c.held[stream.Name] = stream.Records
	}
	return snapshot.Close()
}

func (c *Checkup) checkWorkspace(ctx context.Context) {
	if c.state == nil || c.unusable || c.SameWorkspace {
		return
	}
	if keyIsNew, err := sync.CheckWorkspace(ctx, c.Client, c.state, sync.Options{Search: c.Search, Reader: c.Reader}); err != nil {
		c.fail("workspace", err)
	} else if keyIsNew {
		c.okf("workspace", "the key or URL is new, and agrees with what the state holds")
	}
}

// writableFolder checks that a file could be written or created, and returns the nearest folder above it that exists.
func writableFolder(file string) (string, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	for path := file; ; path = filepath.Dir(path) {
		switch err := osfile.CheckWritable(path); {
		case err == nil && path != file:
			return path, nil
		case err != nil && (!errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path)): // a Windows drive may be missing
			return "", fmt.Errorf("this user cannot write to %s (%w): put that right, or choose another path", path, err)
		}
	}
}

func (c *Checkup) checkDestination(ctx context.Context, to sink.Sink) {
	finding, err := c.judgeDestination(ctx, to)
	if err != nil {
		c.fail("destination", fmt.Errorf("%s: %w", to, err))
		return
	}
	c.okf("destination", "%s %s", to, finding)
}

// rehearse makes a publish's own checks, as of --drop and --hash, which need records to go by.
func (c *Checkup) rehearse(ctx context.Context) {
	filled := slices.ContainsFunc(record.StreamNames(), func(stream string) bool { return c.held[stream] > 0 })
	if !filled || len(c.failures) > 0 {
		return
	}
	c.Publishing.Rehearse = true
	if _, err := sink.Publish(ctx, c.state, c.Sinks, c.Publishing); err != nil {
		c.fail("publish", err)
	}
}

func (c *Checkup) judgeDestination(ctx context.Context, to sink.Sink) (finding string, err error) {
	finding = "is readable (only a publish can prove write access)"
	if file, local := to.LocalFile(); local {
		if _, err := writableFolder(file); err != nil {
			return "", err
		}
		finding = "is writable"
	}
	ctx, cancel := context.WithTimeout(ctx, destinationTimeout)
	defer cancel()
	last, err := to.Last(ctx)
	if err != nil || last == nil {
		return finding + ", and holds no run yet", err
	}
	// A state that cannot be used has been reported, and cannot say what it published.
	options := c.Publishing
	options.TakeOver = options.TakeOver || c.unusable
	if _, _, err := options.Admit(ctx, c.state, last); err != nil {
		return "", err
	}
	return finding + ", and holds run " + last.Run, nil
}
