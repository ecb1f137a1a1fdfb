package compact

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/q3mvd/mvd/demo/internal/fault"
)

// keptBlocks lets a reader of frames look into the trailer, and ahead, without decoding a block twice.
const keptBlocks = 4

// Reader gives the bytes of the MVD1 file that a .mvdz file holds. It checks each block
// before it gives a byte of it. ReadAt is safe for concurrent use, but calls take turns.
type Reader struct {
	file   io.ReaderAt
	places []place // of each block, and then of the end

	salvaging bool

	mu     sync.Mutex
	kept   []keptBlock // the one that was used last comes first
	block  []byte
	damage error
}

// place is where a block begins in the .mvdz file, and where its content begins in the MVD1 file.
type place struct{ block, content int64 }

type keptBlock struct {
	number  int
	content []byte
}

// Is reports whether a file begins as a .mvdz file does.
func Is(file io.ReaderAt) bool {
	var start [len(Signature)]byte
	n, _ := file.ReadAt(start[:], 0) // the next read meets the error again
	return string(start[:n]) == Signature
}

// NewReader reads the index of a .mvdz file of this size.
func NewReader(file io.ReaderAt, size int64) (*Reader, error) {
	r := &Reader{file: file}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	if err := r.readIndex(size); err != nil {
		return nil, err
	}
	return r, nil
}

// Salvage is [NewReader] for a file that may be damaged or cut off. A damaged block reads as zeros. Without
// an index, the MVD1 file ends where the blocks can be followed no further. [Reader.Damage] tells of both.
func Salvage(file io.ReaderAt, size int64) (*Reader, error) {
	r := &Reader{file: file, salvaging: true}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	if r.damage = r.readIndex(size); r.damage == nil {
		return r, nil
	} else if !fault.IsDamage(r.damage) {
		return nil, r.damage
	}
	r.places = []place{{headerSize, 0}}
	for at := r.places[0]; at.block+blockHeadSize <= size && len(r.places) <= maxBlocks; at = r.places[len(r.places)-1] {
		raw, err := r.read(nil, at.block, blockHeadSize)
		if err != nil {
			return nil, err
		}
		head := parseBlockHead(raw)
		if head.offset != at.content || at.block+head.blockSize() > size || !r.addBlock(head.blockSize(), int64(head.size)) {
			break
		}
	}
	return r, nil
}

// Damage returns the first damage that a reader from [Salvage] has passed over so far, or nil.
func (r *Reader) Damage() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.damage
}

func (r *Reader) read(buf []byte, offset, size int64) ([]byte, error) {
	buf = slices.Grow(buf[:0], int(size))[:size]
	n, err := r.file.ReadAt(buf, offset)
	if n == len(buf) {
		return buf, nil
	} else if errors.Is(err, io.EOF) {
		err = fault.Errorf(fault.ErrTruncated, "the compact file ends at byte %d", offset+int64(n))
	}
	return nil, err
}

func (r *Reader) readHeader() error {
	header, err := r.read(nil, 0, headerSize)
	switch {
	case err != nil:
		return err
	case string(header[:len(Signature)]) != Signature:
		return fault.Errorf(fault.ErrFormat, "byte 0 begins %q, but the file must be %s", header, Signature)
	case le.Uint32(header[len(Signature):]) != version:
		return fault.Errorf(fault.ErrVersion, "%s version %d at byte 4, and only %d is known", Signature, le.Uint32(header[len(Signature):]), version)
	}
	return nil
}

func (r *Reader) readIndex(size int64) error {
	footerAt := max(size-footerSize, headerSize)
	footer, err := r.read(nil, footerAt, footerSize)
	if err != nil {
		return err
	} else if string(footer[footerSize-len(footerMagic):]) != footerMagic {
		return fault.Errorf(fault.ErrTruncated, "the compact file ends at byte %d without its index", size)
	}
	count := int64(le.Uint32(footer))
	indexAt := footerAt - count*indexEntrySize
	if count > maxBlocks || indexAt < headerSize {
		return fault.Errorf(fault.ErrCorrupt, "the compact file's footer at byte %d counts %d blocks", footerAt, count)
	}
	index, err := r.read(nil, indexAt, count*indexEntrySize+4)
	if err != nil {
		return err
	} else if checksum(index) != le.Uint32(footer[4:]) {
		return fmt.Errorf("the compact file's index in bytes %d to %d: %w", indexAt, size-1, fault.ErrChecksum)
	}
	r.places = []place{{headerSize, 0}}
	for len(index) >= indexEntrySize && r.addBlock(int64(le.Uint32(index)), int64(le.Uint32(index[4:]))) {
		index = index[indexEntrySize:]
	}
	if int64(len(r.places)) != count+1 || r.places[count].block != indexAt {
		return fault.Errorf(fault.ErrCorrupt, "the compact file's index at byte %d does not fit the blocks before it", indexAt)
	}
	return nil
}

// addBlock reports whether a block can have these sizes, and if so notes its place.
func (r *Reader) addBlock(size, contentSize int64) bool {
	if size < blockHeadSize+checksumSize || size > maxBlock || contentSize < 1 || contentSize > maxContent {
		return false
	}
	at := r.places[len(r.places)-1]
	r.places = append(r.places, place{at.block + size, at.content + contentSize})
	return true
}

// Size returns the size of the MVD1 file.
func (r *Reader) Size() int64 { return r.places[len(r.places)-1].content }

// ReadAt reads bytes of the MVD1 file.
func (r *Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fault.Errorf(fault.ErrInvalid, "offset %d is negative", offset)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= r.Size() {
			return n, io.EOF
		}
		number := sort.Search(len(r.places), func(i int) bool { return r.places[i].content > at }) - 1
		content, err := r.content(number)
		if err != nil {
			return n, err
		}
		n += copy(p[n:], content[at-r.places[number].content:])
	}
	return n, nil
}

// content returns a block's content, which is valid until the next call.
func (r *Reader) content(number int) (content []byte, err error) {
	if i := slices.IndexFunc(r.kept, func(k keptBlock) bool { return k.number == number }); i >= 0 {
		content = r.kept[i].content
		r.kept = slices.Delete(r.kept, i, i+1)
	} else {
		if last := keptBlocks - 1; len(r.kept) > last {
			content, r.kept = r.kept[last].content, r.kept[:last]
		}
		if content, err = r.decode(content[:0], number); err != nil {
			return nil, err
		}
	}
	r.kept = slices.Insert(r.kept, 0, keptBlock{number, content})
	return content, nil
}

func (r *Reader) decode(dst []byte, number int) (content []byte, err error) {
	from, to := r.places[number], r.places[number+1]
	if r.block, err = r.read(r.block, from.block, to.block-from.block); err != nil {
		return nil, err
	}
	space := workspaces.Get().(*workspace)
	defer workspaces.Put(space)
	size := to.content - from.content
	if content, err = space.appendContent(slices.Grow(dst, int(size)+1024), r.block, from.content, size); err == nil {
		return content, nil
	}
	err = fmt.Errorf("compact block %d in bytes %d to %d, which holds bytes %d to %d of the recording: %w",
		number, from.block, to.block-1, from.content, to.content-1, err)
	if !r.salvaging {
		return nil, err
	}
	if r.damage == nil {
		r.damage = err
	}
	return make([]byte, size), nil
}
