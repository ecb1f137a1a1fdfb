package finalize

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"sync"
)

const (
	// maxDraft is enough for a quarter of an hour of a 4v4.
	maxDraft = 16 << 20
	pageSize = 128 << 10
)

// pages are shared by all drafts, so that each takes only the memory that it fills, and makes no garbage.
var pages = sync.Pool{New: func() any { return new([pageSize]byte) }}

// draft is a file in memory. Past maxDraft it drops its content, and only counts what is written.
// The zero value is an empty one.
type draft struct {
	pages        []*[pageSize]byte
	size, offset int64
}

func (d *draft) tooLong() bool { return d.size > maxDraft }

// release gives up the content.
func (d *draft) release() {
	for _, page := range d.pages {
		pages.Put(page)
	}
	d.pages = nil
}

func (d *draft) Write(p []byte) (int, error) {
	at := d.offset
	d.offset += int64(len(p))
	if d.size = max(d.size, d.offset); d.tooLong() {
		d.release()
		return len(p), nil
	}
	for int64(len(d.pages))*pageSize < d.size {
		d.pages = append(d.pages, pages.Get().(*[pageSize]byte))
	}
	for n := 0; n < len(p); {
		n += copy(d.from(at+int64(n)), p[n:])
	}
	return len(p), nil
}

// Seek moves within what has been written, from the current offset.
func (d *draft) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	d.offset += offset
	return d.offset, nil
}

// from returns the content from an offset up to the end of its page.
func (d *draft) from(offset int64) []byte {
	rest := d.pages[offset/pageSize][offset%pageSize:]
	return rest[:min(int64(len(rest)), d.size-offset)]
}

func (d *draft) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		if offset+int64(n) >= d.size {
			return n, io.EOF
		}
		n += copy(p[n:], d.from(offset+int64(n)))
	}
	return n, nil
}

// content reads a draft that is not too long.
func (d *draft) content() *io.SectionReader { return io.NewSectionReader(d, 0, d.size) }

// sum returns the SHA-256 of a draft that is not too long.
func (d *draft) sum() string {
	hash := sha256.New()
	for at := int64(0); at < d.size; at += pageSize {
		hash.Write(d.from(at))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
