package admission

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrUnavailable says that the node is stopping, or that its disk, store or database is failing.
var ErrUnavailable = errors.New("the recorder is unavailable")

// probeLife is how long a try of the disk counts.
const probeLife = time.Second

// Disk knows whether the node's disk can be written.
type Disk struct {
	// Probe tries the disk out.
	Probe func() error

	probing sync.Mutex
	probed  time.Time
	diskErr error
}

// Check returns why the disk cannot be written, or nil.
func (d *Disk) Check() error {
	d.probing.Lock()
	defer d.probing.Unlock()
	if time.Since(d.probed) >= probeLife {
		if d.diskErr = d.Probe(); d.diskErr != nil {
			d.diskErr = fmt.Errorf("%w: its disk is full or failing: %w", ErrUnavailable, d.diskErr)
		}
		d.probed = time.Now()
	}
	return d.diskErr
}

// Doubt makes the next call try the disk again.
func (d *Disk) Doubt() {
	d.probing.Lock()
	defer d.probing.Unlock()
	if d.diskErr == nil {
		d.probed = time.Time{}
	}
}

// StillFailing is Check for a disk that failed its last try. It does not try a disk that passed.
func (d *Disk) StillFailing() error {
	d.probing.Lock()
	well := d.diskErr == nil
	d.probing.Unlock()
	if well {
		return nil
	}
	return d.Check()
}
