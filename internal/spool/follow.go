package spool

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/q3mvd/mvd/demo"
)

// ErrCaughtUp says that a follower has read all that is durable so far.
var ErrCaughtUp = errors.New("no newer frames yet")

// Follower reads a recording while any node writes it. It keeps at most one segment in memory, and never makes
// the writer wait.
type Follower struct {
	ctx    context.Context
	from   segmentStore
	key    Key
	header demo.Header
	first  time.Time // keyframes before this are skipped

	number   int
	read     int64 // where in that segment the scanner's data begins
	complete bool  // the segment had a successor when it was read
	scanner

	tails  *tails // nil if it reads only what is durable
	tail   *tail  // set once it has gone over to the writer's memory
	recent int    // the number of the next packet there
}

// Follow opens a recording at the last keyframe captured at or before a time,
// or at its first. ctx covers all its reads.
func (s *Spool) Follow(ctx context.Context, key Key, from time.Time) (*Follower, error) {
	f := &Follower{ctx: ctx, from: s.durable, key: key}
	if err := f.seek(from); err != nil {
		return nil, fmt.Errorf("spool %s: %w", key, err)
	}
	return f, nil
}

// FollowClosely is [Spool.Follow] for a reader who cannot wait for the next sync. If this node writes the
// recording, then once the follower has caught up it gets each packet as soon as that is added. It returns
// [ErrGone] if it then falls far behind or the writer fails, and has to be opened again.
func (s *Spool) FollowClosely(ctx context.Context, key Key, from time.Time) (*Follower, error) {
	f, err := s.Follow(ctx, key, from)
	if err == nil {
		f.tails = &s.tails
	}
	return f, err
}

// InMemory reports whether the follower reads the writer's memory, where a look for news costs next to nothing.
func (f *Follower) InMemory() bool { return f.tail != nil }

// Header describes the recording. Each keyframe packet has the configstrings.
func (f *Follower) Header() demo.Header { return f.header }

// Next returns the next packet, which is valid until the next call. It returns [ErrCaughtUp] when there is
// none yet, io.EOF when the recording has ended, and [ErrGone] once it has left the spool for the store.
func (f *Follower) Next() (demo.Packet, error) {
	for f.tail == nil {
		p, _, err := f.next()
		switch {
		case errors.Is(err, errDrained):
			if err := f.refill(); err != nil && (!errors.Is(err, ErrCaughtUp) || !f.joinTail()) {
				return nil, err
			}
		case err == nil && p.Wall().Before(f.first):
			f.damaged = true
		default:
			f.first = time.Time{}
			return p, err
		}
	}
	p, err := f.tail.packet(f.recent)
	if err == nil {
		f.recent++
	}
	return p, err
}

// joinTail goes over to the writer's memory, if that has the packet after the last durable one.
func (f *Follower) joinTail() (joined bool) {
	if f.tails == nil || f.damaged {
		return false
	}
	t := f.tails.of(f.key)
	if t == nil {
		return false
	}
	if f.recent, joined = t.find(f.at); joined {
		f.tail = t
	}
	return joined
}

func (f *Follower) refill() (err error) {
	if f.read += int64(f.offset); f.complete {
		f.damaged = f.damaged || f.offset < len(f.data)
		f.number, f.read = f.number+1, 0
	}
	buffer := f.data
	f.feed(buffer[:0])
	// Look for the next segment before reading this one. If there is one, this one can no longer grow.
	if f.complete, err = f.from.has(f.ctx, f.key, f.number+1); err != nil {
		return err
	}
	data, err := f.from.read(f.ctx, f.key, f.number, f.read, buffer)
	if err != nil {
		f.complete = false
		return err
	}
	if _, more := findBlock(data, 0); !more && !f.complete {
		return ErrCaughtUp
	}
	f.feed(data)
	return nil
}

func (f *Follower) seek(to time.Time) error {
	numbers, err := f.from.numbers(f.ctx, f.key)
	if err != nil {
		return err
	}
	var buffer []byte
	scan := func(i int) *scanner {
		if err == nil {
			buffer, err = f.from.read(f.ctx, f.key, numbers[i], 0, buffer)
		}
		return &scanner{data: buffer}
	}
	if len(numbers) == 0 {
		return ErrGone
	}
	opening := scan(0)
	if _, _, _ = opening.next(); opening.meta == nil { // only the record before the first packet counts
		return errors.Join(ErrGone, err)
	}
	f.header, f.number = opening.meta.Header(), numbers[0]

	// A block's position is that of its last frame, so the time can still lie in this segment.
	later := sort.Search(len(numbers), func(i int) bool {
		b, ok := findBlock(scan(i).data, 0)
		return !ok || b.at.Wall.After(to)
	})
	for i := min(later, len(numbers)-1); i >= 0 && f.first.IsZero() && err == nil; i-- {
		f.number, f.first = numbers[i], lastKeyframe(scan(i), to)
	}
	f.damaged = true // a segment can begin between two keyframes, so skip to the next
	return err
}

// lastKeyframe returns when the last keyframe up to a time was captured, or zero.
func lastKeyframe(s *scanner, limit time.Time) (wall time.Time) {
	for {
		p, _, err := s.next()
		if err != nil || p.Wall().After(limit) {
			return wall
		}
		if p.Keyframe() {
			wall = p.Wall()
		}
	}
}
