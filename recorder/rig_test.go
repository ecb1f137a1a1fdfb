package recorder_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/recorder"
	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/local"
)

// rig is a recorder on a real catalog, spool and store, in a test's own time.
type rig struct {
	*recorder.Recorder
	t       *testing.T
	config  recorder.Config
	dir     string
	store   *flakyStore
	mirror  storage.Store // for the spool, as in a cluster, or nil
	catalog *catalog.Catalog
	spool   *spool.Spool
	stop    func()

	metrics *prometheus.Registry // of the latest start
	logged  proc.Buffer
}

func withRig(t *testing.T, tune func(*recorder.Config), test func(*rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, config: recorder.DefaultConfig(), dir: t.TempDir()}
		if tune != nil {
			tune(&r.config)
		}
		r.store = &flakyStore{Store: must(local.New(filepath.Join(r.dir, "store")))(t)}
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(context.Background())
	cat := must(catalog.Open(ctx, filepath.Join(r.dir, "catalog.db")))(r.t)
	segments := must(spool.Open(filepath.Join(r.dir, "spool"), r.mirror))(r.t)
	r.catalog, r.spool, r.metrics = cat, segments, prometheus.NewRegistry()
	r.Recorder = recorder.New(r.config, cat, r.store, segments, r.logger(), r.metrics)
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	synctest.Wait()
	r.stop = func() {
		cancel()
		if err := errors.Join(<-done, cat.Close(), segments.Close()); err != nil {
			r.t.Error(err)
		}
		r.stop = func() {}
	}
}

func (r *rig) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(io.MultiWriter(r.t.Output(), &r.logged), nil))
}

// counted returns the sum of a counter over its labels.
func (r *rig) counted(name string) (sum int) {
	for _, family := range must(r.metrics.Gather())(r.t) {
		for _, metric := range family.GetMetric() {
			if family.GetName() == name {
				sum += int(metric.GetCounter().GetValue())
			}
		}
	}
	return sum
}

// expectReport checks a counter, and that the log has these parts of lines.
func (r *rig) expectReport(counter string, want int, parts ...string) {
	r.t.Helper()
	if got := r.counted(counter); got != want {
		r.t.Errorf("%s is %d, want %d", counter, got, want)
	}
	for _, part := range parts {
		if !strings.Contains(r.logged.String(), part) {
			r.t.Errorf("the log lacks %s", part)
		}
	}
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) order(id string, preRoll time.Duration) *catalog.Match {
	r.t.Helper()
	return must(r.Start(r.t.Context(), recorder.Order{ServerID: "s1", MatchID: id, PreRoll: &preRoll}))(r.t)
}

func (r *rig) stopMatch(id string) {
	r.t.Helper()
	must(r.Stop(r.t.Context(), id, false))(r.t)
	synctest.Wait()
}

func (r *rig) match(id string) *catalog.Match {
	r.t.Helper()
	synctest.Wait()
	return must(r.catalog.Match(r.t.Context(), id))(r.t)
}

// all returns every match, oldest first.
func (r *rig) all() []*catalog.Match {
	r.t.Helper()
	wait(time.Second)
	matches, _, err := r.catalog.List(r.t.Context(), catalog.Filter{})
	slices.Reverse(must(matches, err)(r.t))
	return matches
}

// expect checks a match's state and reason, once pending jobs have had their turn.
func (r *rig) expect(id string, state catalog.State, reason catalog.EndReason) *catalog.Match {
	r.t.Helper()
	wait(100 * time.Millisecond)
	m := r.match(id)
	if m.State != state || m.EndReason != reason {
		r.t.Fatalf("match %q is %s (%s, %q), want %s (%s)", id, m.State, m.EndReason, m.LastError, state, reason)
	}
	return m
}

// file is a stored recording, verified and decoded.
type file struct {
	frameBytes []byte
	ticks      []int // the game's frame numbers
	gaps       []demo.Gap
	table      *demo.Configstrings // after the last frame
}

func (r *rig) file(m *catalog.Match, index int) file {
	t := r.t
	t.Helper()
	recording := m.Recordings[index]
	data := must(os.ReadFile(filepath.Join(r.dir, "store", m.FileKey(recording.Number))))(t)
	if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != recording.SHA256 {
		t.Fatalf("recording %d does not have the hash that is listed", recording.Number)
	}
	report := must(demo.Verify(bytes.NewReader(data), int64(len(data))))(t)
	reader := must(demo.NewReader(bytes.NewReader(data), int64(len(data))))(t)
	first := must(reader.Runs())(t)[0].Offset
	f := file{frameBytes: data[first:binary.LittleEndian.Uint64(data[16:])], gaps: report.Summary.Gaps, table: reader.Configstrings()}
	for frame := new(demo.Frame); ; {
		if err := reader.Next(frame); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		f.ticks = append(f.ticks, int(frame.ServerTime)/int(tick.Milliseconds()))
	}
	if len(f.ticks) != recording.Frames || len(f.gaps) != len(recording.Gaps) {
		t.Fatalf("the file has %d frames and %d gaps, and the match lists %+v", len(f.ticks), len(f.gaps), recording)
	}
	fromFile := recording
	if err := archive.AddResult(&fromFile, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))); err != nil || !fromFile.SameScores(&recording) {
		t.Fatalf("the file gives the result %+v (%v), and the match lists %+v", fromFile, err, recording)
	}
	f.table = reader.Configstrings()
	return f
}

// expectWhole checks that a match's recordings hold these ranges of frames, with no gap.
func (r *rig) expectWhole(m *catalog.Match, ranges ...[2]int) {
	r.t.Helper()
	if len(m.Recordings) != len(ranges) {
		r.t.Fatalf("match %q has %d recordings, want %d", m.ID, len(m.Recordings), len(ranges))
	}
	for i, want := range ranges {
		f := r.file(m, i)
		if !slices.Equal(f.ticks, span(want[0], want[1])) || len(f.gaps) > 0 {
			r.t.Fatalf("recording %d of %q has %d frames from %d to %d and gaps %v, want %v", i, m.ID, len(f.ticks), f.ticks[0], f.ticks[len(f.ticks)-1], f.gaps, want)
		}
	}
}

func span(first, last int) (ticks []int) {
	for n := first; n <= last; n++ {
		ticks = append(ticks, n)
	}
	return ticks
}

func (r *rig) segments() []string {
	return must(filepath.Glob(filepath.Join(r.dir, "spool", "*", "*.seg")))(r.t)
}

// flakyStore can delay or refuse puts, carry them out and lose the reply, or refuse to list.
type flakyStore struct {
	storage.Store
	down, forgetful, unreadable atomic.Bool
	delay                       atomic.Int64 // of the next put
	slowFiles                   atomic.Bool  // each recording takes a second to put
	filesUnderWay               atomic.Int32
}

func (s *flakyStore) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	time.Sleep(time.Duration(s.delay.Swap(0)))
	if s.slowFiles.Load() && strings.HasSuffix(key, ".mvd") {
		s.filesUnderWay.Add(1)
		time.Sleep(time.Second)
		s.filesUnderWay.Add(-1)
	}
	if s.down.Load() {
		return storage.ErrUnavailable
	}
	err := s.Store.Put(ctx, key, body, size)
	if s.forgetful.Load() {
		return storage.ErrUnavailable
	}
	return err
}

func (s *flakyStore) List(ctx context.Context, prefix string) iter.Seq2[storage.Object, error] {
	if s.unreadable.Load() {
		return func(yield func(storage.Object, error) bool) { yield(storage.Object{}, storage.ErrUnavailable) }
	}
	return s.Store.List(ctx, prefix)
}
