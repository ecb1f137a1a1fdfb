package demo

import (
	"fmt"
	"hash/crc32"
	"io"
	"time"
)

// The trailer is a series of sections and then a footer. See docs/format.md.
const (
	trailerMagic = "MVDt"
	trailerMajor = 1
	trailerMinor = 0

	footerSize      = 20 // trailer size, major, minor, checksum, magic
	sectionHeadSize = 8  // tag, length
	checksumSize    = 4
	maxSectionSize  = 1 << 30

	tagSummary       = "SUMM"
	tagRuns          = "RUNS"
	tagConfigstrings = "CSTR"
	tagVisibility    = "VISI"

	indexEntrySize = 12
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// Run is a keyframe and the delta frames up to the next one.
type Run struct {
	Frame      int           // the keyframe's number
	Frames     int           // at most KeyframeInterval in a valid file
	Elapsed    time.Duration // of the keyframe
	ServerTime int32         // of the keyframe
	Offset     int64         // in the file
	Size       int64

	checksum      uint32
	hash          uint64
	visibility    span // the run's part of the visibility section
	visibilitySum uint32
}

type span struct{ offset, size int64 }

// contents describes a whole file. It is read from the trailer, or found by decoding every frame.
type contents struct {
	summary     Summary
	runs        []Run
	indexOffset int64
	headerSum   uint32
	indexSum    uint32
	configLog   []byte // for each run, a table of the changes since the keyframe before
}

func appendIndex(dst []byte, runs []Run) []byte {
	dst = le.AppendUint32(dst, uint32(len(runs)))
	for _, run := range runs {
		dst = le.AppendUint64(le.AppendUint32(dst, uint32(run.ServerTime)), uint64(run.Offset))
	}
	return dst
}

func appendTrailer(dst []byte, c *contents, visibility []byte) ([]byte, error) {
	start := len(dst)
	for _, s := range []struct {
		tag     string
		payload []byte
	}{
		{tagSummary, appendSummary(nil, &c.summary)},
		{tagRuns, appendRuns(nil, c)},
		{tagConfigstrings, c.configLog},
		{tagVisibility, visibility},
	} {
		if size := sectionHeadSize + len(s.payload) + checksumSize; size > maxSectionSize {
			return nil, overLimit("the size of trailer section "+s.tag, size, maxSectionSize)
		}
		at := len(dst)
		dst = appendBlob(append(dst, s.tag...), s.payload)
		dst = le.AppendUint32(dst, checksum(dst[at:]))
	}
	footer := len(dst)
	dst = le.AppendUint64(dst, uint64(footer+footerSize-start))
	dst = le.AppendUint16(le.AppendUint16(dst, trailerMajor), trailerMinor)
	return append(le.AppendUint32(dst, checksum(dst[footer:])), trailerMagic...), nil
}

func appendRuns(dst []byte, c *contents) []byte {
	dst = le.AppendUint64(dst, uint64(c.indexOffset))
	dst = le.AppendUint32(le.AppendUint32(dst, c.headerSum), c.indexSum)
	dst = le.AppendUint32(dst, uint32(len(c.runs)))
	for _, run := range c.runs {
		dst = le.AppendUint64(dst, uint64(run.Offset))
		dst = le.AppendUint32(dst, uint32(run.Frames))
		dst = le.AppendUint32(dst, uint32(run.ServerTime))
		dst = appendDuration(dst, run.Elapsed)
		dst = le.AppendUint32(dst, run.checksum)
		dst = le.AppendUint64(dst, run.hash)
		dst = le.AppendUint32(dst, uint32(run.visibility.size))
		dst = le.AppendUint32(dst, run.visibilitySum)
	}
	return dst
}

func readRuns(in *input, c *contents) {
	const runSize = 44
	c.indexOffset, c.headerSum, c.indexSum = in.i64(), in.u32(), in.u32()
	count := readCount(in)
	c.runs = make([]Run, 0, min(count, len(in.data)/runSize))
	var prev Run
	for ; count > 0 && in.err == nil; count-- {
		run := Run{
			Frame: prev.Frame + prev.Frames, Offset: in.i64(), Frames: readCount(in), ServerTime: in.i32(),
			Elapsed: readDuration(in), checksum: in.u32(), hash: in.uint(8),
			visibility: span{prev.visibility.offset + prev.visibility.size, int64(in.u32())}, visibilitySum: in.u32(),
		}
		if run.Offset <= prev.Offset || run.Offset >= c.indexOffset || run.Elapsed < prev.Elapsed ||
			run.Frames < 1 || run.Frames > KeyframeInterval {
			in.fail(errorf(ErrCorrupt, "run %d is out of order or of an impossible length", len(c.runs)))
		}
		c.runs, prev = append(c.runs, run), run
	}
	measureRuns(c.runs, c.indexOffset)
}

// measureRuns sets each run's size, from its offset and the end of the frames.
func measureRuns(runs []Run, end int64) {
	for i := len(runs) - 1; i >= 0; i-- {
		runs[i].Size, end = end-runs[i].Offset, runs[i].Offset
	}
}

// trailer knows where the sections of a file's trailer lie, and reads them on demand.
type trailer struct {
	file     io.ReaderAt
	offset   int64
	sections []section
}

type section struct {
	tag  string
	span // of the payload
}

// findTrailer returns nil if the file does not end with a footer.
func findTrailer(file io.ReaderAt, size int64) (*trailer, error) {
	end := size - footerSize
	if end < 0 {
		return nil, nil
	}
	footer, err := readAt(file, end, footerSize)
	if err != nil || string(footer[footerSize-len(trailerMagic):]) != trailerMagic {
		return nil, err
	}
	in := input{data: footer}
	length, major, minor := in.i64(), in.u16(), in.u16()
	switch {
	case checksum(footer[:in.offset]) != in.u32():
		err = ErrChecksum
	case major != trailerMajor:
		err = errorf(ErrVersion, "trailer version %d.%d, and only %d.x is known", major, minor, trailerMajor)
	case length < footerSize || length > size:
		err = errorf(ErrTruncated, "the trailer takes %d bytes, and the file has %d", length, size)
	}
	if err != nil {
		return nil, atByte("trailer's footer", end, err)
	}
	t := &trailer{file: file, offset: size - length}
	return t, t.listSections(end)
}

func (t *trailer) listSections(end int64) error {
	const maxSections = 1024
	for at := t.offset; at < end; {
		head, err := readAt(t.file, at, sectionHeadSize)
		if err != nil {
			return err
		}
		s := section{string(head[:4]), span{at + sectionHeadSize, int64(le.Uint32(head[4:]))}}
		if at = s.offset + s.size + checksumSize; at > end || len(t.sections) == maxSections {
			return s.locate(errorf(ErrCorrupt, "it does not fit in the trailer"))
		}
		t.sections = append(t.sections, s)
	}
	return nil
}

func (s section) locate(err error) error {
	return atByte(fmt.Sprintf("trailer section %q", s.tag), s.offset-sectionHeadSize, err)
}

func (t *trailer) find(tag string) (section, error) {
	for _, s := range t.sections {
		if s.tag == tag {
			return s, nil
		}
	}
	return section{}, atByte("trailer", t.offset, errorf(ErrCorrupt, "it has no section %q", tag))
}

// payload reads a section and checks its checksum.
func (t *trailer) payload(s section) ([]byte, error) {
	data, err := readAt(t.file, s.offset-sectionHeadSize, sectionHeadSize+s.size+checksumSize)
	if err != nil {
		return nil, s.locate(err)
	}
	end := len(data) - checksumSize
	if checksum(data[:end]) != le.Uint32(data[end:]) {
		return nil, s.locate(ErrChecksum)
	}
	return data[sectionHeadSize:end], nil
}

// parse calls read on the payload of a section. It ignores bytes left over, which a later minor version may have added.
func (t *trailer) parse(tag string, read func(*input)) error {
	s, err := t.find(tag)
	if err != nil {
		return err
	}
	data, err := t.payload(s)
	if err != nil {
		return err
	}
	in := input{data: data}
	if read(&in); in.err != nil {
		return s.locate(in.err)
	}
	return nil
}

// visibility reads the changes of one run, which have a checksum of their own.
func (t *trailer) visibility(run *Run) ([]byte, error) {
	if run.visibility.size == 0 {
		return nil, nil
	}
	s, err := t.find(tagVisibility)
	if err != nil {
		return nil, err
	}
	if run.visibility.offset+run.visibility.size > s.size {
		return nil, s.locate(errorf(ErrCorrupt, "it is shorter than the runs say"))
	}
	at := s.offset + run.visibility.offset
	data, err := readAt(t.file, at, run.visibility.size)
	if err == nil && checksum(data) != run.visibilitySum {
		return nil, atByte("visibility flags in the trailer", at, ErrChecksum)
	}
	return data, err
}

// takeVisibility consumes and returns the visibility changes of the frame at a position in its run, or nil if it has none.
func takeVisibility(in *input, position int) []byte {
	if !in.more() || int(in.data[0]) != position {
		return nil
	}
	in.u8()
	return in.take(int(in.uvarint()))
}
