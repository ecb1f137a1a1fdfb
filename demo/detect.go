package demo

import (
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// signatureSize is the number of bytes that hold a file's signature, or a frame's size and time.
const signatureSize = 16

const magicZstd = "\x28\xb5\x2f\xfd"

// format is a kind of file.
type format int

const (
	formatUnknown format = iota
	formatMVD
	formatTVD
	formatCapture
	formatClient
	formatZstd
)

// formatOf tells the format of a file from its first clientSignatureSize bytes.
func formatOf(start []byte) format {
	switch string(start[:min(len(start), 4)]) {
	case magicMVD:
		return formatMVD
	case magicTVD:
		return formatTVD
	case magicCapture:
		return formatCapture
	case magicZstd:
		return formatZstd
	}
	if _, ok := findFraming(start); ok {
		return formatClient
	}
	return formatUnknown
}

// NewSource reads a recording in any format, which it tells by the content: MVD1, for which the
// result is a [*Reader], TVD1, a client's demo, or a raw capture, which may be inside zstd.
// Of a client's demo with several maps it reads the first, and [Split] finds the others.
func NewSource(r io.ReaderAt, size int64) (Source, error) {
	start, err := readAt(r, 0, min(size, clientSignatureSize))
	if err != nil {
		return nil, err
	}
	whole := io.NewSectionReader(r, 0, size)
	switch formatOf(start) {
	case formatMVD:
		return orNil(NewReader(r, size))
	case formatTVD:
		return orNil(NewTVDReader(r, size))
	case formatClient:
		return orNil(NewClientReader(r, size))
	case formatCapture:
		return orNil(NewCaptureReader(whole))
	case formatZstd:
		inner, err := decompress(whole)
		if err != nil {
			return nil, err
		}
		return orNil(NewCaptureReader(inner))
	}
	return nil, wrongFormat(start, "a Quake 3 recording: .mvd, .tvd, .dm_66, .dm_67, .dm_68, .dm_71, .urtdemo or a raw capture")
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
	return errorf(ErrFormat, "byte 0 begins %q, but the file must be %s; a zip or gzip archive must be unpacked first",
		start[:min(len(start), 8)], want)
}

// maxWindow bounds the memory that a zstd stream may ask for. It is what the
// highest level of the zstd command needs.
const maxWindow = 128 << 20

// decompress returns the content of a zstd stream. It starts no goroutine, so the result needs no closing.
func decompress(r io.Reader) (io.Reader, error) {
	src := &watchedReader{r: r}
	dec, err := zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(true))
	return &zstdReader{dec, src}, err
}

// zstdReader reports damage in a compressed stream as ErrCorrupt, and passes on a failure to read the stream as it is.
type zstdReader struct {
	dec *zstd.Decoder
	src *watchedReader
}

func (z *zstdReader) Read(p []byte) (int, error) {
	n, err := z.dec.Read(p)
	switch {
	case err == nil:
	case z.src.err != nil:
		err = z.src.err
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		err = errorf(ErrCorrupt, "zstd: %v", err)
	}
	return n, err
}

// watchedReader remembers the last error of its reader, other than io.EOF.
type watchedReader struct {
	r   io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}
