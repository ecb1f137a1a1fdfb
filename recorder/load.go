package recorder

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"
)

const (
	// halfLife fades the averages whose samples can become rare, so that an old
	// burst does not go on refusing matches.
	halfLife = 5 * time.Second
	// turnInterval is how often the wait for a processor is sampled.
	turnInterval = 100 * time.Millisecond
)

// load knows whether the node is falling behind, by how long work waits for the
// disk, the catalog and the processors. The limits let a whole round's matches
// start at once, and are reached before a queue grows without end.
type load struct{ syncs, commits, turns delay }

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

// check returns an error while the node is falling behind.
func (l *load) check() error {
	if err := l.over(1); err != nil {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return nil
}

// over returns an error while any wait is above a share of its limit.
func (l *load) over(share float64) error {
	return cmp.Or(l.turns.over(share), l.syncs.over(share), l.commits.over(share))
}

// sampleTurns times the scheduler's queue until ctx ends. Timers pass that
// queue by, so syncs can be on time while everything else is starved.
func (l *load) sampleTurns(ctx context.Context) {
	repeat(ctx, turnInterval, func() bool {
		began := time.Now()
		runtime.Gosched()
		l.turns.note(time.Since(began))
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
