package recorder

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// halfLife fades the averages whose samples can become rare, so that an old
	// burst does not go on refusing matches.
	halfLife = 5 * time.Second
	// turnInterval is how often the wait for a processor is sampled.
	turnInterval = 100 * time.Millisecond
	// burstTime is how long a node may be behind before it refuses new matches.
	burstTime = 5 * time.Second
)

// load knows whether the node is falling behind, by how long work waits for the
// disk, the catalog and the processors. The limits let a whole round's matches
// start at once, and are reached before a queue grows without end.
type load struct {
	syncs, commits, turns delay
	behindFor             atomic.Int64 // a time.Duration
}

func newLoad() *load {
	return &load{
		syncs:   delay{what: "its disk", limit: 500 * time.Millisecond, span: 256, fades: true},
		commits: delay{what: "its catalog", limit: 3 * time.Second, span: 64, fades: true},
		turns:   delay{what: "a processor", limit: 50 * time.Millisecond, span: 64},
	}
}

func (l *load) byResource() map[string]*delay {
	return map[string]*delay{"disk": &l.syncs, "catalog": &l.commits, "processor": &l.turns}
}

// overloaded returns an error once the node has been behind for longer than a
// round's starts explain, although it has turned away all other work meanwhile.
func (l *load) overloaded() error {
	if err := l.over(1); err != nil && time.Duration(l.behindFor.Load()) >= burstTime {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return nil
}

// over returns an error while any wait is above a share of its limit.
func (l *load) over(share float64) error {
	return cmp.Or(l.turns.over(share), l.syncs.over(share), l.commits.over(share))
}

// sampleTurns measures the scheduler's delay until ctx ends. Sync latency alone
// does not show a shortage of processors, as timers skip the scheduler's queue.
func (l *load) sampleTurns(ctx context.Context) {
	caughtUp := time.Now()
	repeat(ctx, turnInterval, func() bool {
		began := time.Now()
		runtime.Gosched()
		l.turns.note(time.Since(began))
		if l.over(1) == nil {
			caughtUp = time.Now()
		}
		l.behindFor.Store(int64(time.Since(caughtUp)))
		return false
	})
}

// delay is a moving average of waits, which a few long ones do not sway.
type delay struct {
	what  string
	limit time.Duration
	span  int // in samples
	fades bool

	mu      sync.Mutex
	mean    time.Duration
	sampled time.Time
}

func (d *delay) note(wait time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	mean := d.faded()
	d.mean, d.sampled = mean+(min(wait, 4*d.limit)-mean)/time.Duration(d.span), time.Now()
}

func (d *delay) average() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.faded()
}

func (d *delay) faded() time.Duration {
	if !d.fades {
		return d.mean
	}
	return time.Duration(float64(d.mean) * math.Exp2(-time.Since(d.sampled).Seconds()/halfLife.Seconds()))
}

func (d *delay) over(share float64) error {
	if wait := d.average(); float64(wait) > share*float64(d.limit) {
		return fmt.Errorf("this node waits %v for %s", wait.Round(time.Millisecond), d.what)
	}
	return nil
}
