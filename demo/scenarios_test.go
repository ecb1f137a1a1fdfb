package demo_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

func TestNameKeepsItsBytes(t *testing.T) {
	const name = "\xff\xd0\x22\x25"
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 0, name, "")
	file := m.File(t)
	demotest.Same(t, demotest.Open(t, file), m.Source(), true)
	if got := verify(t, file).Summary.Players[0].Name; got != name {
		t.Errorf("the summary has %q", got)
	}
}

func TestConfigstringLengths(t *testing.T) {
	m := demotest.NewMatch()
	for i, length := range []int{999, 0, 1000, 1024, 8191} {
		must(t, m.Header.Configstrings.Set(100+i, bytes.Repeat([]byte("h"), length)))
		demotest.Set(m.Steps(150), 30, strings.Repeat("f", length))
	}
	file := m.File(t)
	verify(t, file)
	demotest.Same(t, demotest.Open(t, file), m.Source(), true)
	demotest.Same(t, demotest.Open(t, writeTVD(t, m.Source())), m.Source(), true)
}

func TestFrameOverALimitIsRefusedAndWritingGoesOn(t *testing.T) {
	long := strings.Repeat("x", demo.MaxCommandLength)
	for limit, spoil := range map[string]func(*demo.Frame){
		"8191":    func(f *demo.Frame) { demotest.Set(f, 30, long[:8192]) },
		"1023":    func(f *demo.Frame) { demotest.Set(f, 1024, "x") },
		"63":      func(f *demo.Frame) { demotest.Send(f, "x", 64) },
		"32767":   func(f *demo.Frame) { demotest.Send(f, long+"x", 0) },
		"2097152": func(f *demo.Frame) { demotest.Send(f, long, make([]int, 65)...) },
		"32768":   func(f *demo.Frame) { demotest.Send(f, "", make([]int, 32768)...) },
	} {
		m := demotest.NewMatch()
		m.Steps(2)
		file := demotest.Write(t, m.Header, func(w *demo.Writer) {
			must(t, w.Write(m.Frames[0]))
			var bad demo.Frame
			demotest.Join(&bad, 1, "Never", "")
			spoil(&bad)
			if err := w.Write(&bad); !errors.Is(err, demo.ErrLimit) || !strings.Contains(err.Error(), limit) {
				t.Errorf("got %v, want a refusal that names %s", err, limit)
			}
			must(t, w.Write(m.Frames[1]))
		})
		if !bytes.Equal(file, m.File(t)) {
			t.Errorf("%s: the refused frame left a trace", limit)
		}
	}
}

func TestHeaderOverALimitIsRefused(t *testing.T) {
	for _, h := range []demo.Header{
		{FPS: 0, MaxClients: 1}, {FPS: 20, MaxClients: 65},
		{FPS: 20, MaxClients: 1, Map: strings.Repeat("m", 256)}, {FPS: 20, MaxClients: 1, Map: "a\x00b"},
	} {
		if _, err := demo.NewWriter(io.Discard, h); err == nil {
			t.Errorf("%+v was taken", h)
		}
	}
}

// withoutTrailer returns a file as the engine would have written it.
func withoutTrailer(file []byte) []byte {
	return bytes.Clone(file[:len(file)-int(le.Uint64(file[len(file)-20:]))])
}

func TestSeekAroundAReusedSlot(t *testing.T) {
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 3, "First", "")
	m.Step().Player(3)[msg.PlayerPersistant] = 7
	demotest.Leave(m.Steps(279), 3)             // at 14 s
	demotest.Join(m.Steps(40), 3, "Second", "") // in the next run
	m.Steps(200)
	for _, file := range [][]byte{m.File(t), withoutTrailer(m.File(t))} {
		r := demotest.Reader(t, file)
		var f demo.Frame
		for _, c := range []struct {
			second int
			name   string
		}{{24, "Second"}, {10, "First"}, {15, ""}, {16, "Second"}, {0, "First"}, {24, "Second"}} {
			must(t, r.Seek(time.Duration(c.second)*time.Second))
			must(t, r.Next(&f))
			must(t, demotest.SameStates(&f, m.Frames[20*c.second], true))
			if name := text.InfoValue(r.Configstrings().Get(demo.ConfigPlayers+3), "n"); name != c.name {
				t.Errorf("at %d s, slot 3 has %q, want %q", c.second, name, c.name)
			}
		}
		if p := verify(t, file).Summary.Players; len(p) != 2 || p[0].Score != 7 || p[0].Left != 14*time.Second || p[1].Score != 0 {
			t.Errorf("players: %+v", p)
		}
	}
}

