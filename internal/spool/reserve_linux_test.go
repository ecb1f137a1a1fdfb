package spool

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestASegmentHasItsRoomUntilTheRecordingIsResumed(t *testing.T) {
	s := open(t, nil)
	w := create(t, s)
	write(t, w, 10, 100)
	first := func() (length, room int64) {
		var info unix.Stat_t
		check(t, unix.Stat(s.disk.path(testKey, 1), &info))
		return info.Size, info.Blocks * 512
	}
	if length, room := first(); length != s.Size() || room < segmentSize {
		t.Errorf("%d bytes were written, and the segment has %d in room for %d", s.Size(), length, room)
	}

	// Each resume begins a segment, so a service that keeps failing would otherwise fill the disk.
	w.Release()
	resume(t, s, 10)
	if _, room := first(); room >= segmentSize/2 {
		t.Errorf("after a resume the segment still takes %d bytes", room)
	}
}
