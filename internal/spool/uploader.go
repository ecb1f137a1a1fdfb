package spool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/q3mvd/mvd/internal/retry"
)

// uploadLimit ends an attempt that the store does not answer.
const uploadLimit = 30 * time.Second

// uploadBackoff does not grow, since a session waits only a few seconds for the store.
var uploadBackoff = retry.Backoff{First: 750 * time.Millisecond, Longest: 750 * time.Millisecond}

// segment is a complete segment on the disk.
type segment struct {
	number   int
	sequence uint64 // of its last frame
}

// uploader moves one recording's complete segments to the mirror, in order.
// While the store is away they wait on the disk, which is the queue's bound.
type uploader struct {
	spool  *Spool
	key    Key
	cancel context.CancelFunc
	ctx    context.Context

	mu      sync.Mutex
	queue   []segment
	idle    chan struct{} // closed when the goroutine has ended
	durable uint64
	err     error // of the last attempt
}

func newUploader(s *Spool, key Key, durable uint64) *uploader {
	u := &uploader{spool: s, key: key, durable: durable, idle: make(chan struct{})}
	u.ctx, u.cancel = context.WithCancel(context.Background())
	close(u.idle)
	return u
}

func (u *uploader) add(s segment) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.queue = append(u.queue, s); len(u.queue) == 1 {
		u.idle = make(chan struct{})
		go u.run(s, u.idle)
	}
}

func (u *uploader) run(next segment, idle chan struct{}) {
	defer close(idle)
	for more := true; more; {
		attempt, cancel := context.WithTimeout(u.ctx, uploadLimit)
		err := u.spool.upload(attempt, u.key, next.number)
		cancel()
		next, more = u.note(err)
		if err != nil && more && retry.Sleep(u.ctx, uploadBackoff.After(0)) != nil {
			return
		}
	}
}

// note takes the result of an attempt, and returns what to try next.
func (u *uploader) note(err error) (next segment, more bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.err = err; err == nil {
		u.durable, u.queue = u.queue[0].sequence, u.queue[1:]
	}
	if len(u.queue) == 0 || errors.Is(err, ErrFenced) {
		return segment{}, false
	}
	return u.queue[0], true
}

// status returns the last durable entry, and the last attempt's error.
func (u *uploader) status() (uint64, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.durable, u.err
}

// wait returns nil once every segment is in the mirror.
func (u *uploader) wait(ctx context.Context) error {
	u.mu.Lock()
	idle := u.idle
	u.mu.Unlock()
	select {
	case <-idle:
		_, err := u.status()
		return err
	case <-ctx.Done():
		_, err := u.status()
		return fmt.Errorf("waiting for the store: %w", errors.Join(err, ctx.Err()))
	}
}

// stop gives up, and returns when no upload is under way.
func (u *uploader) stop() {
	u.cancel()
	_ = u.wait(context.Background()) // what is left stays on the disk for Resume
}

// upload moves a segment from the disk to the mirror.
func (s *Spool) upload(ctx context.Context, key Key, number int) error {
	data, err := s.disk.read(ctx, key, number, 0, nil)
	if err != nil {
		return err
	}
	if err := s.mirror.put(ctx, key, number, data); err != nil {
		return err
	}
	return s.disk.removeSegment(key, number, int64(len(data)))
}
