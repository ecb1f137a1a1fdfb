package spool

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/local"
)

type switchedStore struct {
	storage.Store
	down atomic.Bool
}

func (s *switchedStore) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	if s.down.Load() {
		return storage.ErrUnavailable
	}
	return s.Store.Put(ctx, key, body, size)
}

// twoNodes returns two spools with one mirror, and a writer on the first that
// has 10 frames in the mirror and 10 more on its disk.
func twoNodes(t *testing.T) (a, b *Spool, w *Writer, store *switchedStore) {
	folder, err := local.New(t.TempDir())
	check(t, err)
	store = &switchedStore{Store: folder}
	a, b = open(t, store), open(t, store)
	w = create(t, a)
	write(t, w, 10, 0)
	check(t, w.MakeDurable(t.Context()))
	write(t, w, 20, 0)
	if received, durable := w.Marks(); received != 20 || durable != 10 {
		t.Fatalf("received %d, durable %d", received, durable)
	}
	return a, b, w, store
}

func TestASuccessorFencesTheWriterBeforeIt(t *testing.T) {
	for _, finished := range []bool{false, true} {
		a, b, frozen, store := twoNodes(t)
		successor := resume(t, b, 10)
		write(t, successor, 30, 0)
		check(t, successor.Close(t.Context(), End{}))
		expectFrames(t, b, span(1, 30))
		if finished {
			check(t, b.Remove(t.Context(), testKey))
		}

		if err := frozen.MakeDurable(t.Context()); !errors.Is(err, ErrFenced) {
			t.Fatalf("the thawed writer got %v", err)
		}
		frozen.Release()
		if _, durable := frozen.Marks(); durable != 10 || a.Size() != 0 || setAside(t, a) != 1 {
			t.Errorf("durable %d, %d bytes left, %d set aside", durable, a.Size(), setAside(t, a))
		}
		if !finished {
			expectFrames(t, a, span(1, 30))
			continue
		}
		for object := range store.List(t.Context(), "") {
			t.Errorf("the mirror still has %s", object.Key)
		}
	}
}

func TestANodeThatReturnsFirstUploadsWhatItHadReceived(t *testing.T) {
	a, _, w, store := twoNodes(t)
	store.down.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := w.MakeDurable(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("with the store away: %v", err)
	}
	write(t, w, 30, 0)
	w.Release()
	store.down.Store(false)
	check(t, resume(t, a, 30).Close(t.Context(), End{}))
	expectFrames(t, a, span(1, 30))
}

func TestANodeThatReturnsLateFollowsItsSuccessor(t *testing.T) {
	a, b, w, _ := twoNodes(t)
	w.Release()
	successor := resume(t, b, 10)
	write(t, successor, 15, 0)
	check(t, successor.MakeDurable(t.Context()))
	if resume(t, a, 15); setAside(t, a) != 1 {
		t.Error("its own frames were not set aside")
	}
}
