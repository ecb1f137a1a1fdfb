package demo_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/msg"
)

// assemble builds a file in two passes, as for a store. The gaps are by the index of the next packet.
func assemble(t *testing.T, packets []demo.Packet, gaps map[int]demo.Gap) []byte {
	t.Helper()
	pass := func(w io.Writer, indexOffset int64) *demo.Assembler {
		a := demo.NewAssembler(w, demotest.NewMatch().Header)
		a.SetIndexOffset(indexOffset)
		for i := range len(packets) + 1 {
			if g, ok := gaps[i]; ok {
				a.Gap(g)
			}
			if i < len(packets) {
				must(t, a.Add(packets[i]))
			}
		}
		must(t, a.Close())
		return a
	}
	var file bytes.Buffer
	first := pass(io.Discard, 0)
	if pass(&file, first.IndexOffset()); first.Size() != int64(file.Len()) {
		t.Fatalf("the first pass counted %d bytes, and the second wrote %d", first.Size(), file.Len())
	}
	return file.Bytes()
}

// threeRuns has a player leave and another join in its second run.
func threeRuns() *demotest.Match {
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 3, "Leaves", "")
	for i := 1; i < 400; i++ {
		f := m.Step()
		f.AddEntity(70).State[msg.EntityType] = uint32(i) << 8 // changes only above its width
		if i == 200 {
			demotest.Leave(f, 3)
			demotest.Join(f, 4, "Joins", "")
		}
	}
	demotest.Send(m.Frames[300], "print kept", demo.Everyone)
	return m
}

func TestGapRestatesTheConfigstrings(t *testing.T) {
	m := threeRuns()
	packets := encodeAll(t, demo.NewEncoder(m.Header.Configstrings), m.Frames)
	packets = append(packets[:100], packets[300:]...)
	lost, last := demo.Gap{Lost: 200, Duration: 10 * time.Second, Cause: demo.GapDropped}, demo.Gap{Cause: demo.GapServerLost}

	for name, declared := range map[string]map[int]demo.Gap{"declared": {100: lost, 200: last}, "undeclared": {200: last}} {
		file := assemble(t, packets, declared)
		want := []demo.Gap{declared[100], last}
		want[0].Frame, want[0].Elapsed = 100, 99*50*time.Millisecond
		want[1].Frame, want[1].Elapsed = 200, 399*50*time.Millisecond
		if report := verify(t, file); !reflect.DeepEqual(report.Summary.Gaps, want) || len(report.Notes) != 2 {
			t.Errorf("%s: gaps %+v, want %+v; notes %v", name, report.Summary.Gaps, want, report.Notes)
		}
		f := demotest.Load(t, demotest.Open(t, file)).Frames[100]
		must(t, demotest.SameStates(f, m.Frames[300], true))
		changes := []demo.Configstring{{Value: m.Header.Configstrings.Get(0)}, {Index: 547, Value: []byte{}}, {Index: 548, Value: []byte(`n\Joins`)}}
		if !f.Keyframe || *f.Gap != want[0] || !reflect.DeepEqual(f.Configstrings, changes) || string(f.Commands[0].Text) != "print kept" {
			t.Errorf("%s: the frame after the gap has %+v and %+v", name, f.Configstrings, f.Commands)
		}
	}
}

func TestPacketsOutOfOrderAreRefused(t *testing.T) {
	m := threeRuns()
	p := encodeAll(t, demo.NewEncoder(nil), m.Frames)
	later := append(demo.Packet{2}, p[0][1:]...)
	for name, c := range map[string]struct {
		packets []demo.Packet
		want    error
	}{
		"no keyframe": {p[1:2], demo.ErrInvalid},
		"one missing": {[]demo.Packet{p[0], p[2]}, demo.ErrInvalid},
		"one twice":   {[]demo.Packet{p[0], p[1], p[1]}, demo.ErrInvalid},
		"empty":       {[]demo.Packet{nil}, demo.ErrTruncated},
		"cut":         {[]demo.Packet{p[0][:50]}, demo.ErrTruncated},
		"version":     {[]demo.Packet{later}, demo.ErrVersion},
	} {
		a, d := demo.NewAssembler(io.Discard, m.Header), new(demo.Decoder)
		var added, decoded error
		for _, p := range c.packets {
			added, decoded = a.Add(p), d.Decode(p, new(demo.Frame))
		}
		if !errors.Is(added, c.want) || !errors.Is(a.Close(), c.want) || !errors.Is(decoded, c.want) {
			t.Errorf("%s: %v and %v, want %v", name, added, decoded, c.want)
		}
		must(t, d.Decode(p[150], new(demo.Frame)))
	}
}

