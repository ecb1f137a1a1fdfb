package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/q3mvd/mvd/storage"
)

// ErrUnconditional means that the store does not honour If-None-Match on writes.
var ErrUnconditional = errors.New("the store has no conditional writes")

var (
	errIgnored = fmt.Errorf("%w: it ignores If-None-Match", ErrUnconditional)
	errRefused = fmt.Errorf("%w: it refuses If-None-Match as not implemented", ErrUnconditional)
)

// Writers says who writes under a store's prefix. That decides whether a store
// without conditional writes can be used.
type Writers int

const (
	// UnknownWriters assumes that the store has conditional writes. Check fails if it does not.
	UnknownWriters Writers = iota
	// OneWriter is this process alone. It can do without conditional writes: Put
	// then checks that the key is free first, and lets only one call at a time write a key.
	OneWriter
	// ManyWriters need conditional writes. Put tries them out before it first
	// writes, unless Check has, and fails with [ErrUnconditional] if they are missing.
	ManyWriters
)

// SetWriters must come before any other call.
func (s *Store) SetWriters(writers Writers) { s.writers = writers }

// Unconditional returns an [ErrUnconditional] error if the store has been seen to
// lack conditional writes, and otherwise nil.
func (s *Store) Unconditional() error {
	_, lack := s.conditions.get()
	return lack
}

// conditionSupport records whether the store was seen to have conditional writes.
type conditionSupport struct {
	mu    sync.Mutex
	known bool
	lack  error // nil if it has them
}

func (f *conditionSupport) get() (known bool, lack error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.known, f.lack
}

func (f *conditionSupport) set(lack error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known, f.lack = true, lack
}

// guardKey makes sure that a write of size bytes to key can replace nothing. The
// caller calls release when the write is over.
func (s *Store) guardKey(ctx context.Context, key string, size int64) (release func(), err error) {
	known, lack := s.conditions.get()
	switch {
	case s.writers == ManyWriters:
		return func() {}, s.requireConditions(ctx)
	// Some stores honour the condition only on a write in one piece, which is all that Check tries.
	case s.writers == OneWriter && (!known || lack != nil || size > partSize):
		return s.lockFreeKey(ctx, key)
	}
	return func() {}, nil
}

// lockFreeKey waits for this process's other writes of key, and then fails if the object exists.
func (s *Store) lockFreeKey(ctx context.Context, key string) (release func(), err error) {
	done := make(chan struct{})
	for {
		other, taken := s.writing.LoadOrStore(key, done)
		if !taken {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	release = func() {
		s.writing.Delete(key)
		close(done)
	}
	if _, err = s.Stat(ctx, key); errors.Is(err, storage.ErrNotFound) {
		return release, nil
	}
	release()
	if err == nil {
		err = storage.ErrExists
	}
	return nil, err
}

// requireConditions returns nil once the store has been seen to have conditional
// writes. Calls that come meanwhile share one check.
func (s *Store) requireConditions(ctx context.Context) error {
	if known, lack := s.conditions.get(); known {
		return lack
	}
	select {
	case checked := <-s.checks.DoChan("", func() (any, error) { return nil, s.check(context.WithoutCancel(ctx)) }):
		if known, lack := s.conditions.get(); known {
			return lack
		}
		return checked.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// publish sends the request that makes an object appear, with the value for its
// If-None-Match. With OneWriter, the header is left out for a store that refuses it.
func (s *Store) publish(send func(condition *string) error) error {
	if s.writers == OneWriter && errors.Is(s.Unconditional(), errRefused) {
		return send(nil)
	}
	err := send(new("*"))
	if s.writers == OneWriter && isNotImplemented(err) {
		if err = send(nil); err == nil {
			s.conditions.set(errRefused)
		}
	}
	return err
}

// isNotImplemented checks S3's error code as well as the status, since not every store answers with 501.
func isNotImplemented(err error) bool {
	return status(err) == http.StatusNotImplemented || code(err) == "NotImplemented"
}
