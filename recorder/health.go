package recorder

import (
	"fmt"
	"sync"
	"time"
)

// probeLife is how long a try of the disk counts.
const probeLife = time.Second

// health knows whether the node's disk can be written.
type health struct {
	probe func() error

	probing sync.Mutex
	probed  time.Time
	diskErr error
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
