package demo

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// Reader reads an MVD1 file. With a trailer, it checks each run's checksum
// before it gives a frame of that run, and decodes nothing to describe the file
// or to find a keyframe. Without one, the first such call scans the file.
//
// After an error, Next returns that error until the next seek.
type Reader struct {
	file     io.ReaderAt
	header   Header
	start    int64 // of the frames
	end      int64 // of the frames
	finished bool  // the header points at an index
	index    []byte
	trailer  *trailer  // or nil
	contents *contents // nil until a scan, if there is no trailer

	in         input
	frames     frameReader
	table      *Configstrings
	clock      clock
	run        int    // the number of runs begun
	position   int    // of the next frame in its run
	visibility input  // the visibility changes of the current run that are not yet applied
	raw        []byte // the last frame's bit stream
	err        error
}

// NewReader reads the header, the index and the summary of a file of this size.
// A recording that was never finished opens too, and gives the frames that it has.
func NewReader(file io.ReaderAt, size int64) (*Reader, error) {
	r := &Reader{file: file, end: size}
	r.in.restart(io.NewSectionReader(file, 0, size), 0)
	header, indexOffset, err := readHeader(&r.in, magicMVD)
	if err != nil {
		return nil, err
	}
	r.header, r.start = header, r.in.offset
	if r.trailer, err = findTrailer(file, size); err != nil {
		return nil, err
	}
	if r.trailer != nil {
		if err := r.openTrailer(indexOffset); err != nil {
			return nil, err
		}
	}
	if r.finished = indexOffset != 0; r.finished {
		if err := r.openIndex(indexOffset, size); err != nil {
			return nil, atByte("index", indexOffset, err)
		}
	}
	r.rewind()
	return r, nil
}

func (r *Reader) openTrailer(indexOffset int64) error {
	c := new(contents)
	if err := r.trailer.parse(tagRuns, func(in *input) { readRuns(in, c) }); err != nil {
		return err
	}
	if err := r.trailer.parse(tagSummary, func(in *input) { c.summary = readSummary(in) }); err != nil {
		return err
	}
	c.summary.OneView = r.header.OneView()
	head, err := readAt(r.file, 0, r.start)
	if err != nil {
		return err
	}
	if checksum(head) != c.headerSum {
		return fmt.Errorf("header in bytes 0 to %d: %w", r.start-1, ErrChecksum)
	}
	first := c.indexOffset
	if len(c.runs) > 0 {
		first = c.runs[0].Offset
	}
	if first != r.start || c.indexOffset != indexOffset {
		return atByte("trailer", r.trailer.offset, errorf(ErrCorrupt, "its runs do not fill the space between header and index"))
	}
	r.contents = c
	return nil
}

func (r *Reader) openIndex(offset, size int64) error {
	if r.trailer != nil {
		size = r.trailer.offset
	}
	if offset < r.start {
		return errorf(ErrCorrupt, "that is before the end of the header")
	}
	if offset > size-4 {
		return errorf(ErrTruncated, "there are only %d bytes", size)
	}
	count, err := readAt(r.file, offset, 4)
	if err != nil {
		return err
	}
	switch end := offset + 4 + indexEntrySize*int64(le.Uint32(count)); {
	case end > size:
		return errorf(ErrTruncated, "its %d entries end at byte %d, and there are only %d", le.Uint32(count), end, size)
	case end < size:
		return errorf(ErrCorrupt, "it ends at byte %d, and the %d bytes after it are no whole trailer", end, size-end)
	}
	if r.index, err = readAt(r.file, offset, size-offset); err != nil {
		return err
	}
	if r.trailer != nil && checksum(r.index) != r.contents.indexSum {
		return ErrChecksum
	}
	r.end = offset
	return nil
}

// Header describes the recording.
func (r *Reader) Header() Header { return r.header }

// HasTrailer reports whether the file has this project's trailer, and so
// checksums, visibility flags, gaps and wall-clock times.
func (r *Reader) HasTrailer() bool { return r.trailer != nil }

// Finished reports whether the recorder got as far as writing the index.
func (r *Reader) Finished() bool { return r.finished }

// Configstrings returns the table as it is before the next frame. The caller
// must not change it, and it is valid until the next read or seek.
func (r *Reader) Configstrings() *Configstrings { return r.table }

// Next overwrites into with the next frame, or returns io.EOF.
func (r *Reader) Next(into *Frame) error {
	if err := r.advance(into); err != nil {
		return err
	}
	r.frames.copyStates(into)
	if r.trailer != nil {
		into.Wall, into.Gap = r.contents.summary.wallAt(into), r.contents.summary.gapBefore(into.Number)
	}
	return nil
}

// advance is Next without copying the states.
func (r *Reader) advance(into *Frame) error {
	if offset := r.in.offset; r.err == nil {
		if r.err = r.step(into); r.err != nil && !errors.Is(r.err, io.EOF) {
			r.err = atFrame(r.clock.frames, offset, r.err)
		}
	}
	return r.err
}

func (r *Reader) step(into *Frame) error {
	begins, err := r.beginFrame()
	if err != nil {
		return err
	}
	if r.raw = takeFrame(&r.in); r.in.err != nil {
		return r.in.err
	}
	if err := r.frames.read(r.raw, into); err != nil {
		return err
	}
	if into.Keyframe {
		r.run, r.position = r.run+1, 0
	}
	if r.trailer != nil {
		if into.Keyframe != begins {
			return errorf(ErrCorrupt, "the trailer has the keyframes elsewhere")
		}
		r.visibility.fail(r.frames.applyVisibility(takeVisibility(&r.visibility, r.position)))
		if r.visibility.err != nil {
			return r.visibility.err
		}
	}
	r.position++
	r.table.apply(into.Configstrings)
	r.clock.stamp(into)
	return nil
}

// beginFrame reports whether, according to the trailer, a run begins at the next frame. If so,
// it checks the run's checksum and loads its visibility changes.
func (r *Reader) beginFrame() (begins bool, err error) {
	if r.in.offset == r.end {
		return false, io.EOF
	}
	if r.trailer == nil || r.run >= len(r.contents.runs) || r.contents.runs[r.run].Offset != r.in.offset {
		return false, nil
	}
	run := &r.contents.runs[r.run]
	if err := checkRun(r.file, &r.in, run); err != nil {
		return true, err
	}
	changes, err := r.trailer.visibility(run)
	r.visibility = input{data: changes}
	return true, err
}

// checkRun verifies the checksum of the run that comes next in the input, without consuming it.
func checkRun(file io.ReaderAt, in *input, run *Run) error {
	const maxHeld = 8 << 20 // a larger run is read twice
	var sum uint32
	if run.Size <= maxHeld {
		sum = checksum(in.peek(int(run.Size)))
	} else {
		digest := crc32.New(castagnoli)
		_, err := io.Copy(digest, io.NewSectionReader(file, run.Offset, run.Size))
		in.fail(err)
		sum = digest.Sum32()
	}
	if in.err == nil && sum != run.checksum {
		return errorf(ErrChecksum, "in frames %d to %d, which are bytes %d to %d",
			run.Frame, run.Frame+run.Frames-1, run.Offset, run.Offset+run.Size-1)
	}
	return in.err
}
