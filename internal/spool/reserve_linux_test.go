package spool

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// spareRoom returns the bytes that some files take on the disk beyond their lengths.
func spareRoom(t *testing.T, pattern string) (spare int64) {
	names, err := filepath.Glob(pattern)
	if check(t, err); len(names) == 0 {
		t.Fatalf("there is no %s", pattern)
	}
	for _, name := range names {
		var info unix.Stat_t
		check(t, unix.Stat(name, &info))
		spare += info.Blocks*512 - info.Size
	}
	return spare
}

// rounding is what a file system may add to a few files.
const rounding = 32 << 10

func TestOnlyAnOpenSegmentHasRoomSetAside(t *testing.T) {
	setAmpleRoom(t, 0)
	probe, err := os.Create(filepath.Join(t.TempDir(), "probe"))
	check(t, err)
	defer probe.Close()
	if unix.Fallocate(int(probe.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, segmentSize) != nil || spareRoom(t, probe.Name()) < segmentSize {
		t.Skip("the temporary folder's file system cannot set room aside")
	}

	s := open(t, nil)
	segments, w := filepath.Join(s.disk.folder(testKey), "*"), create(t, s)
	write(t, w, 10, 100)
	if spare := spareRoom(t, segments); spare < segmentSize || s.Size() != folderSize(s.disk.folder(testKey)) {
		t.Errorf("a new segment has %d spare bytes, and the spool counts %d", spare, s.Size())
	}
	// Each resume begins a segment, so a service that keeps failing would otherwise fill the disk.
	w.Release()
	w = resume(t, s, 10)
	if spare := spareRoom(t, segments); spare > rounding {
		t.Errorf("after a resume, %d bytes are spare", spare)
	}
	write(t, w, 2000, 1000)
	check(t, w.Close(t.Context(), End{}))
	if spare := spareRoom(t, segments); spare > rounding {
		t.Errorf("after the end, %d bytes are spare", spare)
	}
	expectFrames(t, s, span(1, 2000))
}

func TestNoRoomIsSetAsideOnADiskThatIsFillingUp(t *testing.T) {
	setAmpleRoom(t, math.MaxInt64)
	s := open(t, nil)
	write(t, create(t, s), 10, 100)
	if spare := spareRoom(t, s.disk.path(testKey, 1)); spare > rounding {
		t.Errorf("%d bytes are spare", spare)
	}
}
