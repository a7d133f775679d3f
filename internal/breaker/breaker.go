// Package breaker tells an outage from a few bad items, by counting failures in a row.
package breaker

import "sync/atomic"

// Breaker is safe for concurrent use.
type Breaker struct {
	limit  int64
	inARow atomic.Int64
}

// New returns a Breaker that trips at limit failures in a row.
func New(limit int) *Breaker { return &Breaker{limit: int64(limit)} }

// Success ends a row of failures.
func (b *Breaker) Success() { b.inARow.Store(0) }

// Failure counts a failure, and reports whether the work should stop.
func (b *Breaker) Failure() (tripped bool) { return b.inARow.Add(1) >= b.limit }
