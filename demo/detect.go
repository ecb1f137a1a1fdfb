package demo

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// signatureSize is how much of a file is needed to say what it is.
const signatureSize = 16

const magicZstd = "\x28\xb5\x2f\xfd"

// NewSource reads a recording in any format, which it tells by the content:
// MVD1, for which the result is a [*Reader], TVD1, or a raw capture, which may
// be inside zstd.
func NewSource(r io.ReaderAt, size int64) (Source, error) {
	start, err := readAt(r, 0, min(size, signatureSize))
	if err != nil {
		return nil, err
	}
	whole := io.NewSectionReader(r, 0, size)
	switch string(start[:min(len(start), 4)]) {
	case magicMVD:
		return orNil(NewReader(r, size))
	case magicTVD:
		return orNil(NewTVDReader(r, size))
	case magicCapture:
		return orNil(NewCaptureReader(whole))
	case magicZstd:
		inner, err := decompress(whole)
		if err != nil {
			return nil, err
		}
		return orNil(NewCaptureReader(inner))
	}
	return nil, wrongFormat(start, "MVD1, TVD1 or a raw capture")
}

// orNil keeps a nil pointer out of the interface.
func orNil[T Source](src T, err error) (Source, error) {
	if err != nil {
		return nil, err
	}
	return src, nil
}

// wrongFormat says what a file with this start is instead.
func wrongFormat(start []byte, want string) error {
	start = start[:min(len(start), signatureSize)]
	switch {
	case len(start) == 0:
		return errorf(ErrTruncated, "the file is empty")
	case len(start) < 4 && strings.HasPrefix(want, string(start)):
		return errorf(ErrTruncated, "the file ends at byte %d, within its signature", len(start))
	}
	if want == magicCapture {
		want = "a raw capture"
	}
	if kind := recognize(start); kind != "" {
		return errorf(ErrFormat, "this looks like %s, not %s", kind, want)
	}
	return errorf(ErrFormat, "byte 0 begins %q, which is not %s", start[:min(len(start), 8)], want)
}

func recognize(start []byte) string {
	for _, known := range [][2]string{
		{magicMVD, "MVD1"}, {magicTVD, "TVD1"}, {magicCapture, "a raw capture"},
		{magicZstd, "a zstd archive"}, {"\x1f\x8b", "a gzip archive"}, {"PK\x03\x04", "a zip archive"},
		{"MVD2", "a Quake 2 multi-view demo"}, {"HL2DEMO", "a Source engine demo"},
	} {
		if bytes.HasPrefix(start, []byte(known[0])) {
			return known[1]
		}
	}
	// QuakeWorld opens with a time of 0, a block type, a length, and svc_serverdata.
	const serverData = 11
	if len(start) > 6 && start[0] == 0 && start[1] <= 6 && start[4] == 0 && start[5] == 0 && start[6] == serverData {
		return "a QuakeWorld multi-view demo"
	}
	return ""
}

// maxWindow bounds the memory that a zstd stream may ask for. It is what the
// highest level of the zstd command needs.
const maxWindow = 128 << 20

// decompress starts no goroutine, so the result needs no closing.
func decompress(r io.Reader) (io.Reader, error) {
	src := &watchedReader{r: r}
	dec, err := zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(true))
	return &zstdReader{dec, src}, err
}

// zstdReader tells damage in a compressed stream from a failure to read it.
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
