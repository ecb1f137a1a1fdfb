package finalize

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/internal/spool"
)

const (
	// roundPause is the rest after each open recording has had a turn.
	roundPause = 10 * time.Second
	// keepTime is how long a tally waits for its recording to be stored or written again.
	keepTime = 5 * time.Minute
)

// Ahead counts the results of open recordings as they grow. Counting is most of the work of storing, so little
// is then left to do when a whole round of matches stops. Nothing depends on it: storing counts what it has not.
type Ahead struct {
	Spool *spool.Spool
	// Strained returns an error while the node has no time to spare.
	Strained func() error

	mu       sync.Mutex
	readings map[spool.Key]*reading
}

// reading is a recording that has been counted up to a keyframe.
type reading struct {
	key     spool.Key
	written time.Time // when it was last seen to have a writer

	mu      sync.Mutex
	packets *spool.Follower // nil until it is opened
	tally   *tally          // nil once storing has taken it
}

// Run reads until ctx ends. In a cluster it does nothing, since each look at the spool would be a request to the store.
func (a *Ahead) Run(ctx context.Context) {
	var run keyframeRun
	for !a.Spool.Mirrored() && retry.Sleep(ctx, roundPause) == nil {
		for _, r := range a.open() {
			if a.Strained() == nil && ctx.Err() == nil {
				r.readOn(ctx, a.Spool, &run)
			}
		}
	}
}

// open returns a reading for each recording that is being written, and forgets those that nobody has come for.
func (a *Ahead) open() (open []*reading) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.readings == nil {
		a.readings = map[spool.Key]*reading{}
	}
	for _, key := range a.Spool.Writing() {
		r := a.readings[key]
		if r == nil {
			r = &reading{key: key, tally: new(tally)}
			a.readings[key] = r
		}
		r.written, open = time.Now(), append(open, r)
	}
	maps.DeleteFunc(a.readings, func(_ spool.Key, r *reading) bool { return time.Since(r.written) > keepTime })
	return open
}

// take hands over what has been counted of a recording, which may be nothing.
func (a *Ahead) take(key spool.Key) *tally {
	a.mu.Lock()
	r := a.readings[key]
	delete(a.readings, key)
	a.mu.Unlock()
	if r == nil {
		return new(tally)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tally
	r.tally = nil
	return t
}

// readOn counts up to the newest keyframe, from which the next turn can begin with no frame in memory.
// After an error of the spool, that turn tries again.
func (r *reading) readOn(ctx context.Context, s *spool.Spool, run *keyframeRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tally == nil || r.tally.err != nil {
		return
	}
	if r.packets == nil {
		var err error
		if r.packets, err = s.Follow(ctx, r.key, time.Time{}); err != nil {
			return
		}
	}
	p, err := r.packets.Next()
	if err != nil {
		return
	}
	c, newest := newCounter(r.tally, r.packets.Header(), p), r.packets.Bookmark(p)
	defer c.release()
	for run.clear(); c.err == nil && ctx.Err() == nil; {
		if p, err = r.packets.Next(); err != nil {
			break
		}
		if run.add(p); p.Keyframe() {
			for _, p := range run.packets {
				c.add(p)
			}
			newest = r.packets.Bookmark(p)
			run.clear()
		}
	}
	r.packets.Return(newest)
}

// keyframeRun has copies of the packets that wait for the next keyframe.
type keyframeRun struct {
	packets []demo.Packet
	data    []byte
}

func (r *keyframeRun) clear() { r.packets, r.data = r.packets[:0], r.data[:0] }

func (r *keyframeRun) add(p demo.Packet) {
	r.data = append(r.data, p...)
	r.packets = append(r.packets, r.data[len(r.data)-len(p):])
}
