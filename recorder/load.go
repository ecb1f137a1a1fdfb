package recorder

import (
	"fmt"
	"sync"
	"time"
)

const (
	// maxDelay is how long syncs or commits may wait, on average, before the node
	// takes nothing new. Any more would take acknowledgements past a second and a half.
	maxDelay = 500 * time.Millisecond
	// delayLife is how long an average counts with no new sample.
	delayLife = 5 * time.Second
	// Each average spans this many samples. Commits are rarer than syncs.
	syncSpan, commitSpan = 256, 64
)

// load knows whether the node is falling behind. Syncs run late when the disk or
// the processors are short. A commit passes several queues, so it shows that
// sooner, and also shows a slow database.
type load struct{ syncs, commits delay }

func (l *load) noteSync(due time.Time)     { l.syncs.note(time.Since(due), syncSpan) }
func (l *load) noteCommit(began time.Time) { l.commits.note(time.Since(began), commitSpan) }

// check returns an error while the node is falling behind.
func (l *load) check() error {
	if late := l.syncs.average(); late > maxDelay {
		return fmt.Errorf("%w: this node is syncing %v late", ErrFull, late.Round(time.Millisecond))
	}
	if wait := l.commits.average(); wait > maxDelay {
		return fmt.Errorf("%w: this node waits %v for its catalog", ErrFull, wait.Round(time.Millisecond))
	}
	return nil
}

// delay is a moving average, which a few long waits do not sway.
type delay struct {
	mu      sync.Mutex
	mean    time.Duration
	sampled time.Time
}

func (d *delay) note(wait time.Duration, span int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expire()
	d.mean += (min(wait, 4*maxDelay) - d.mean) / time.Duration(span)
	d.sampled = time.Now()
}

func (d *delay) average() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expire()
	return d.mean
}

func (d *delay) expire() {
	if time.Since(d.sampled) > delayLife {
		d.mean = 0
	}
}
