package finalize

import (
	"maps"
	"sync"
	"time"

	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/spool"
)

// keepTime is how long a result waits for its recording to be stored. Another node may do that.
const keepTime = 10 * time.Minute

// Results has the results that sessions have counted while they recorded. They only save time: without one,
// storing reads the file, which takes three times as long as all the rest. The zero value is ready for use.
type Results struct {
	mu    sync.Mutex
	byKey map[spool.Key]result
}

type result struct {
	*stats.Outcome
	closed time.Time
}

// Put keeps the result of a recording that has just been closed. outcome may be nil.
func (r *Results) Put(key spool.Key, outcome *stats.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byKey == nil {
		r.byKey = map[spool.Key]result{}
	}
	now := time.Now()
	maps.DeleteFunc(r.byKey, func(_ spool.Key, old result) bool { return now.Sub(old.closed) > keepTime })
	r.byKey[key] = result{outcome, now}
}

// take returns a recording's result, or nil unless that covers this many frames.
func (r *Results) take(key spool.Key, frames int) *stats.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.byKey[key].Outcome
	if delete(r.byKey, key); found == nil || found.Stats.Frames != frames {
		return nil
	}
	return found
}
