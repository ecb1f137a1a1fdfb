package demo

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

var le = binary.LittleEndian

// input reads little-endian fields from a byte slice or from a buffered stream. After an
// error it reads zeros, so a parser needs to check for errors only once for each record.
type input struct {
	data   []byte    // buffered and not yet consumed
	src    io.Reader // nil if data is all there is
	store  []byte
	offset int64 // of data[0]
	err    error
}

const readAhead = 32 << 10

// restart begins reading another stream, which starts at offset.
func (in *input) restart(src io.Reader, offset int64) {
	*in = input{src: src, store: in.store, offset: offset}
}

// fill reads until n bytes are buffered or the stream ends. The buffer grows only with
// the bytes that really arrive, so a false length in a file allocates little.
func (in *input) fill(n int) {
	if len(in.data) >= n || in.src == nil || in.err != nil {
		return
	}
	buf := append(in.store[:0], in.data...)
	for len(buf) < n && in.src != nil && in.err == nil {
		buf = slices.Grow(buf, max(readAhead, min(n-len(buf), len(buf))))
		got, err := in.src.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+got]
		switch {
		case err == nil:
		case errors.Is(err, io.EOF):
			in.src = nil
		case len(buf) < n:
			in.err = err
			if errors.Is(err, io.ErrUnexpectedEOF) {
				in.err = errorf(ErrTruncated, "the stream ends too soon")
			}
		default:
			in.src = failedReader{err}
		}
	}
	in.store, in.data = buf, buf
}

// failedReader always fails. It delays a read error until the bytes before that error are consumed.
type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

// peek returns the next n bytes without consuming them, or nil on an error. They are valid until the next read.
func (in *input) peek(n int) []byte {
	in.fill(n)
	if in.err == nil && (n < 0 || n > len(in.data)) {
		in.err = errorf(ErrTruncated, "%d bytes are needed, and %d are left", n, len(in.data))
	}
	if in.err != nil {
		return nil
	}
	return in.data[:n:n]
}

func (in *input) take(n int) []byte {
	b := in.peek(n)
	in.data, in.offset = in.data[len(b):], in.offset+int64(len(b))
	return b
}

// more reports whether a byte is left, and nothing has failed.
func (in *input) more() bool {
	in.fill(1)
	return len(in.data) > 0 && in.err == nil
}

// fail records err, unless there is an earlier error.
func (in *input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

func (in *input) uint(size int) uint64 {
	var word [8]byte
	copy(word[:], in.take(size))
	return le.Uint64(word[:])
}

func (in *input) u8() int     { return int(in.uint(1)) }
func (in *input) u16() int    { return int(in.uint(2)) }
func (in *input) u32() uint32 { return uint32(in.uint(4)) }
func (in *input) i32() int32  { return int32(in.uint(4)) }
func (in *input) i64() int64  { return int64(in.uint(8)) }

// uvarint reads a variable-length number of up to 32 bits, from memory only.
func (in *input) uvarint() uint32 {
	v, n := binary.Uvarint(in.data)
	if n <= 0 || v>>32 != 0 {
		in.fail(errorf(ErrCorrupt, "a variable-length number is malformed"))
		return 0
	}
	in.take(n)
	return uint32(v)
}

// blob reads bytes that follow their 32-bit length.
func (in *input) blob() []byte { return in.take(int(in.u32())) }

func appendBlob[T string | []byte](dst []byte, data T) []byte {
	return append(le.AppendUint32(dst, uint32(len(data))), data...)
}

// cstr reads text up to a zero byte.
func (in *input) cstr(what string) string {
	var s []byte
	for c := in.u8(); c != 0; c = in.u8() {
		if len(s) == MaxHeaderText {
			in.fail(errorf(ErrLimit, "%s is longer than %d bytes", what, MaxHeaderText))
			break
		}
		s = append(s, byte(c))
	}
	return string(s)
}

// readAt reads exactly size bytes, which the caller knows to lie within the file.
func readAt(r io.ReaderAt, offset, size int64) ([]byte, error) {
	if size > maxSectionSize {
		return nil, errorf(ErrLimit, "a part of %d bytes is larger than %d", size, maxSectionSize)
	}
	buf := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(r, offset, size), buf); err != nil {
		return nil, fmt.Errorf("reading %d bytes at byte %d: %w", size, offset, noEOF(err))
	}
	return buf, nil
}

// noEOF turns io.EOF into ErrTruncated, so that a caller does not take a short file for the normal end of the frames.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}

func atByte(part string, offset int64, err error) error {
	return fmt.Errorf("%s at byte %d: %w", part, offset, err)
}

func atFrame(number int, offset int64, err error) error {
	return fmt.Errorf("frame %d at byte %d: %w", number, offset, err)
}
