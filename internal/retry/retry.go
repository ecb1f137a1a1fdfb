// Package retry has the pauses between tries.
package retry

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff doubles its pause with each failure, from First up to Longest.
type Backoff struct{ First, Longest time.Duration }

// After returns how long to pause after a number of failures in a row, from 0. It
// takes up to half off at random, which keeps a fleet from coming back all at once.
func (b Backoff) After(failures int) time.Duration {
	pause := min(b.First<<min(failures, 24), b.Longest)
	return pause/2 + rand.N(pause/2+1)
}

// Sleep waits for d, or returns the cause of ctx's end.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}

// Repeat calls fn at once, and then after each pause until it is done or ctx ends.
func Repeat(ctx context.Context, pause time.Duration, fn func() (done bool)) {
	for !fn() && Sleep(ctx, pause) == nil {
	}
}
