package spool

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/storage"
)

var (
	testKey = Key{"final-0123", 1}
	epoch   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, mirror storage.Store) *Spool {
	s, err := Open(t.TempDir(), mirror)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func create(t testing.TB, s *Spool) *Writer {
	w, err := s.Create(testKey, Meta{Map: []byte("q3dm6"), FPS: 20, MaxClients: 8, Start: epoch})
	check(t, err)
	t.Cleanup(w.Release)
	return w
}

func resume(t testing.TB, s *Spool, wantSequence uint64) *Writer {
	t.Helper()
	w, err := s.Resume(t.Context(), testKey)
	check(t, err)
	t.Cleanup(w.Release)
	if got := w.Position().Sequence; got != wantSequence {
		t.Fatalf("resumed after entry %d, want %d", got, wantSequence)
	}
	return w
}

// add adds frames up to number last. Frame n is entry n, captured n seconds
// after the epoch, with a command of padding bytes.
func add(t testing.TB, w *Writer, last uint64, padding int) {
	encoder := demo.NewEncoder(nil)
	encoder.Resume(w.Position().SinceKeyframe)
	for n := w.Position().Sequence + 1; n <= last; n++ {
		f := demo.Frame{ServerTime: int32(n), Wall: epoch.Add(time.Duration(n) * time.Second)}
		f.Commands = []demo.Command{{Text: bytes.Repeat([]byte{'x'}, padding)}}
		p, err := encoder.Encode(nil, &f)
		check(t, err)
		w.Add(p, n)
	}
}

// write is add, in blocks of ten frames.
func write(t testing.TB, w *Writer, last uint64, padding int) {
	for w.Position().Sequence < last {
		add(t, w, min(w.Position().Sequence+10, last), padding)
		check(t, w.Flush())
	}
}

// readAll returns the numbers of the frames, with a 0 for each gap.
func readAll(t testing.TB, s *Spool) (frames []int32) {
	t.Helper()
	r, err := s.Read(t.Context(), testKey)
	check(t, err)
	for {
		p, gap, err := r.Next()
		if gap != nil {
			frames = append(frames, 0)
		}
		if errors.Is(err, io.EOF) {
			return frames
		}
		check(t, err)
		frames = append(frames, p.ServerTime())
	}
}

func span(first, last int32) (frames []int32) {
	for n := first; n <= last; n++ {
		frames = append(frames, n)
	}
	return frames
}

func expectFrames(t testing.TB, s *Spool, want ...[]int32) {
	t.Helper()
	if got := readAll(t, s); !slices.Equal(got, slices.Concat(want...)) {
		t.Fatalf("the frames are %v, want %v", got, want)
	}
}

func setAside(t testing.TB, s *Spool) int {
	names, err := filepath.Glob(filepath.Join(s.disk.root, asideFolder, "*", "*"))
	check(t, err)
	return len(names)
}

func TestARecordingSpansSegmentsAndLeavesNothing(t *testing.T) {
	s := open(t, nil)
	w := create(t, s)
	write(t, w, 400, 10_000)
	check(t, w.Close(t.Context(), End{Left: "stopped"}))
	expectFrames(t, s, span(1, 400))
	if numbers, _ := s.disk.numbers(t.Context(), testKey); len(numbers) < 3 || s.Size() != folderSize(s.disk.folder(testKey)) {
		t.Errorf("segments %v, size %d", numbers, s.Size())
	}
	if end := resume(t, s, 400).Ended(); end == nil || end.Left != "stopped" {
		t.Errorf("its end is %+v", end)
	}
	check(t, s.Remove(t.Context(), testKey))
	if _, err := s.Read(t.Context(), testKey); !errors.Is(err, ErrGone) || s.Size() != 0 {
		t.Errorf("after removing: %v, size %d", err, s.Size())
	}
}

func TestASecondProcessIsLockedOut(t *testing.T) {
	if _, err := Open(open(t, nil).disk.root, nil); !errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestATailTornAtAnyByteIsCut(t *testing.T) {
	s := open(t, nil)
	w := create(t, s)
	write(t, w, 10, 0)
	synced := int(w.size)
	write(t, w, 12, 0)
	whole, err := os.ReadFile(s.disk.path(testKey, 1))
	check(t, err)
	for size := synced; size < len(whole); size++ {
		check(t, os.WriteFile(s.disk.path(testKey, 1), whole[:size], fileMode))
		resume(t, s, 10)
	}
	w = resume(t, s, 10)
	write(t, w, 20, 0)
	check(t, w.Close(t.Context(), End{}))
	if expectFrames(t, s, span(1, 20)); setAside(t, s) > 0 {
		t.Error("a torn tail was taken for damage")
	}
}

func TestEveryFlippedByteIsDeclared(t *testing.T) {
	s := open(t, nil)
	w := create(t, s)
	add(t, w, 2, 0)
	check(t, w.Flush())
	add(t, w, 4, 0)
	check(t, w.Close(t.Context(), End{}))
	whole, err := os.ReadFile(s.disk.path(testKey, 1))
	check(t, err)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0x10
		check(t, os.WriteFile(s.disk.path(testKey, 1), flipped, fileMode))
		if got := readAll(t, s); !slices.Equal(got, []int32{0}) && !slices.Equal(got, []int32{1, 2, 0}) {
			t.Fatalf("with byte %d flipped, the frames are %v", i, got)
		}
	}
	if setAside(t, s) != 1 {
		t.Error("the segment was not set aside")
	}
}

func TestAMissingSegmentIsAGapUpToTheNextKeyframe(t *testing.T) {
	s := open(t, nil)
	for _, last := range []uint64{20, 40, 160} {
		w := create(t, s)
		if last > 20 {
			w = resume(t, s, min(last-20, 40))
		}
		write(t, w, last, 0)
	}
	check(t, resume(t, s, 160).Close(t.Context(), End{}))
	check(t, os.Remove(s.disk.path(testKey, 2)))
	expectFrames(t, s, span(1, 20), []int32{0}, span(151, 160))
}

func TestALaterReleasesSpoolIsLeftAlone(t *testing.T) {
	s := open(t, nil)
	write(t, create(t, s), 10, 0)
	data, err := os.ReadFile(s.disk.path(testKey, 1))
	check(t, err)
	data[3]++
	sum := checksum(data[3], data[frameSize:])
	copy(data[8:], []byte{byte(sum), byte(sum >> 8), byte(sum >> 16), byte(sum >> 24)})
	check(t, os.WriteFile(s.disk.path(testKey, 1), data, fileMode))
	if _, err := s.Resume(t.Context(), testKey); !errors.Is(err, ErrVersion) {
		t.Errorf("got %v", err)
	}
}

// failing is a file whose calls fail while they are named in faults.
type failing struct {
	file
	faults map[string]bool
}

func (f failing) Write(p []byte) (int, error) {
	if f.faults["write"] {
		n, _ := f.file.Write(p[:len(p)/2])
		return n, syscall.ENOSPC
	}
	return f.file.Write(p)
}

func (f failing) Sync() error {
	if f.faults["sync"] {
		return syscall.EIO
	}
	return f.file.Sync()
}

func (f failing) Truncate(size int64) error {
	if f.faults["truncate"] {
		return syscall.EIO
	}
	return f.file.Truncate(size)
}

func TestWhatFailedToSyncIsNeverTrusted(t *testing.T) {
	faults, healthy := map[string]bool{}, openFile
	t.Cleanup(func() { openFile = healthy })
	openFile = func(name string, flag int) (file, error) {
		f, err := healthy(name, flag)
		return failing{f, faults}, err
	}
	for _, calls := range [][]string{{"write"}, {"sync"}, {"sync", "truncate"}} {
		s := open(t, nil)
		w := create(t, s)
		write(t, w, 10, 0)
		for _, call := range calls {
			faults[call] = true
		}
		add(t, w, 20, 0)
		if received, _ := w.Marks(); w.Flush() == nil || s.Check() == nil || received != 10 {
			t.Errorf("failing %v went unnoticed", calls)
		}
		clear(faults)
		resume(t, s, 10)
	}
}

func FuzzReader(f *testing.F) {
	s := open(f, nil)
	w := create(f, s)
	write(f, w, 25, 3)
	check(f, w.Close(f.Context(), End{}))
	seed, err := os.ReadFile(s.disk.path(testKey, 1))
	check(f, err)
	f.Add(seed, false)
	f.Add(seed[headSize:len(seed)/3], true)
	f.Fuzz(func(t *testing.T, data []byte, asRecords bool) {
		if asRecords { // so that the checksum does not stop everything
			data = append(make([]byte, headSize), data...)
			sealBlock(data, Position{})
		}
		s, total := scanner{data: data}, 0
		for p, _, err := s.next(); err == nil; p, _, err = s.next() {
			total += len(p)
		}
		if total > len(data) {
			t.Errorf("%d bytes gave %d bytes of packets", len(data), total)
		}
	})
}
