package compact_test

import (
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/q3mvd/mvd/demo/compact"
	"github.com/q3mvd/mvd/demo/internal/demotest"
)

// eachMatch gives a benchmark the engine's file of a whole match, which is one op.
func eachMatch(b *testing.B, bench func(b *testing.B, file, coded []byte)) {
	for _, name := range []string{"duel", "tdm-4v4", "ctf-6v6", "ffa-64"} {
		b.Run(name, func(b *testing.B) {
			file := demotest.Capture(b, "long-"+name+".mvd")
			summary, err := demotest.Reader(b, file).Summary()
			must(b, err)
			coded := code(b, file)
			bench(b, file, coded)
			each := b.Elapsed().Seconds() / float64(b.N)
			b.ReportMetric(each*1e6/float64(summary.Frames), "µs/frame")
			b.ReportMetric(summary.Duration.Seconds()/each, "×real")
			b.ReportMetric(float64(len(file))/float64(len(coded)), "×smaller")
		})
	}
}

func write(b *testing.B, out io.Writer, file []byte) {
	w := compact.NewWriter(out)
	_, err := w.Write(file)
	must(b, errors.Join(err, w.Close()))
}

func read(b *testing.B, out io.Writer, coded []byte) {
	r, err := compact.NewReader(demotest.At(coded))
	must(b, err)
	_, err = io.Copy(out, io.NewSectionReader(r, 0, r.Size()))
	must(b, err)
}

// BenchmarkCompact includes the writer's check, which decodes everything again.
func BenchmarkCompact(b *testing.B) {
	eachMatch(b, func(b *testing.B, file, _ []byte) {
		for b.Loop() {
			write(b, io.Discard, file)
		}
	})
}

func BenchmarkExpand(b *testing.B) {
	eachMatch(b, func(b *testing.B, _, coded []byte) {
		for b.Loop() {
			read(b, io.Discard, coded)
		}
	})
}

// heapWatcher notes the live heap after each so many bytes that are written to it.
type heapWatcher struct {
	every, due int
	most       uint64
}

func (h *heapWatcher) Write(p []byte) (int, error) {
	if h.due -= len(p); h.due < 0 {
		h.due, h.most = h.every, max(h.most, liveHeap())
	}
	return len(p), nil
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// BenchmarkCompactMemory reports the most memory in use, for tdm-4v4 and for that match ten times over.
func BenchmarkCompactMemory(b *testing.B) {
	for name, times := range map[string]int{"5min": 1, "50min": 10} {
		b.Run(name, func(b *testing.B) {
			file := demotest.Repeat(b, "long-tdm-4v4", times)
			coded := code(b, file)
			liveHeap() // it takes two collections to empty a pool
			before, coding, decoding := liveHeap(), heapWatcher{}, heapWatcher{every: 1 << 20}
			for b.Loop() {
				write(b, &coding, file)
				read(b, &decoding, coded)
			}
			b.ReportMetric(float64(coding.most-before)/1e6, "MB-coding")
			b.ReportMetric(float64(decoding.most-before)/1e6, "MB-decoding")
			runtime.KeepAlive(file)
		})
	}
}
