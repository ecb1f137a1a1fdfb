package demo

import (
	"fmt"
	"io"
)

// Writer writes frames as an MVD1 file with a trailer. It is an [Encoder] that
// feeds an [Assembler]. Like an Assembler, it needs either a writer that can seek or
// the index offset in advance.
type Writer struct {
	encoder   *Encoder
	assembler *Assembler
	packet    []byte
}

// NewWriter returns a writer to w, or an error if the header is over a limit.
func NewWriter(w io.Writer, h Header) (*Writer, error) {
	if err := h.Validate(); err != nil {
		return nil, err
	}
	return &Writer{encoder: NewEncoder(h.Configstrings), assembler: NewAssembler(w, h)}, nil
}

// Write appends a frame. One that is over a limit is refused, and writing can go on.
func (w *Writer) Write(f *Frame) error {
	var err error
	if w.packet, err = w.encoder.Encode(w.packet[:0], f); err != nil {
		return fmt.Errorf("frame %d: %w", w.assembler.trailer.clock.frames, err)
	}
	return w.assembler.Add(w.packet)
}

// Gap declares that frames are missing before the next one, or at the end.
func (w *Writer) Gap(g Gap) {
	w.encoder.Resume(0)
	w.assembler.Gap(g)
}

// SetIndexOffset says, before the first frame, where the index will begin.
func (w *Writer) SetIndexOffset(offset int64) { w.assembler.SetIndexOffset(offset) }

// IndexOffset returns where the index begins, after Close.
func (w *Writer) IndexOffset() int64 { return w.assembler.IndexOffset() }

// Summary describes the frames so far.
func (w *Writer) Summary() Summary { return w.assembler.Summary() }

// Close writes the index and the trailer. It does not close the underlying writer.
func (w *Writer) Close() error { return w.assembler.Close() }
