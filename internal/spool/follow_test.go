package spool

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/local"
)

func follow(t *testing.T, s *Spool, second int) *Follower {
	f, err := s.Follow(t.Context(), testKey, epoch.Add(time.Duration(second)*time.Second))
	check(t, err)
	return f
}

func expectNext(t *testing.T, f *Follower, want []int32, then error) {
	t.Helper()
	var got []int32
	p, err := f.Next()
	for ; err == nil; p, err = f.Next() {
		got = append(got, p.ServerTime())
	}
	if !slices.Equal(got, want) || !errors.Is(err, then) {
		t.Fatalf("got %v and then %v, want %v and then %v", got, err, want, then)
	}
}

func TestAFollowerBeginsAtAKeyframeAndKeepsUp(t *testing.T) {
	store, err := local.New(t.TempDir())
	check(t, err)
	for _, mirror := range []storage.Store{nil, store} {
		s := open(t, mirror)
		w := create(t, s)
		write(t, w, 400, 15_000) // a keyframe run spans several segments
		check(t, w.MakeDurable(t.Context()))
		for second, keyframe := range map[int]int32{-5: 1, 1: 1, 150: 1, 151: 151, 290: 151, 9999: 301} {
			expectNext(t, follow(t, s, second), span(keyframe, 400), ErrCaughtUp)
		}

		f, late := follow(t, s, 400), follow(t, s, 1)
		if f.Header().Map != "q3dm6" {
			t.Errorf("the header is %+v", f.Header())
		}
		expectNext(t, f, span(301, 400), ErrCaughtUp)
		for last := int32(440); last <= 520; last += 40 {
			write(t, w, uint64(last), 15_000)
			check(t, w.MakeDurable(t.Context()))
			expectNext(t, f, span(last-39, last), ErrCaughtUp)
		}
		check(t, w.Close(t.Context(), End{}))
		expectNext(t, f, nil, io.EOF)
		check(t, s.Remove(t.Context(), testKey))
		expectNext(t, late, nil, ErrGone)
	}
}
