package demo_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/msg"
)

func seedMatch() *demotest.Match { return demotest.Random(rand.New(rand.NewPCG(5, 0)), 4) }

// checkFile wants a clear error, or frames that can be written again.
func checkFile(t *testing.T, data []byte) {
	if _, err := demo.Verify(at(data)); err != nil && !isContentError(err) {
		t.Fatalf("verify: %v", err)
	}
	src, err := demo.NewSource(at(data))
	if err != nil {
		return
	}
	w, err := demo.NewWriter(io.Discard, src.Header())
	must(t, err)
	err = demo.Each(src, func(f *demo.Frame) error { must(t, w.Write(f)); return nil })
	if r, ok := src.(*demo.Reader); ok && err == nil {
		if err = r.Seek(300 * time.Millisecond); err == nil {
			err = r.SeekRun(1)
		}
	}
	if err != nil && !isContentError(err) {
		t.Fatalf("reading: %v", err)
	}
}

func FuzzMVD(f *testing.F) {
	f.Add(small(f))
	f.Add(withoutTrailer(seedMatch().File(f)))
	f.Fuzz(checkFile)
}

// FuzzTrailer gets past the checksums, to the parsers of the sections.
func FuzzTrailer(f *testing.F) {
	file := small(f)
	tags, seed := sections(file)
	f.Add(seed["SUMM"], seed["RUNS"], seed["CSTR"], seed["VISI"])
	f.Fuzz(func(t *testing.T, summary, runs, configstrings, visibility []byte) {
		data := withTrailer(file, 1, 0, tags, map[string][]byte{"SUMM": summary, "RUNS": runs, "CSTR": configstrings, "VISI": visibility})
		checkFile(t, data)
		checkRepair(t, data)
	})
}

func FuzzTVD(f *testing.F) {
	f.Add(writeTVD(f, seedMatch().Source()))
	f.Fuzz(checkFile)
}

func FuzzCapture(f *testing.F) {
	f.Add(slices.Concat([]byte("Q3RW\x01\x00\x00\x00\x14\x00\x00\x00\x08\x00\x00\x00map\x00now\x00\xff\xff"),
		[]byte("\x32\x00\x00\x00\x01\x00"), make([]byte, 10+msg.EntitySize), []byte{1}, make([]byte, 1+msg.PlayerSize),
		[]byte("\x01\x00\x06\x00\x01\x001"), []byte("\x01\x00\xff\x02\x00hi")))
	f.Fuzz(checkFile)
}

// checkRepair wants a clear error, or a file that reads to its end.
func checkRepair(t *testing.T, data []byte) {
	var out bytes.Buffer
	result, err := demo.Repair(&out, bytes.NewReader(data), int64(len(data)))
	if err != nil {
		if !isContentError(err) {
			t.Fatalf("repair: %v", err)
		}
		return
	}
	if n := len(demotest.Load(t, demotest.Open(t, out.Bytes())).Frames); n != result.Summary.Frames {
		t.Fatalf("repair reports %d frames, and wrote %d", result.Summary.Frames, n)
	}
}

func FuzzRepair(f *testing.F) {
	f.Add(small(f))
	f.Add(withoutTrailer(small(f)))
	f.Fuzz(checkRepair)
}

func FuzzPacket(f *testing.F) {
	m := seedMatch()
	packets := encodeAll(f, demo.NewEncoder(m.Header.Configstrings), m.Frames)
	f.Add([]byte(packets[0]), []byte(packets[1]))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		a, d := demo.NewAssembler(io.Discard, m.Header), new(demo.Decoder)
		var frame demo.Frame
		for _, err := range []error{d.Decode(first, &frame), d.Decode(second, &frame), a.Add(first), a.Add(second), a.Close()} {
			if err != nil && !isContentError(err) {
				t.Fatal(err)
			}
		}
	})
}
