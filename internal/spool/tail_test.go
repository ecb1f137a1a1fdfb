package spool

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/local"
)

// closeFollower returns a writer that has added 12 frames, and a follower that has had them all from its memory.
func closeFollower(t *testing.T, mirror storage.Store) (*Writer, *Follower) {
	s := open(t, mirror)
	w := create(t, s)
	add(t, w, 5, 10)
	check(t, w.MakeDurable(t.Context()))
	add(t, w, 7, 10)
	if len(w.tail.packets) > 0 {
		t.Error("a recording that nobody follows has a tail")
	}
	f, err := s.FollowClosely(t.Context(), testKey, epoch)
	check(t, err)
	expectNext(t, f, span(1, 5), ErrCaughtUp)
	add(t, w, 9, 10)
	expectNext(t, f, nil, ErrCaughtUp) // 6 and 7 are neither durable nor in the tail
	check(t, w.MakeDurable(t.Context()))
	add(t, w, 12, 10)
	expectNext(t, f, span(6, 12), ErrCaughtUp)
	return w, f
}

func TestACloseFollowerDoesNotWaitForSyncs(t *testing.T) {
	store, err := local.New(t.TempDir())
	check(t, err)
	for _, mirror := range []storage.Store{nil, store} {
		w, f := closeFollower(t, mirror)
		add(t, w, 15, 10)
		check(t, w.Close(t.Context(), End{}))
		w.Release()
		expectNext(t, f, span(13, 15), io.EOF)
	}
}

func TestACloseFollowerNeverSkipsAFrame(t *testing.T) {
	for name, trouble := range map[string]func(*testing.T, *Writer){
		"the writer fails":    func(_ *testing.T, w *Writer) { w.Release() },
		"it falls far behind": func(t *testing.T, w *Writer) { add(t, w, 100, 10) },
		"it stops reading": func(t *testing.T, w *Writer) {
			time.Sleep(2 * tailLinger)
			add(t, w, 14, 10)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w, f := closeFollower(t, nil)
				trouble(t, w)
				expectNext(t, f, nil, ErrGone)
			})
		})
	}
}
