package recorder

import (
	"fmt"
	"sync"
	"time"
)

const (
	// probeLife is how long a try of the disk counts.
	probeLife = time.Second
	// maxLateness is how late syncs may be, on average, before new matches are
	// refused. Any more would take acknowledgements past a second and a half.
	maxLateness = 500 * time.Millisecond
	// latenessWeight is the number of syncs that the average spans.
	latenessWeight = 256
	// latenessLife is how long the average counts with no new sync.
	latenessLife = 5 * time.Second
)

// health knows whether the node can take on more.
type health struct {
	probe func() error

	probing sync.Mutex
	probed  time.Time
	diskErr error

	mu       sync.Mutex
	lateness time.Duration
	sampled  time.Time
}

// disk returns why the disk cannot be written, or nil.
func (h *health) disk() error {
	h.probing.Lock()
	defer h.probing.Unlock()
	if time.Since(h.probed) >= probeLife {
		if h.diskErr = h.probe(); h.diskErr != nil {
			h.diskErr = fmt.Errorf("%w: its disk is full or failing: %w", ErrUnavailable, h.diskErr)
		}
		h.probed = time.Now()
	}
	return h.diskErr
}

// doubt makes the next call try the disk again.
func (h *health) doubt() {
	h.probing.Lock()
	defer h.probing.Unlock()
	if h.diskErr == nil {
		h.probed = time.Time{}
	}
}

// failing is disk, but it leaves alone a disk that was well when last tried.
func (h *health) failing() error {
	h.probing.Lock()
	well := h.diskErr == nil
	h.probing.Unlock()
	if well {
		return nil
	}
	return h.disk()
}

// noteLateness takes how long after it was due a sync ended. That grows when
// either the processors or the disk fall behind.
func (h *health) noteLateness(late time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.sampled) > latenessLife {
		h.lateness = 0
	}
	h.lateness += (min(late, 4*maxLateness) - h.lateness) / latenessWeight
	h.sampled = time.Now()
}

// load returns an error while the node is falling behind.
func (h *health) load() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lateness > maxLateness && time.Since(h.sampled) <= latenessLife {
		return fmt.Errorf("%w: this node is syncing %v late", ErrFull, h.lateness.Round(time.Millisecond))
	}
	return nil
}
