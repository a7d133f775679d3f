package job

import (
	"context"
	"errors"

	"odysync/record/history"
	"odysync/sink"
	"odysync/sink/extract"
	"odysync/sink/folder"
)

// Extract writes one person's history into a store. It holds the publish lock, so that nobody is erased meanwhile.
func (r Runner) Extract(ctx context.Context, options sink.Options, request extract.Request, store folder.Store) (result extract.Result, err error) {
	err = r.Do(ctx, Task{Command: "extract", Locks: []string{PublishLock}}, func(ctx context.Context, run *Run) (err error) {
		if options.Demo, err = HoldsDemo(ctx, run.State); err != nil {
			return err
		}
		result, err = extract.Write(ctx, run.State, options, request, store)
		if errors.Is(err, history.ErrNoSuchPerson) {
			return WithExit(ExitSettings, err)
		}
		return err
	})
	return result, err
}
