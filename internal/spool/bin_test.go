package spool

import (
	"errors"
	"fmt"
	"math"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func setAmpleRoom(t *testing.T, bytes int64) {
	usual := ampleRoom
	ampleRoom = bytes
	t.Cleanup(func() { ampleRoom = usual })
}

// recordAndRemove returns how many recordings are in the bin afterwards.
func recordAndRemove(t *testing.T, s *Spool, n int) int {
	t.Helper()
	key := Key{fmt.Sprint("match-", n), 1}
	w, err := s.Create(key, Meta{})
	check(t, err)
	check(t, w.Close(t.Context(), End{}))
	w.Release()
	check(t, s.Remove(t.Context(), key))
	keys, err := s.Keys(t.Context())
	check(t, err)
	if _, err := s.Read(t.Context(), key); !errors.Is(err, ErrGone) || len(keys) > 0 || s.Size() != 0 {
		t.Fatalf("after removing: %v, keys %v, size %d", err, keys, s.Size())
	}
	return binned(s)
}

func binned(s *Spool) int {
	synctest.Wait()
	entries, _ := os.ReadDir(s.disk.bin.folder)
	return len(entries)
}

func TestDeletingWaitsForTheEndOfARush(t *testing.T) {
	setAmpleRoom(t, 0)
	synctest.Test(t, func(t *testing.T) {
		s := open(t, nil)
		for n := range 4 { // the first is no rush yet
			if got := recordAndRemove(t, s, n); got != n {
				t.Errorf("after removal %d, the bin has %d", n, got)
			}
			time.Sleep(rushPause * 3 / 4)
		}
		if time.Sleep(rushPause); binned(s) != 0 {
			t.Error("the bin is not emptied")
		}
	})
}

func TestAnEndlessRushDoesNotFillTheDisk(t *testing.T) {
	setAmpleRoom(t, 0)
	synctest.Test(t, func(t *testing.T) {
		const pause = rushPause * 9 / 10
		s, most := open(t, nil), 0
		for n := range int(3 * longestRush / 2 / pause) {
			most = max(most, recordAndRemove(t, s, n))
			time.Sleep(pause)
		}
		if limit := int(longestRush/pause) + 1; most != limit {
			t.Errorf("the bin had up to %d recordings, want %d", most, limit)
		}
	})
}

func TestADiskThatIsFillingUpGetsItsRoomAtOnce(t *testing.T) {
	setAmpleRoom(t, math.MaxInt64)
	synctest.Test(t, func(t *testing.T) {
		s := open(t, nil)
		if recordAndRemove(t, s, 0); recordAndRemove(t, s, 1) != 0 {
			t.Error("a recording is in the bin")
		}
	})
}

func TestAStartEmptiesTheBin(t *testing.T) {
	setAmpleRoom(t, 0)
	synctest.Test(t, func(t *testing.T) {
		s := open(t, nil)
		recordAndRemove(t, s, 0)
		recordAndRemove(t, s, 1)
		check(t, s.Close())
		if time.Sleep(2 * rushPause); binned(s) != 1 {
			t.Fatal("a closed spool has touched its folder")
		}
		s, err := Open(s.disk.root, nil)
		check(t, err)
		defer s.Close()
		if binned(s) != 0 {
			t.Error("the bin is not emptied")
		}
	})
}
