package spool

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/q3mvd/mvd/demo"
)

// WriteSoFar writes an MVD1 file of a recording's durable frames, while any node may be adding to them.
// It returns [ErrGone] if the recording is not in the spool, or leaves it meanwhile.
func (s *Spool) WriteSoFar(ctx context.Context, key Key, w io.Writer) error {
	// The header says where the index is, so a first pass learns that. The second stops at the same frame.
	frames, indexOffset, err := s.assemble(ctx, key, io.Discard, math.MaxInt, 0)
	if err == nil {
		_, _, err = s.assemble(ctx, key, w, frames, indexOffset)
	}
	return err
}

func (s *Spool) assemble(ctx context.Context, key Key, w io.Writer, limit int, indexOffset int64) (frames int, _ int64, _ error) {
	packets, err := s.Follow(ctx, key, time.Time{})
	if err != nil {
		return 0, 0, err
	}
	file := demo.NewAssembler(w, packets.Header())
	file.SetIndexOffset(indexOffset)
	for ; frames < limit; frames++ {
		packet, err := packets.Next()
		if errors.Is(err, ErrCaughtUp) || errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = errors.Join(file.Add(packet), ctx.Err())
		}
		if err != nil {
			return 0, 0, err
		}
	}
	err = file.Close()
	return frames, file.IndexOffset(), err
}
