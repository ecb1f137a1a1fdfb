package demo_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
)

func TestRoundTrip(t *testing.T) {
	demotest.Seeded(t, 12, func(t *testing.T, r *rand.Rand) {
		m := demotest.Random(r, 1+r.IntN(400))
		for range r.IntN(3) {
			m.Frames[r.IntN(len(m.Frames))].Gap = &demo.Gap{Lost: 5}
		}
		file := m.File(t)
		demotest.Same(t, demotest.Open(t, file), m.Source(), true)
		demotest.Same(t, demotest.Open(t, writeTVD(t, m.Source())), m.Source(), false)
		checkSeeks(t, file, r)

		want, err := demo.Summarize(m.Source())
		must(t, err)
		got := verify(t, file).Summary
		if want.Keyframes = got.Keyframes; !reflect.DeepEqual(got, want) {
			t.Errorf("the trailer says %+v, want %+v", got, want)
		}
		if repaired, result := repair(t, file); !bytes.Equal(repaired, file) || len(result.Losses)+len(result.Warnings) > 0 {
			t.Errorf("repair changed a sound file: %+v", result)
		}
	})
}

func TestEncoderAgreesWithThePlainOne(t *testing.T) {
	check := func(t *testing.T, file []byte, src demo.Source) {
		runs, err := demotest.Reader(t, file).Runs()
		must(t, err)
		rest := file[runs[0].Offset:]
		var plain plainEncoder
		must(t, demo.Each(src, func(f *demo.Frame) error {
			size := le.Uint32(rest)
			if got, want := rest[4:4+size], plain.encode(f); !bytes.Equal(got, want) {
				t.Fatalf("frame %d is\n%x, want\n%x", f.Number, got, want)
			}
			rest = rest[4+size:]
			return nil
		}))
	}
	demotest.Seeded(t, 30, func(t *testing.T, r *rand.Rand) {
		m := demotest.Random(r, 320)
		check(t, m.File(t), m.Source())
	})
	t.Run("and that with the engine", func(t *testing.T) {
		check(t, demotest.Capture(t, "edges.mvd"), demotest.Open(t, demotest.Capture(t, "edges.q3raw.zst")))
	})
}

func encodeAll(t testing.TB, e *demo.Encoder, frames []*demo.Frame) []demo.Packet {
	t.Helper()
	var packets []demo.Packet
	for _, f := range frames {
		p, err := e.Encode(nil, f)
		must(t, err)
		packets = append(packets, p)
	}
	return packets
}

func TestResumedEncoderGivesTheSameBytes(t *testing.T) {
	demotest.Seeded(t, 6, func(t *testing.T, r *rand.Rand) {
		m := demotest.Random(r, 310)
		for _, f := range m.Frames {
			f.AddEntity(9).Flags = r.Uint32N(2) // FlagNoClient comes and goes
		}
		unbroken := encodeAll(t, demo.NewEncoder(m.Header.Configstrings), m.Frames)
		for _, cut := range []int{1, 149, 150, 151, r.IntN(300) + 1} {
			e := demo.NewEncoder(m.Header.Configstrings)
			for _, f := range m.Frames[:cut] {
				e.Replay(f)
			}
			e.Resume(unbroken[cut-1].Position() + 1)
			if !reflect.DeepEqual(encodeAll(t, e, m.Frames[cut:]), unbroken[cut:]) {
				t.Errorf("resuming at frame %d gives other packets", cut)
			}
		}
	})
}

func changedEntities(prev, f *demo.Frame) (touched [16]uint64) {
	for slot, e := range f.Entities() {
		if old := prev.Entity(slot); old == nil || *old != *e {
			touched[slot/64] |= 1 << (slot % 64)
		}
	}
	return touched
}

func TestEncodeChangesGivesTheSameBytes(t *testing.T) {
	demotest.Seeded(t, 6, func(t *testing.T, r *rand.Rand) {
		m, prev := demotest.Random(r, 310), new(demo.Frame)
		whole, partial := demo.NewEncoder(nil), demo.NewEncoder(nil)
		for i, f := range m.Frames {
			f.AddEntity(9).Flags = uint32(i / 7 % 2) // FlagNoClient comes and goes
			got, err := partial.EncodeChanges(nil, f, new(changedEntities(prev, f)))
			if prev = f; err != nil || !bytes.Equal(got, encodeAll(t, whole, m.Frames[i:i+1])[0]) {
				t.Fatalf("frame %d differs: %v", i, err)
			}
		}
	})
}

// decoded plays packets as a source whose header has no configstrings.
type decoded struct {
	demo.Decoder
	packets []demo.Packet
}

func (d *decoded) Header() demo.Header { return demo.Header{} }

func (d *decoded) Next(into *demo.Frame) error {
	if len(d.packets) == 0 {
		return io.EOF
	}
	p := d.packets[0]
	d.packets = d.packets[1:]
	return d.Decode(p, into)
}

func TestPacketsPlayAndAssembleFromAnyKeyframe(t *testing.T) {
	demotest.Seeded(t, 6, func(t *testing.T, r *rand.Rand) {
		m := demotest.Random(r, 301+r.IntN(200))
		packets := encodeAll(t, demo.NewEncoder(m.Header.Configstrings), m.Frames)
		for _, f := range m.Frames[:150] {
			must(t, m.Header.Configstrings.Apply(f.Configstrings))
		}
		m.Frames, packets = m.Frames[150:], packets[150:]
		demotest.Same(t, &decoded{packets: packets}, m.Source(), true)
		if file := assemble(t, packets, nil); !bytes.Equal(file, m.File(t)) {
			t.Error("the file is not that of a recording which began there")
		}
	})
}
