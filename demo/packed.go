package demo

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/q3mvd/mvd/demo/text"
)

// Packed is a file that is compressed with gzip or zstd, or that lies in a zip archive.
type Packed struct {
	// Name is its path in a zip archive, as valid UTF-8, and is otherwise empty.
	// It comes from the archive, so it is not safe as a path to write to.
	Name string

	open func() (io.Reader, error)
}

// ListPacked returns the files that are packed in this one, or none if it is not packed. It tells that by
// the content. A raw capture in zstd does not count as packed, because [NewSource] reads that as it is.
//
// Of a zip archive it returns the files that have the name of a recording, in the order
// of their names, or else the archive's only file. It is an error if there is none.
func ListPacked(file io.ReaderAt, size int64) ([]Packed, error) {
	start, err := readAt(file, 0, min(size, clientSignatureSize))
	if err != nil {
		return nil, err
	}
	whole := []Packed{{open: func() (io.Reader, error) { return io.NewSectionReader(file, 0, size), nil }}}
	switch formatOf(start) {
	case formatZip:
		return listZip(file, size)
	case formatGzip:
		return whole, nil
	case formatZstd:
		if _, err := NewSource(file, size); errors.Is(err, ErrFormat) {
			return whole, nil
		}
	default:
	}
	return nil, nil
}

var (
	packedName = regexp.MustCompile(`(?i)\.(gz|zst)$`)
	// recordingName also matches the demos of other games, so that they are refused by name and not passed over.
	recordingName = regexp.MustCompile(`(?i)\.(mvdz?|tvd|q3raw|dm_\d\d|urtdemo)$`)
)

// UnpackedName returns a file's name without a last .gz or .zst.
func UnpackedName(name string) string { return packedName.ReplaceAllString(name, "") }

// IsRecordingName reports whether a file's name, without its folder, is that of a recording. A .gz or
// .zst may follow the extension. The files that macOS adds beside others, as "._final.dm_68", are not.
func IsRecordingName(name string) bool {
	return recordingName.MatchString(UnpackedName(name)) && !strings.HasPrefix(name, "._")
}

// ErrNoRecording says that a zip archive holds no recording. It wraps [ErrFormat].
var ErrNoRecording = errorf(ErrFormat, "the zip archive holds no file with the name of a recording")

func listZip(file io.ReaderAt, size int64) ([]Packed, error) {
	// The library keeps the whole list of files in memory, so limit how much it may read.
	source := &rationedFile{file: file, left: MaxZipListSize}
	archive, err := zip.NewReader(source, size)
	switch {
	case source.err != nil:
		return nil, source.err
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // no name is used as a path
		return nil, errorf(ErrFormat, "the zip archive is cut off or damaged: its list of files cannot be read")
	}
	source.left = -1
	var named, others []Packed
	for _, entry := range archive.File {
		p := Packed{strings.ReplaceAll(text.UTF8(entry.Name), `\`, "/"), func() (io.Reader, error) { return openZipped(entry) }}
		switch {
		case strings.HasSuffix(p.Name, "/"), strings.HasPrefix(p.Name, "__MACOSX/"):
		case IsRecordingName(path.Base(p.Name)):
			named = append(named, p)
		default:
			others = append(others, p)
		}
	}
	if len(named) == 0 && len(others) == 1 {
		return others, nil
	} else if len(named) == 0 {
		return nil, ErrNoRecording
	}
	slices.SortStableFunc(named, func(a, b Packed) int { return strings.Compare(a.Name, b.Name) })
	return named, nil
}

func openZipped(entry *zip.File) (io.Reader, error) {
	const encrypted = 1
	switch {
	case entry.Flags&encrypted != 0:
		return nil, errorf(ErrFormat, "it has a password: unpack it first")
	case entry.Method != zip.Store && entry.Method != zip.Deflate:
		return nil, errorf(ErrFormat, "it is packed with zip's method %d, and only store and deflate can be read: unpack it first", entry.Method)
	case entry.UncompressedSize64 > MaxUnpackedSize:
		return nil, errUnpacksTooLarge
	}
	content, err := entry.Open() // closing it would only return a buffer to a pool
	return unpacking{content}, unpackingError(err)
}

// rationedFile fails once more than left bytes have been read, unless left is negative.
type rationedFile struct {
	file io.ReaderAt
	left int
	err  error // the last failure
}

func (r *rationedFile) ReadAt(p []byte, offset int64) (int, error) {
	if r.left >= 0 {
		if len(p) > r.left {
			r.err = errorf(ErrLimit, "the zip archive's list of files is larger than %d MiB", MaxZipListSize>>20)
			return 0, r.err
		}
		r.left -= len(p)
	}
	n, err := r.file.ReadAt(p, offset)
	if offset < 0 { // a damaged archive can point there
		return 0, io.ErrUnexpectedEOF
	} else if err != nil && !errors.Is(err, io.EOF) {
		r.err = readFailure{err}
		return n, r.err
	}
	return n, err
}

var errUnpacksTooLarge = errorf(ErrLimit, "it unpacks to more than %d GiB", MaxUnpackedSize>>30)

// Unpack writes the file's content to w. It refuses at once content that does not begin as a recording does.
// If the error wraps [ErrTruncated] or [ErrCorrupt], w has what came before the damage.
func (p Packed) Unpack(w io.Writer) error {
	content, err := p.open()
	if err != nil {
		return err
	}
	buffered := bufio.NewReader(content)
	start, err := buffered.Peek(clientSignatureSize)
	if format := formatOf(start); format == formatGzip || format == formatZstd {
		if content, err = decompress(format, buffered); err != nil {
			return err
		}
		buffered = bufio.NewReader(content)
		start, err = buffered.Peek(clientSignatureSize)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch formatOf(start) {
	case formatGzip, formatZstd, formatZip:
		return errorf(ErrFormat, "it is an archive within an archive: unpack it first")
	case formatUnknown:
		return fmt.Errorf("once unpacked: %w", wrongFormat(start, anyRecording))
	default:
	}
	if _, err := io.CopyN(w, buffered, MaxUnpackedSize+1); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errUnpacksTooLarge)
	}
	return nil
}

// maxWindow bounds the memory that a zstd stream may ask for. It is what the
// highest level of the zstd command needs.
const maxWindow = 128 << 20

// decompress returns the content of a gzip or zstd stream. It starts no goroutine, so the result needs no closing.
func decompress(kind format, r io.Reader) (content io.Reader, err error) {
	r = failureMarker{r}
	if kind == formatGzip {
		content, err = gzip.NewReader(r)
	} else {
		content, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(true))
	}
	return unpacking{content}, unpackingError(err)
}

// readFailure is an error in getting the packed bytes, which says nothing about them.
type readFailure struct{ error }

func (f readFailure) Unwrap() error { return f.error }

// failureMarker makes each error of its reader, other than io.EOF, a readFailure.
type failureMarker struct{ io.Reader }

func (m failureMarker) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = readFailure{err}
	}
	return n, err
}

// unpacking gives a decompressor's errors this package's kinds.
type unpacking struct{ io.Reader }

func (u unpacking) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		return n, err
	}
	return n, unpackingError(err)
}

func unpackingError(err error) error {
	switch failure, failed := errors.AsType[readFailure](err); {
	case err == nil:
		return nil
	case failed:
		return failure.error
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errorf(ErrTruncated, "the compressed data ends too soon")
	}
	return errorf(ErrCorrupt, "in the compressed data: %v", err)
}
