package service

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
)

// watchedReader stops when ctx ends, and keeps the first failure, of which
// [net/http.ServeContent] would say nothing.
type watchedReader struct {
	io.ReadSeeker
	ctx    context.Context
	failed atomic.Pointer[error] // several ranges are read on a goroutine of their own
}

func (r *watchedReader) Read(p []byte) (n int, err error) {
	if err = r.ctx.Err(); err == nil {
		n, err = r.ReadSeeker.Read(p)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.failed.CompareAndSwap(nil, &err)
	}
	return n, err
}

func (r *watchedReader) failure() error {
	if err := r.failed.Load(); err != nil {
		return *err
	}
	return nil
}
