package job

import (
	"context"
	"errors"
	"time"

	"odysync/checkpoint"
)

// Backup writes a checked copy of the state to path, and reports how that ended.
// It takes no lock, so it also works during a run.
func (r Runner) Backup(ctx context.Context, path string) error {
	summary := Summary{Command: "backup", Started: time.Now()}
	state, err := checkpoint.OpenExisting(ctx, r.StatePath)
	if err == nil {
		err = state.Backup(ctx, path)
	}
	summary.Err = err
	r.report(context.WithoutCancel(ctx), state, summary)
	if state != nil {
		err = errors.Join(err, state.Close())
	}
	return err
}
