package compact

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/q3mvd/mvd/demo/internal/fault"
	"github.com/q3mvd/mvd/msg"
)

const (
	// usualContent is the size after which a block ends, at the next keyframe. Larger blocks would code
	// a little better, and a seek would take longer.
	usualContent = 1 << 20

	mvdSignature  = "MVD1"
	indexOffsetAt = 16
	// maxMVDHeader is beyond the largest header of an MVD1 file, with every configstring at its longest.
	maxMVDHeader = 9 << 20
)

var errClosed = errors.New("the compact writer is closed")

// Writer codes the MVD1 file that is written to it. It keeps any bytes that follow the signature, also those of a
// damaged or cut-off file. It decodes each block again before it writes that.
type Writer struct {
	out     io.Writer
	pending []byte // not yet coded
	offset  int64  // of pending in the MVD1 file

	// Frames are expected from framesFrom until framesTo. Both are 0 until the header is known.
	framesFrom, framesTo int64

	index, block, decoded []byte
	bits                  msg.Reader
	err                   error
}

// NewWriter returns a writer of a .mvdz file. That is whole only after [Writer.Close].
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Write takes the next bytes of the MVD1 file. After an error, every call returns that error.
func (w *Writer) Write(p []byte) (int, error) {
	taken := 0
	for taken < len(p) && w.err == nil {
		piece := p[taken:min(len(p), taken+usualContent/4)]
		w.pending, taken = append(w.pending, piece...), taken+len(piece)
		w.flush(false)
	}
	return taken, w.err
}

// Close writes the last blocks and the index. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.flush(true); w.err != nil {
		return w.err
	}
	end := le.AppendUint32(w.index, uint32(len(w.index)/indexEntrySize))
	_, err := w.out.Write(append(le.AppendUint32(end, checksum(end)), footerMagic...))
	w.err = cmp.Or(err, errClosed)
	return err
}

// flush writes the blocks that no later bytes can change, so that the file does not depend on the sizes of the writes.
func (w *Writer) flush(last bool) {
	if w.err == nil && w.framesTo == 0 {
		w.err = w.begin(last)
	}
	for w.err == nil && w.framesTo != 0 && (len(w.pending) >= maxContent || last && len(w.pending) > 0) {
		size, frames := w.nextBlock()
		w.err = w.writeBlock(w.pending[:size], frames)
		w.pending, w.offset = append(w.pending[:0], w.pending[size:]...), w.offset+int64(size)
	}
}

// begin finds the frames and writes the signature, once the header is there.
func (w *Writer) begin(last bool) error {
	if start := w.pending[:min(len(w.pending), len(mvdSignature))]; string(start) != mvdSignature && (last || len(start) == len(mvdSignature)) {
		return fault.Errorf(fault.ErrFormat, "byte 0 begins %q, but only %s can be coded compactly", start, mvdSignature)
	}
	size, whole := mvdHeaderSize(w.pending[:min(len(w.pending), maxMVDHeader)])
	switch {
	case whole:
		w.framesFrom, w.framesTo = int64(size), cmp.Or(int64(le.Uint64(w.pending[indexOffsetAt:])), math.MaxInt64)
	case last || len(w.pending) >= maxMVDHeader:
		w.framesFrom, w.framesTo = math.MaxInt64, math.MaxInt64
	default:
		return nil
	}
	_, err := w.out.Write(le.AppendUint32([]byte(Signature), version))
	return err
}

// mvdHeaderSize returns the size of the header with which an MVD1 file begins, if start has all of it.
func mvdHeaderSize(start []byte) (size int, whole bool) {
	rest := start[min(len(start), indexOffsetAt+8):]
	for range 2 { // the map and the timestamp
		_, rest, _ = bytes.Cut(rest, []byte{0})
	}
	const endOfTable = 0xFFFF
	for len(rest) >= 4 && le.Uint16(rest) != endOfTable {
		rest = rest[min(len(rest), 4+int(le.Uint16(rest[2:]))):]
	}
	return len(start) - len(rest) + 2, len(rest) >= 2 && le.Uint16(rest) == endOfTable
}

// nextBlock says how many of the pending bytes make the next block, and how many frames those are.
func (w *Writer) nextBlock() (size, frames int) {
	if w.offset >= w.framesTo {
		return min(len(w.pending), usualContent), 0
	} else if w.offset < w.framesFrom {
		return int(min(int64(len(w.pending)), usualContent, w.framesFrom-w.offset)), 0
	}
	window := w.pending[:min(int64(len(w.pending)), maxContent, w.framesTo-w.offset)]
	for rest := window; len(rest) >= 4 && int64(le.Uint32(rest)) <= int64(len(rest)-4); rest = window[size:] {
		data := rest[4:][:le.Uint32(rest)]
		if size >= usualContent {
			w.bits.Reset(data)
			if _, key := readStart(&w.bits); key {
				break
			}
		}
		size, frames = size+4+len(data), frames+1
	}
	if frames > 0 {
		return size, frames
	}
	// The next frame is cut off, or too large for a block.
	if w.framesFrom = w.framesTo; len(window) >= 4 {
		w.framesFrom = w.offset + 4 + int64(le.Uint32(window))
	}
	return w.nextBlock()
}

func (w *Writer) writeBlock(content []byte, frames int) (err error) {
	if len(w.index) == maxBlocks*indexEntrySize {
		return fault.Errorf(fault.ErrLimit, "a compact file has at most %d blocks", maxBlocks)
	}
	space := workspaces.Get().(*workspace)
	defer workspaces.Put(space)
	works := func(frames int, careful bool) bool {
		w.block = space.appendBlock(w.block[:0], content, w.offset, frames, careful)
		w.decoded, err = space.appendContent(w.decoded[:0], w.block, w.offset, int64(len(content)))
		return err == nil && bytes.Equal(w.decoded, content) && len(w.block) <= maxBlock
	}
	if !works(frames, false) && !works(frames, true) && !works(0, false) {
		return fmt.Errorf("bytes %d to %d do not come back from their coding: %w", w.offset, w.offset+int64(len(content))-1, cmp.Or(err, fault.ErrCorrupt))
	}
	w.index = le.AppendUint32(le.AppendUint32(w.index, uint32(len(w.block))), uint32(len(content)))
	_, err = w.out.Write(w.block)
	return err
}
