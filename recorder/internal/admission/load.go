// Package admission says whether a node can take more work: whether its disk can
// be written, and whether it keeps up with what it has.
package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/q3mvd/mvd/internal/retry"
)

// ErrFull says that a new match would put the running ones at risk.
var ErrFull = errors.New("no room for another match")

const (
	// halfLife is how fast an average decays when it gets no samples, so that an old burst stops counting.
	halfLife = 5 * time.Second
	// turnInterval is how often the scheduler's delay is sampled.
	turnInterval = 100 * time.Millisecond
	// burstTime is how long a node may be behind before it refuses new matches.
	burstTime = 5 * time.Second
)

// Load tells whether the node is falling behind, from how long work waits for the disk, the catalog and the
// processors. Each limit is low enough to be reached while the node can still catch up.
type Load struct {
	// Syncs measures how late streams' syncs end. Commits measures how long their transactions take.
	Syncs, Commits Wait
	turns          Wait
	behindFor      atomic.Int64 // a time.Duration
}

// NewLoad returns the load of an idle node.
func NewLoad() *Load {
	return &Load{
		Syncs:   Wait{what: "its disk", limit: 500 * time.Millisecond, span: 256, fades: true},
		Commits: Wait{what: "its catalog", limit: 3 * time.Second, span: 64, fades: true},
		turns:   Wait{what: "a processor", limit: 50 * time.Millisecond, span: 64},
	}
}

// ByResource returns each wait by what is waited for.
func (l *Load) ByResource() map[string]*Wait {
	return map[string]*Wait{"disk": &l.Syncs, "catalog": &l.Commits, "processor": &l.turns}
}

// Strained returns an error while the node is close to falling behind.
func (l *Load) Strained() error { return l.over(0.5) }

// Behind returns an error while the node is falling behind.
func (l *Load) Behind() error { return l.over(1) }

// Overloaded returns an error once the node has been behind for burstTime without a break. The starts of a
// round may put it behind for a shorter time, and must not be refused for that.
func (l *Load) Overloaded() error {
	if err := l.over(1); err != nil && time.Duration(l.behindFor.Load()) >= burstTime {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return nil
}

// over returns an error while any wait is above a share of its limit.
func (l *Load) over(share float64) error {
	return cmp.Or(l.turns.over(share), l.Syncs.over(share), l.Commits.over(share))
}

// Run measures the scheduler's delay until ctx ends. Sync latency alone
// does not show a shortage of processors, as timers skip the scheduler's queue.
func (l *Load) Run(ctx context.Context) {
	caughtUp := time.Now()
	retry.Repeat(ctx, turnInterval, func() bool {
		began := time.Now()
		runtime.Gosched()
		l.turns.Note(time.Since(began))
		if l.over(1) == nil {
			caughtUp = time.Now()
		}
		l.behindFor.Store(int64(time.Since(caughtUp)))
		return false
	})
}

// Wait is a moving average of waiting times. A few very long ones move it only a little.
type Wait struct {
	what  string
	limit time.Duration
	span  int // in samples
	fades bool

	mu      sync.Mutex
	mean    time.Duration
	sampled time.Time
}

// Note adds a wait to the average.
func (d *Wait) Note(wait time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	mean := d.faded()
	d.mean, d.sampled = mean+(min(wait, 4*d.limit)-mean)/time.Duration(d.span), time.Now()
}

// Average returns the recent average.
func (d *Wait) Average() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.faded()
}

func (d *Wait) faded() time.Duration {
	if !d.fades {
		return d.mean
	}
	return time.Duration(float64(d.mean) * math.Exp2(-time.Since(d.sampled).Seconds()/halfLife.Seconds()))
}

func (d *Wait) over(share float64) error {
	if wait := d.Average(); float64(wait) > share*float64(d.limit) {
		return fmt.Errorf("this node waits %v for %s", wait.Round(time.Millisecond), d.what)
	}
	return nil
}
