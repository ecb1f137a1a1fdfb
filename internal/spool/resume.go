package spool

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Resume returns a writer that goes on after a recording's last durable frame.
// With a mirror, no earlier writer can add to the recording after that. If the
// recording has been closed, the writer's Ended says so.
func (s *Spool) Resume(ctx context.Context, key Key) (*Writer, error) {
	w, err := s.resume(ctx, key)
	// The earlier writer may upload one more segment first, so try again after it.
	for errors.Is(err, ErrFenced) && ctx.Err() == nil {
		w, err = s.resume(ctx, key)
	}
	if err != nil {
		return nil, fmt.Errorf("spool %s: %w", key, err)
	}
	return w, nil
}

func (s *Spool) resume(ctx context.Context, key Key) (*Writer, error) {
	if err := s.keepLeftovers(ctx, key); err != nil {
		return nil, err
	}
	numbers, err := s.durable.numbers(ctx, key)
	if err != nil {
		return nil, err
	}
	last, err := s.tail(ctx, key, numbers)
	if err != nil {
		return nil, err
	}
	ended, err := endOf(last)
	if err != nil {
		return nil, err
	}
	next := numbers[len(numbers)-1] + 1
	if s.mirror != nil && ended == nil {
		mark := appendRecord(nil, recordTakeover, []byte(rand.Text()))
		sealBlock(mark, last.at)
		if err := s.mirror.put(ctx, key, next, mark); err != nil {
			return nil, err
		}
		next++
	}
	w := s.newWriter(key, next, last.at)
	w.ended = ended
	return w, nil
}

// keepLeftovers makes durable what an earlier writer left on the disk.
func (s *Spool) keepLeftovers(ctx context.Context, key Key) error {
	if err := s.cutTail(ctx, key); err != nil {
		return err
	}
	return s.uploadLeftovers(ctx, key)
}

// cutTail truncates the last segment on the disk after its last good block, and syncs it. A process that was
// killed may have written blocks that it never synced.
func (s *Spool) cutTail(ctx context.Context, key Key) error {
	numbers, err := s.disk.numbers(ctx, key)
	if err != nil {
		return err
	}
	for _, number := range slices.Backward(numbers) {
		data, err := s.disk.read(ctx, key, number, 0, nil)
		if err != nil {
			return err
		}
		name := s.disk.path(key, number)
		if size, failed := s.disk.synced.Load(name); failed {
			data = data[:min(int64(len(data)), size.(int64))]
		}
		last, found := lastBlock(data)
		if found && last.version != version {
			return ErrVersion
		}
		if !torn(data[last.end:]) {
			if err := s.disk.keepDamaged(key, number, data); err != nil {
				return err
			}
		}
		if found {
			err = s.disk.cut(name, int64(last.end))
		} else {
			err = s.disk.removeSegment(key, number, 0)
		}
		if err != nil {
			return err
		}
		s.disk.synced.Delete(name)
		s.disk.size.Add(int64(last.end - len(data)))
		if found {
			break
		}
	}
	return nil
}

// uploadLeftovers uploads the segments that only this node's disk has, unless another node has gone on with
// the recording.
func (s *Spool) uploadLeftovers(ctx context.Context, key Key) error {
	if s.mirror == nil {
		return nil
	}
	numbers, err := s.disk.numbers(ctx, key)
	for _, number := range numbers {
		if err := s.upload(ctx, key, number); errors.Is(err, ErrFenced) {
			return s.SetAside(key)
		} else if err != nil {
			return err
		}
	}
	return err
}

// Summary describes a recording in the spool. Its Meta is nil if the first record is damaged.
type Summary struct {
	Meta     *Meta
	Position Position
	End      *End // nil while it is open
}

// Summarize describes a recording without taking it over, or returns [ErrGone].
// It first gives the mirror what only the disk has: for a single node that has
// just moved to a cluster, that is the whole recording.
func (s *Spool) Summarize(ctx context.Context, key Key) (summary Summary, err error) {
	if s.mirror != nil {
		if err := s.keepLeftovers(ctx, key); err != nil {
			return summary, err
		}
	}
	packets, err := s.Read(ctx, key)
	if err != nil {
		return summary, err
	}
	defer packets.Close()
	last, err := s.tail(ctx, key, packets.numbers)
	if err != nil {
		return summary, err
	}
	if _, _, err := packets.Next(); err != nil && !errors.Is(err, io.EOF) {
		return summary, err
	}
	summary = Summary{Meta: packets.Meta(), Position: last.at}
	summary.End, err = endOf(last)
	return summary, err
}

// tail returns the last good block of a recording.
func (s *Spool) tail(ctx context.Context, key Key, numbers []int) (block, error) {
	for _, number := range slices.Backward(numbers) {
		data, err := s.durable.read(ctx, key, number, 0, nil)
		if err != nil {
			return block{}, err
		}
		if last, found := lastBlock(data); found {
			return last, nil
		}
	}
	return block{}, ErrGone
}

// endOf returns the closing record in a block, or nil.
func endOf(b block) (end *End, err error) {
	if b.version != version {
		return nil, ErrVersion
	}
	for {
		switch kind, data, ok := b.records.next(); {
		case !ok:
			return nil, nil
		case kind == recordEnd:
			err = json.Unmarshal(data, &end)
			return end, err
		}
	}
}
