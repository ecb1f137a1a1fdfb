package demo

import (
	"bytes"
	"io"
	"strings"

	"github.com/q3mvd/mvd/demo/compact"
)

// signatureSize is the number of bytes that hold a file's signature, or a frame's size and time.
const signatureSize = 16

const (
	magicZstd     = "\x28\xb5\x2f\xfd"
	magicGzip     = "\x1f\x8b\x08"
	magicZip      = "PK\x03\x04"
	magicEmptyZip = "PK\x05\x06"
)

const anyRecording = "a Quake 3 recording: .mvd, .mvdz, .tvd, .dm_66, .dm_67, .dm_68, .dm_71, .urtdemo or a raw capture"

// format is a kind of file.
type format int

const (
	formatUnknown format = iota
	formatMVD
	formatCompact
	formatTVD
	formatCapture
	formatClient
	formatZstd
	formatGzip
	formatZip
)

// formatOf tells the format of a file from its first clientSignatureSize bytes.
func formatOf(start []byte) format {
	switch string(start[:min(len(start), 4)]) {
	case magicMVD:
		return formatMVD
	case compact.Signature:
		return formatCompact
	case magicTVD:
		return formatTVD
	case magicCapture:
		return formatCapture
	case magicZstd:
		return formatZstd
	case magicZip, magicEmptyZip:
		return formatZip
	}
	if _, ok := findFraming(start); ok {
		return formatClient
	}
	// This comes last, since the number of a demo's first message can look like it.
	if bytes.HasPrefix(start, []byte(magicGzip)) {
		return formatGzip
	}
	return formatUnknown
}

// NewSource reads a recording in any format, which it tells by the content: MVD1 or its compact coding, for which the
// result is a [*Reader], TVD1, a client's demo, or a raw capture, which may be inside zstd.
// Of a client's demo with several maps it reads the first, and [Split] finds the others.
// For a file that is compressed or in a zip archive, see [ListPacked].
func NewSource(r io.ReaderAt, size int64) (Source, error) {
	start, err := readAt(r, 0, min(size, clientSignatureSize))
	if err != nil {
		return nil, err
	}
	whole := io.NewSectionReader(r, 0, size)
	switch formatOf(start) {
	case formatMVD:
		return orNil(NewReader(r, size))
	case formatCompact:
		return orNil(newCompactReader(r, size))
	case formatTVD:
		return orNil(NewTVDReader(r, size))
	case formatClient:
		return orNil(NewClientReader(r, size))
	case formatCapture:
		return orNil(NewCaptureReader(whole))
	case formatZstd:
		inner, err := decompress(formatZstd, whole)
		if err != nil {
			return nil, err
		}
		return orNil(NewCaptureReader(inner))
	case formatGzip, formatZip:
		return nil, errorf(ErrFormat, "a zip or gzip archive must be unpacked first")
	}
	return nil, wrongFormat(start, anyRecording)
}

// orNil returns a nil Source on an error, and not a Source that holds a nil pointer.
func orNil[T Source](src T, err error) (Source, error) {
	if err != nil {
		return nil, err
	}
	return src, nil
}

// wrongFormat returns the error for a file that begins with start. want names the formats that are read.
func wrongFormat(start []byte, want string) error {
	switch {
	case len(start) == 0:
		return errorf(ErrTruncated, "the file is empty")
	case len(start) < 4 && strings.HasPrefix(want, string(start)):
		return errorf(ErrTruncated, "the file ends at byte %d, within its signature", len(start))
	}
	if want == magicCapture {
		want = "a raw capture"
	}
	return errorf(ErrFormat, "byte 0 begins %q, but the file must be %s", start[:min(len(start), 8)], want)
}
