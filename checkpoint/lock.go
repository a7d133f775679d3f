package checkpoint

import (
	"context"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

// Lock claims one kind of work on this state, such as "fetch" or "send",
// waiting for at most patience. The kernel drops the lock when its process
// dies, so nothing ever needs unlocking by hand.
func (s *State) Lock(ctx context.Context, work string, patience time.Duration) (unlock func(), err error) {
	lock := flock.New(s.db.Path+"."+work+".lock", flock.SetPermissions(0o600))
	for deadline := time.Now().Add(patience); ; {
		locked, err := lock.TryLock()
		switch {
		case err != nil:
			return nil, fmt.Errorf("lock the state: %w: check that this user can write to its folder", err)
		case locked:
			return func() { _ = lock.Unlock() }, nil
		case !time.Now().Before(deadline):
			return nil, fmt.Errorf("%w: another odysync is running a %s on %s: run again when it has ended, or wait for it with --lock-wait", ErrInUse, work, s.db.Path)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
