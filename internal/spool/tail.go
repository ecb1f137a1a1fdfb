package spool

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/q3mvd/mvd/demo"
)

const (
	// tailSpan is longer than packets take to reach the mirror, so that a follower can step from there to the tail.
	tailSpan = 2 * mirrorInterval
	// tailSize bounds the tail of a log that is catching up.
	tailSize = 4 << 20
	// tailLinger is how long a tail is kept when nobody reads it. It outlasts a follower's wait for a delayed frame.
	tailLinger = tailSpan
)

// tail has a writer's latest packets in memory, for followers who cannot wait until they are durable. It is
// empty until one asks for it, and until then costs the writer one atomic read a packet.
type tail struct {
	wanted atomic.Bool

	mu      sync.Mutex
	asked   time.Time
	packets []recent
	first   int // the number of packets[0]
	size    int
	end     error // what follows the last packet, once the writer is done
}

// recent is a packet, with the writer's position before it.
type recent struct {
	packet demo.Packet
	before Position
}

func (p Position) equal(q Position) bool {
	return p.Sequence == q.Sequence && p.SinceKeyframe == q.SinceKeyframe && p.Wall.UnixMicro() == q.Wall.UnixMicro()
}

func (t *tail) add(p demo.Packet, before Position) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.asked) > tailLinger {
		t.wanted.Store(false)
		t.packets, t.first, t.size = nil, t.first+len(t.packets)+1, 0 // this packet is missed too
		return
	}
	t.packets, t.size = append(t.packets, recent{bytes.Clone(p), before}), t.size+len(p)
	for t.size > tailSize || p.Wall().Sub(t.packets[0].packet.Wall()) > tailSpan {
		t.size -= len(t.packets[0].packet)
		t.packets[0] = recent{}
		if t.packets, t.first = t.packets[1:], t.first+1; len(t.packets) == 0 {
			return
		}
	}
}

// finish says what follows the last packet. The first call counts.
func (t *tail) finish(end error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.end == nil {
		t.end = end
	}
}

// find asks the writer to keep a tail, and returns the number of the packet that follows a position, if it has that.
func (t *tail) find(after Position) (number int, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asked = time.Now()
	t.wanted.Store(true)
	i := slices.IndexFunc(t.packets, func(r recent) bool { return r.before.equal(after) })
	return t.first + i, i >= 0
}

// packet returns a packet by its number, as [Follower.Next] does.
func (t *tail) packet(number int) (demo.Packet, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asked = time.Now()
	switch i := number - t.first; {
	case i < 0:
		return nil, ErrGone
	case i < len(t.packets):
		return t.packets[i].packet, nil
	case t.end != nil:
		return nil, t.end
	}
	return nil, ErrCaughtUp
}

// tails has the tail of each recording that this node writes.
type tails struct {
	mu    sync.Mutex
	byKey map[Key]*tail
}

func (all *tails) begin(key Key) *tail {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey == nil {
		all.byKey = map[Key]*tail{}
	}
	all.byKey[key] = new(tail)
	return all.byKey[key]
}

// release ends a writer's tail. Unless the recording was closed, its last packets may never become durable, so
// its followers have to begin again.
func (all *tails) release(key Key, t *tail, closed bool) {
	if closed {
		t.finish(io.EOF)
	}
	t.finish(ErrGone)
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey[key] == t {
		delete(all.byKey, key)
	}
}

// of returns nil for a recording that this node does not write.
func (all *tails) of(key Key) *tail {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byKey[key]
}

// Writing lists the recordings that this node has a writer for.
func (s *Spool) Writing() []Key {
	s.tails.mu.Lock()
	defer s.tails.mu.Unlock()
	return slices.Collect(maps.Keys(s.tails.byKey))
}