func TestOddServerTimes(t *testing.T) {
	for name, c := range map[string]struct {
		start, jumpTo int32
		steps         int64
	}{
		"jumps back":  {0x77FF0000, 400, 398},
		"below zero":  {-3000, -3000 + 200*50, 399},
		"wraps round": {math.MaxInt32 - 199*50, math.MinInt32 + 49, 399},
	} {
		m := demotest.NewMatch()
		m.Step().ServerTime = c.start
		m.Steps(200).ServerTime = c.jumpTo
		m.Steps(199)
		for _, file := range [][]byte{m.File(t), withoutTrailer(m.File(t))} {
			if s := verify(t, file).Summary; s.Duration.Milliseconds() != c.steps*50 || s.Keyframes != 3 {
				t.Errorf("%s: %v and %d keyframes", name, s.Duration, s.Keyframes)
			}
			checkSeeks(t, file, rand.New(rand.NewPCG(0, 0)))
		}
	}
}

func TestWallClockThroughPauses(t *testing.T) {
	m, now := demotest.NewMatch(), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	jitter := rand.New(rand.NewPCG(0, 0))
	for i := range 3000 {
		f := m.Step()
		switch now = now.Add(50 * time.Millisecond); {
		case i >= 500 && i < 1500:
			f.ServerTime -= 50 // frozen
		case i == 2000:
			now = now.Add(5 * time.Minute) // no frames
		}
		f.Wall = now.Add(time.Duration(jitter.IntN(10)) * time.Millisecond)
	}
	file := m.File(t)
	report := verify(t, file)
	s := report.Summary
	if len(s.Anchors) > 8 || !s.StartTime().Equal(m.Frames[0].Wall) || !s.EndTime().Equal(m.Frames[2999].Wall) {
		t.Errorf("anchors: %+v", s.Anchors)
	}
	if len(report.Notes) != 1 || report.Notes[0].Kind != demo.NotePause || report.Notes[0].Frames != 1000 {
		t.Errorf("notes: %v", report.Notes)
	}
	must(t, demo.Each(demotest.Open(t, file), func(f *demo.Frame) error {
		want := m.Frames[f.Number].Wall
		if f.Wall.Sub(want).Abs() > 60*time.Millisecond {
			t.Fatalf("frame %d has %v, want %v", f.Number, f.Wall, want)
		}
		if got := s.WallTime(f.Elapsed); f.Number%1000 == 700 && f.Number > 1500 && got.Sub(want).Abs() > 110*time.Millisecond {
			t.Fatalf("%v was at %v, want %v", f.Elapsed, got, want)
		}
		return nil
	}))
}

func TestSummaryKeepsTheLastIntermission(t *testing.T) {
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 0, "A", `\t\1`)
	for _, score := range []uint32{3, 9} { // two rounds
		f := m.Steps(20)
		f.Player(0)[msg.PlayerPersistant] = score
		f.Player(0).SetVector(msg.PlayerOrigin, [3]float32{-1, 64, 100 * float32(score)})
		demotest.Set(f, demo.ConfigIntermission, "1")
		f = m.Steps(20)
		f.ServerTime += 400
		f.Player(0)[msg.PlayerPersistant] = 0
		demotest.Set(f, demo.ConfigIntermission, "")
		demotest.Send(f, "map_restart\n", demo.Everyone)
	}
	report := verify(t, m.File(t))
	s, bounds := report.Summary, demo.Bounds{Min: [3]float32{-64, 0, 0}, Max: [3]float32{0, 64, 960}}
	if !s.Ended || s.Players[0].Score != 9 || s.Duration != 4800*time.Millisecond || s.Bounds != bounds || len(report.Notes) != 2 {
		t.Errorf("summary %+v, notes %v", s, report.Notes)
	}
}

// The game leaves a spectator with the score of the last player followed.
func TestASpectatorHasNobodyElsesScore(t *testing.T) {
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 0, "Caster", `\t\3`)
	m.Step().Player(0)[msg.PlayerPersistant] = 9
	if got := verify(t, m.File(t)).Summary.Players[0].Score; got != 0 {
		t.Errorf("the score is %d", got)
	}
}
