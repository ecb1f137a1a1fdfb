package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Reader gives random access to an object. A read that begins where the last one ended goes on
// with the same Get, so reading from start to end costs one request however small the reads are.
//
// ReadAt is safe for concurrent use, but calls take turns.
type Reader struct {
	*io.SectionReader
	object *cursor
}

// Open returns a reader of the object at key. ctx covers all its reads. The caller closes it.
func Open(ctx context.Context, s Store, key string) (*Reader, error) {
	info, err := s.Stat(ctx, key)
	if err != nil {
		return nil, err
	}
	object := &cursor{get: func(offset int64) (io.ReadCloser, error) {
		return s.Get(ctx, key, offset, ToEnd)
	}}
	return &Reader{io.NewSectionReader(object, 0, info.Size), object}, nil
}

// Close ends the request in progress, if any.
func (r *Reader) Close() error {
	r.object.mu.Lock()
	defer r.object.mu.Unlock()
	r.object.drop()
	return nil
}

// cursor is an io.ReaderAt over a stream that it reopens when a read is elsewhere.
// The SectionReader around it keeps reads within the object.
type cursor struct {
	get func(offset int64) (io.ReadCloser, error)

	mu     sync.Mutex
	body   io.ReadCloser
	offset int64
}

func (c *cursor) ReadAt(p []byte, offset int64) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.body != nil && c.offset == offset {
		// The store may have closed an idle stream, so after a failure here try again with a new one.
		if n, err := c.fill(p); err == nil {
			return n, nil
		}
	}
	c.drop()
	body, err := c.get(offset)
	if err != nil {
		return 0, err
	}
	c.body, c.offset = body, offset
	return c.fill(p)
}

func (c *cursor) fill(p []byte) (int, error) {
	n, err := io.ReadFull(c.body, p)
	c.offset += int64(n)
	if err == nil {
		return n, nil
	}
	c.drop()
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, fmt.Errorf("read object at byte %d: %w", c.offset, err)
}

func (c *cursor) drop() {
	if c.body != nil {
		_ = c.body.Close() // nothing was written, so nothing can be lost
		c.body = nil
	}
}
