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

// Header describes the recording. Each keyframe packet has the configstrings.
func (f *Follower) Header() demo.Header { return f.header }

// Next returns the next packet, which is valid until the next call. It returns [ErrCaughtUp] when there is
// none yet, io.EOF when the recording has ended, and [ErrGone] once it has left the spool for the store.
func (f *Follower) Next() (demo.Packet, error) {
	for {
		p, _, err := f.next()
		switch {
		case errors.Is(err, errDrained):
			if err := f.refill(); err != nil {
				return nil, err
			}
		case err == nil && p.Wall().Before(f.first):
			f.damaged = true
		default:
			f.first = time.Time{}
			return p, err
		}
	}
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
