package demo

import (
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// MaxTVDFrameSize is the size in bytes of the largest frame that Trinity's
// clients play. A [TVDWriter] refuses a larger one.
const MaxTVDFrameSize = 256 << 10

const (
	tvdTrailerMagic = "TVDt"
	tvdDurationKey  = "dur"
)

// TVDWriter writes frames as a TVD1 file, the format of the Trinity engine. That
// has no place for visibility flags, gaps or wall-clock times.
//
// After an error, every call gives that error.
type TVDWriter struct {
	w      io.Writer
	stream *zstd.Encoder
	frames frameWriter
	buf    []byte
	clock  clock
	first  int32 // server time
	err    error
}

// NewTVDWriter writes the header to w.
func NewTVDWriter(w io.Writer, h Header) (*TVDWriter, error) {
	if err := h.Validate(); err != nil {
		return nil, err
	}
	if _, err := w.Write(appendHeader(nil, magicTVD, h)); err != nil {
		return nil, err
	}
	stream, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	if err != nil {
		return nil, err
	}
	return &TVDWriter{w: w, stream: stream}, nil
}

// Write appends a frame.
func (t *TVDWriter) Write(f *Frame) error {
	if t.err == nil {
		if err := t.write(f); err != nil {
			t.err = fmt.Errorf("frame %d: %w", t.clock.frames, err)
		}
	}
	return t.err
}

func (t *TVDWriter) write(f *Frame) error {
	if err := f.Validate(); err != nil {
		return err
	}
	t.buf = t.frames.write(append(t.buf[:0], 0, 0, 0, 0), f, untypedFrame, &f.entities.active)
	size := len(t.buf) - 4
	if size > MaxTVDFrameSize {
		return overLimit("the size of a TVD1 frame", size, MaxTVDFrameSize)
	}
	le.PutUint32(t.buf, uint32(size))
	if _, err := t.stream.Write(t.buf); err != nil {
		return err
	}
	if t.clock.frames == 0 {
		t.first = f.ServerTime
	}
	t.clock.tick(f.ServerTime)
	return nil
}

// Close ends the compressed stream and writes the trailer. It does not close
// the underlying writer.
func (t *TVDWriter) Close() error {
	if t.err != nil {
		return t.err
	}
	t.err = errClosed
	if err := t.stream.Close(); err != nil {
		return err
	}
	end := le.AppendUint16([]byte(tvdTrailerMagic+tvdDurationKey+"\x00"), 4)
	end = append(le.AppendUint32(end, uint32(t.clock.serverTime-t.first)), 0)
	_, err := t.w.Write(le.AppendUint32(end, uint32(len(end)+4)))
	return err
}

// TVDReader reads a TVD1 file. A file that was cut off gives the frames that can
// be decompressed, and then an error. The offsets in errors about frames count
// decompressed bytes.
type TVDReader struct {
	header  Header
	file    io.ReaderAt
	trailer span  // empty if the file does not end with one
	first   int32 // server time
	in      input
	frames  frameReader
	clock   clock
	err     error
}

// NewTVDReader reads the header of a file of this size.
func NewTVDReader(file io.ReaderAt, size int64) (*TVDReader, error) {
	t := &TVDReader{file: file, in: input{src: io.NewSectionReader(file, 0, size)}, frames: frameReader{untyped: true}}
	var err error
	if t.header, _, err = readHeader(&t.in, magicTVD); err != nil {
		return nil, err
	}
	start := t.in.offset
	end, err := findTVDTrailer(file, start, size)
	if err != nil {
		return nil, err
	}
	t.trailer = span{end, size - end}
	stream, err := decompress(formatZstd, io.NewSectionReader(file, start, end-start))
	if err != nil {
		return nil, err
	}
	t.in.restart(stream, 0)
	return t, nil
}

// findTVDTrailer returns the trailer's offset, or size if there is none.
func findTVDTrailer(file io.ReaderAt, start, size int64) (int64, error) {
	last, err := readAt(file, size-4, 4)
	if err != nil {
		return 0, err
	}
	const shortest = int64(len(tvdTrailerMagic) + 1 + 4)
	offset := size - int64(le.Uint32(last))
	if offset < start || offset > size-shortest {
		return size, nil
	}
	magic, err := readAt(file, offset, int64(len(tvdTrailerMagic)))
	if err != nil || string(magic) != tvdTrailerMagic {
		return size, err
	}
	return offset, nil
}

// Header describes the recording.
func (t *TVDReader) Header() Header { return t.header }

// Next overwrites into with the next frame, or returns io.EOF.
func (t *TVDReader) Next(into *Frame) error {
	if t.err != nil {
		return t.err
	}
	offset := t.in.offset
	if !t.in.more() && t.in.err == nil {
		if t.trailer.size > 0 {
			return io.EOF
		}
		t.in.fail(errorf(ErrTruncated, "the file ends with no trailer"))
	}
	if data := takeFrame(&t.in); t.in.err == nil {
		t.in.fail(t.frames.read(data, into))
	}
	if t.in.err != nil {
		t.err = atFrame(t.clock.frames, offset, t.in.err)
		return t.err
	}
	if t.clock.frames == 0 {
		t.first = into.ServerTime
	}
	t.frames.copyStates(into)
	t.clock.stamp(into)
	return nil
}

// verifyTrailer compares the trailer with the frames, all of which have been read.
func (t *TVDReader) verifyTrailer() error {
	data, err := readAt(t.file, t.trailer.offset, t.trailer.size-4)
	if err != nil {
		return err
	}
	in, duration := input{data: data[len(tvdTrailerMagic):]}, t.clock.serverTime-t.first
	for key := in.cstr("a key"); key != ""; key = in.cstr("a key") {
		if value := in.take(in.u16()); key == tvdDurationKey && (len(value) != 4 || int32(le.Uint32(value)) != duration) {
			in.fail(errorf(ErrCorrupt, "its duration is not that of the frames, %d ms", duration))
		}
	}
	if in.err != nil {
		return atByte("trailer", t.trailer.offset, in.err)
	}
	return nil
}