type fullDisk struct{ space int }

var errFull = errors.New("no space")

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.space -= len(p); d.space < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestCloseReportsAFileThatIsNotRight(t *testing.T) {
	m := threeRuns()
	file := m.File(t)
	indexOffset := int64(le.Uint64(file[16:]))
	for name, c := range map[string]struct {
		w           io.Writer
		indexOffset int64
		want        error
	}{
		"cannot seek":  {new(bytes.Buffer), 0, demo.ErrInvalid},
		"wrong offset": {new(bytes.Buffer), indexOffset + 1, demo.ErrInvalid},
		"full disk":    {&fullDisk{len(file) - 1}, indexOffset, errFull},
	} {
		w, err := demo.NewWriter(c.w, m.Header)
		must(t, err)
		w.SetIndexOffset(c.indexOffset)
		must(t, demo.Each(m.Source(), w.Write))
		if err := w.Close(); !errors.Is(err, c.want) {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
	}
}

func TestEmptyRecordingIsValid(t *testing.T) {
	m := demotest.NewMatch()
	for _, file := range [][]byte{m.File(t), writeTVD(t, m.Source())} {
		if s := verify(t, file).Summary; s.Frames != 0 || s.Map != "oa_dm5" {
			t.Errorf("summary: %+v", s)
		}
	}
	must(t, demotest.Reader(t, m.File(t)).Seek(time.Second))
}

// A run this large is neither kept whole by the assembler nor held by the reader.
func TestLargeRun(t *testing.T) {
	m := demotest.NewMatch()
	for range 5 {
		f := m.Step()
		for range 60 {
			demotest.Send(f, strings.Repeat("\xf7", demo.MaxCommandLength), 0)
		}
	}
	file := m.File(t)
	verify(t, file)
	file[len(file)/2]++
	if err := demotest.Reader(t, file).Next(new(demo.Frame)); !errors.Is(err, demo.ErrChecksum) {
		t.Errorf("after damage: %v", err)
	}
	w, err := demo.NewTVDWriter(io.Discard, m.Header)
	must(t, err)
	if err := w.Write(m.Frames[0]); !errors.Is(err, demo.ErrLimit) {
		t.Errorf("as TVD1: %v", err)
	}
}

func TestHiddenEntitiesAreNotRecorded(t *testing.T) {
	m := demotest.NewMatch()
	f := m.Step()
	f.AddEntity(70)
	f.AddEntity(71).Flags = demo.FlagNoClient
	if got := demotest.Load(t, demotest.Open(t, m.File(t))).Frames[0]; got.Entity(70) == nil || got.EntityCount() != 1 {
		t.Errorf("%d entities were recorded", got.EntityCount())
	}
}

func TestFramesCostNoAllocation(t *testing.T) {
	m := threeRuns()
	reader := demotest.Reader(t, m.File(t))
	e := demo.NewEncoder(m.Header.Configstrings)
	var packet []byte
	var f demo.Frame
	encode := func() {
		for _, f := range m.Frames {
			packet, _ = e.Encode(packet[:0], f)
		}
	}
	if n := testing.AllocsPerRun(1, encode); n != 0 {
		t.Errorf("encoding 400 frames allocates %v times", n)
	}
	if n := testing.AllocsPerRun(140, func() { must(t, reader.Next(&f)) }); n != 0 {
		t.Errorf("reading a frame allocates %v times", n)
	}
}
