package sink_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"

	"odysync/sink"
	"odysync/sink/folder"
)

// smallDisk is a store that is full while it holds a number of files.
type smallDisk struct {
	folder.Store
	dir   string
	files int
}

func (d smallDisk) Put(ctx context.Context, name string, fill func(io.Writer) error) error {
	if len(readFolder(d.dir)) >= d.files {
		return syscall.ENOSPC
	}
	return d.Store.Put(ctx, name, fill)
}

func TestKeepMakesRoomOnAFullDisk(t *testing.T) {
	forEach(t, []string{"jsonl"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		for range 4 {
			w.publish()
		}
		newest := w.manifest().Run
		onDiskFor := func(files int) error {
			to := must(w.sinks())[0].(*folder.Sink)
			to.Store = smallDisk{to.Store, w.dir, files}
			_, err := w.runTo(w.Context(), w.state, []sink.Sink{to})
			return err
		}
		full := len(w.files())
		wantError(w, onDiskFor(full), syscall.ENOSPC.Error())

		w.Open.Keep = 1
		wantError(w, onDiskFor(0), syscall.ENOSPC.Error())
		equal(w, "runs after a publish that still failed", w.runs(), []string{newest})
		w.holds("contacts", row{"id": "a"})

		check(onDiskFor(full))
		equal(w, "runs", w.runs(), []string{w.manifest().Run})
		w.noStrays()
	})
}

func (w *world) runs() (runs []string) {
	for name := range w.files() {
		if run, _, inside := strings.Cut(name, "/"); inside {
			runs = append(runs, run)
		}
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}
