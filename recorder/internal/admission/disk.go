package admission

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrUnavailable says that the node is stopping, or that its disk, store or database is failing.
var ErrUnavailable = errors.New("the recorder is unavailable")

// probeLife is how long the result of a test write is reused.
const probeLife = time.Second

// Disk knows whether the node's disk can be written.
type Disk struct {
	// Probe makes a test write.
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

// Recheck makes the next call test the disk again.
func (d *Disk) Recheck() {
	d.probing.Lock()
	defer d.probing.Unlock()
	if d.diskErr == nil {
		d.probed = time.Time{}
	}
}

// StillFailing tests the disk again if its last test failed. Otherwise it returns nil with no test.
func (d *Disk) StillFailing() error {
	d.probing.Lock()
	well := d.diskErr == nil
	d.probing.Unlock()
	if well {
		return nil
	}
	return d.Check()
}
