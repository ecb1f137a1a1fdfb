package finalize

import (
	"errors"
	"io"
	"sync"
)

// maxDraft is enough for a quarter of an hour of a 4v4.
const maxDraft = 16 << 20

var drafts = sync.Pool{New: func() any { return &draft{data: make([]byte, 0, maxDraft)} }}

// draft is a file in memory. Past maxDraft it drops its content, and only counts what is written.
type draft struct {
	data    []byte
	offset  int64
	tooLong bool
}

func newDraft() *draft {
	d := drafts.Get().(*draft)
	*d = draft{data: d.data[:0]}
	return d
}

func (d *draft) release() { drafts.Put(d) }

func (d *draft) Write(p []byte) (int, error) {
	if d.tooLong = d.tooLong || d.offset+int64(len(p)) > maxDraft; !d.tooLong {
		d.data = append(d.data, p[copy(d.data[d.offset:], p):]...)
	}
	d.offset += int64(len(p))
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
