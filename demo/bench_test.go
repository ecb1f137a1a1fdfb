package demo_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
)

// eachCapture gives a benchmark all the raw frames of a match. An op is one frame,
// and the match begins again after its last whole run.
func eachCapture(b *testing.B, bench func(*testing.B, *demotest.Match)) {
	for _, name := range []string{"duel", "tdm-4v4", "ctf-6v6", "ffa-64"} {
		b.Run(name, func(b *testing.B) {
			m := demotest.Load(b, demotest.Open(b, demotest.Capture(b, "long-"+name+".q3raw.zst")))
			m.Frames = m.Frames[:len(m.Frames)/demo.KeyframeInterval*demo.KeyframeInterval]
			b.ReportAllocs()
			bench(b, m)
		})
	}
}

// timeEncoder reports the time in encode alone. A recorder encodes a frame that it
// has just built, so each frame is first copied, to bring it into the processor's cache.
// The figure includes one reading of the clock.
func timeEncoder(b *testing.B, m *demotest.Match, encode func(*demo.Frame)) {
	var f demo.Frame
	var spent time.Duration
	start := time.Now()
	for i := 0; b.Loop(); i++ {
		f.CopyFrom(m.Frames[i%len(m.Frames)])
		spent -= time.Since(start)
		encode(&f)
		spent += time.Since(start)
	}
	b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N), "ns/op")
}

func BenchmarkEncode(b *testing.B) {
	eachCapture(b, func(b *testing.B, m *demotest.Match) {
		e := demo.NewEncoder(m.Header.Configstrings)
		var packet []byte
		timeEncoder(b, m, func(f *demo.Frame) {
			var err error
			if packet, err = e.Encode(packet[:0], f); err != nil {
				b.Fatal(err)
			}
		})
	})
}

// BenchmarkEncodeChanges is told which entities changed, as the service is by the stream.
func BenchmarkEncodeChanges(b *testing.B) {
	eachCapture(b, func(b *testing.B, m *demotest.Match) {
		touched, prev := make([][16]uint64, len(m.Frames)), new(demo.Frame)
		for i, f := range m.Frames {
			touched[i], prev = changedEntities(prev, f), f
		}
		e := demo.NewEncoder(m.Header.Configstrings)
		var packet []byte
		timeEncoder(b, m, func(f *demo.Frame) {
			var err error
			if packet, err = e.EncodeChanges(packet[:0], f, &touched[f.Number]); err != nil {
				b.Fatal(err)
			}
		})
	})
}

func BenchmarkEncodePlain(b *testing.B) {
	eachCapture(b, func(b *testing.B, m *demotest.Match) {
		var e plainEncoder
		timeEncoder(b, m, func(f *demo.Frame) { e.encode(f) })
	})
}

// BenchmarkDecode reads a file in memory into the caller's frame, checksums and visibility included.
func BenchmarkDecode(b *testing.B) {
	eachCapture(b, func(b *testing.B, m *demotest.Match) {
		r := demotest.Reader(b, m.File(b))
		var f demo.Frame
		for i := 0; b.Loop(); i++ {
			if i%len(m.Frames) == 0 {
				must(b, r.Seek(0))
			}
			if err := r.Next(&f); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkAssemble(b *testing.B) {
	eachCapture(b, func(b *testing.B, m *demotest.Match) {
		packets := encodeAll(b, demo.NewEncoder(m.Header.Configstrings), m.Frames)
		var a *demo.Assembler
		for i := 0; b.Loop(); i++ {
			if i%len(packets) == 0 {
				a = demo.NewAssembler(io.Discard, m.Header)
			}
			if err := a.Add(packets[i%len(packets)]); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// eachLength opens a file on disk afresh for each op: tdm-4v4, and that ten times over.
func eachLength(b *testing.B, use func(*testing.B, *demo.Reader, *demo.Summary)) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dmin", 5*times), func(b *testing.B) {
			data, path := demotest.Repeat(b, "long-tdm-4v4", times), filepath.Join(b.TempDir(), "match.mvd")
			must(b, os.WriteFile(path, data, 0o600))
			size := int64(len(data))
			for b.Loop() {
				file, err := os.Open(path)
				must(b, err)
				r, err := demo.NewReader(file, size)
				must(b, err)
				s, err := r.Summary()
				must(b, err)
				use(b, r, &s)
				must(b, file.Close())
			}
		})
	}
}

func BenchmarkInfo(b *testing.B) { eachLength(b, func(*testing.B, *demo.Reader, *demo.Summary) {}) }

// BenchmarkSeek opens the file, seeks and reads a frame: at random, and at the
// worst place, which is the end of the last run.
func BenchmarkSeek(b *testing.B) {
	random := rand.New(rand.NewPCG(0, 0))
	for _, name := range []string{"random", "worst"} {
		b.Run(name, func(b *testing.B) {
			eachLength(b, func(b *testing.B, r *demo.Reader, s *demo.Summary) {
				to := s.Duration
				if name == "random" {
					to = time.Duration(random.Int64N(int64(to)))
				}
				must(b, r.Seek(to))
				must(b, r.Next(new(demo.Frame)))
			})
		})
	}
}
