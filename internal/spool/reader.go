package spool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/q3mvd/mvd/demo"
)

// errDrained says that a scanner needs more data.
var errDrained = errors.New("no more blocks")

// scanner takes packets out of the data that it is fed, and steps over damage.
type scanner struct {
	data    []byte
	offset  int // in data, after the last good block
	records records
	at      Position // after the last good block
	damaged bool     // packets are being skipped up to the next keyframe
	flawed  bool     // data had a bad block
	meta    *Meta
	end     *End
}

func (s *scanner) feed(data []byte) { s.data, s.offset, s.records, s.flawed = data, 0, nil, false }

// next returns the next packet, and whether some were lost before it. The
// closing record gives io.EOF.
func (s *scanner) next() (p demo.Packet, lost bool, err error) {
	for s.end == nil {
		kind, data, ok := s.records.next()
		switch {
		case !ok:
			err = s.nextBlock()
		case kind == recordMeta:
			err = json.Unmarshal(data, &s.meta)
		case kind == recordEnd:
			err = json.Unmarshal(data, &s.end)
		case kind == recordPacket && (!s.damaged || demo.Packet(data).Keyframe()):
			lost, s.damaged = s.damaged, false
			return data, lost, nil
		}
		if err != nil {
			return nil, false, err
		}
	}
	return nil, s.damaged, io.EOF
}

func (s *scanner) nextBlock() error {
	b, ok := findBlock(s.data, s.offset)
	switch {
	case !ok:
		return errDrained
	case b.version != version:
		return ErrVersion
	case b.start != s.offset:
		s.damaged, s.flawed = true, true
	}
	s.offset, s.records, s.at = b.end, b.records, b.at
	return nil
}

// segments is a pool of buffers, each for one segment that is being read.
var segments = sync.Pool{New: func() any { return new([]byte) }}

// Reader reads a recording that nobody writes any more.
type Reader struct {
	ctx     context.Context
	spool   *Spool
	key     Key
	numbers []int // the segments still to read
	number  int
	damage  int
	scanner
}

// Read opens a recording, or returns [ErrGone]. ctx covers all its reads.
func (s *Spool) Read(ctx context.Context, key Key) (*Reader, error) {
	numbers, err := s.durable.numbers(ctx, key)
	if err == nil && len(numbers) == 0 {
		err = ErrGone
	}
	if err != nil {
		return nil, fmt.Errorf("spool %s: %w", key, err)
	}
	r := &Reader{ctx: ctx, spool: s, key: key, numbers: numbers}
	r.feed((*segments.Get().(*[]byte))[:0])
	return r, nil
}

// Close gives up the reader's memory, which its packets are in.
func (r *Reader) Close() {
	segments.Put(new(r.data))
	r.feed(nil)
}

// Meta returns the opening record once Next has passed it, or nil.
func (r *Reader) Meta() *Meta { return r.meta }

// Damage returns how many of the gaps so far were found in reading, and not declared by the writer.
func (r *Reader) Damage() int { return r.damage }

// Next returns the next packet, which is valid until the next call, and any gap that damage has left before
// it. At the end it returns io.EOF, with the gap at the end if there is one.
func (r *Reader) Next() (demo.Packet, *demo.Gap, error) {
	for {
		p, lost, err := r.next()
		if r.flawed {
			if err := r.spool.disk.keepDamaged(r.key, r.number, r.data); err != nil {
				return nil, nil, err
			}
			r.flawed = false
		}
		switch {
		case errors.Is(err, errDrained) && r.offset < len(r.data):
			r.damaged, r.flawed, r.offset = true, true, len(r.data)
		case errors.Is(err, errDrained) && len(r.numbers) > 0:
			if err := r.nextSegment(); err != nil {
				return nil, nil, fmt.Errorf("spool %s: %w", r.key, err)
			}
		case errors.Is(err, errDrained): // the closing record is lost
			r.damage++
			return nil, &demo.Gap{Cause: demo.GapDamaged}, io.EOF
		case lost:
			r.damage++
			return p, &demo.Gap{Cause: demo.GapDamaged}, err
		case errors.Is(err, io.EOF):
			return nil, r.end.Gap, err
		default:
			return p, nil, err
		}
	}
}

func (r *Reader) nextSegment() error {
	number := r.numbers[0]
	data, err := r.spool.durable.read(r.ctx, r.key, number, 0, r.data)
	if err != nil {
		return err
	}
	r.feed(data)
	r.damaged = r.damaged || number != r.number+1 || len(data) == 0
	r.number, r.numbers = number, r.numbers[1:]
	return nil
}
