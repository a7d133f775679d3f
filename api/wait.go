package api

import (
	"context"
	"math/rand/v2"
	"time"
)

// backoff is the delay after a number of earlier failures in a row: 0.2 s,
// doubling up to 20 s, less up to half for jitter.
func backoff(failures int) time.Duration {
	delay := min(200*time.Millisecond<<min(failures, 10), 20*time.Second)
	return delay - rand.N(delay/2)
}

// Sleep waits for d, or returns the cause of ctx's end.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
