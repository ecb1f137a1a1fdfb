package live

import (
	"context"
	"errors"
	"io"
	"time"
)

const (
	// backlog is how many batches a viewer may fall behind before it is dropped.
	backlog = 100
	// pulse is the longest time without a batch. An empty one then keeps proxies from closing the stream, and
	// shows the viewer that it is alive.
	pulse = 10 * time.Second
)

// Viewer is one reader's place in a feed.
type Viewer struct {
	hub     *Hub
	feed    *feed
	delay   time.Duration
	queue   chan Batch
	cause   error // set before queue is closed
	dropped chan struct{}
}

// Watch calls send with an empty batch, and then with each batch as it comes due.
// B is the type of the batches of the viewer's format. It returns nil at the end of the match.
func Watch[B any](ctx context.Context, v *Viewer, empty B, send func(B) error) error {
	silence := time.NewTimer(pulse)
	defer silence.Stop()
	for b := Batch(empty); b != nil; {
		if err := send(b.(B)); err != nil {
			return err
		}
		silence.Reset(pulse)
		select {
		case b = <-v.queue:
		case <-silence.C:
			b = empty
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case <-v.dropped: // which empties the queue, so b may not be the next in order
			return ErrSlow
		default:
		}
	}
	if errors.Is(v.cause, io.EOF) {
		return nil
	}
	return v.cause
}

// Delay returns how far behind the play the viewer is.
func (v *Viewer) Delay() time.Duration { return v.delay }

// Dropped is closed when the viewer has fallen too far behind, as it does while send blocks.
func (v *Viewer) Dropped() <-chan struct{} { return v.dropped }

// Leave gives up the viewer's place.
func (v *Viewer) Leave() {
	v.hub.mu.Lock()
	defer v.hub.mu.Unlock()
	v.remove(context.Canceled)
}

// offer needs the hub's lock, and never waits.
func (v *Viewer) offer(b Batch) {
	if v.cause != nil {
		return
	}
	select {
	case v.queue <- b:
		v.feed.viewers[v] = true
	default:
		close(v.dropped)
		v.remove(ErrSlow)
		v.hub.dropCount.Inc()
		for range v.queue { // a stuck viewer must not keep these in memory
		}
	}
}

// remove needs the hub's lock, and can be repeated.
func (v *Viewer) remove(cause error) {
	if v.cause == nil {
		v.cause = cause
		close(v.queue)
		delete(v.feed.viewers, v)
		v.hub.viewerCount.Dec()
	}
}
