// Package demotest makes and compares recordings for the tests of demo and its sub-packages.
package demotest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/msg"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Capture returns the bytes of a file such as "duel.mvd". See [testbed.Capture].
func Capture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testbed.Capture(t, name))
	Must(t, err)
	return data
}

// At gives data as the two arguments that stand for a file.
func At(data []byte) (io.ReaderAt, int64) { return bytes.NewReader(data), int64(len(data)) }

// Open reads a file in any format.
func Open(t testing.TB, data []byte) demo.Source {
	t.Helper()
	src, err := demo.NewSource(At(data))
	Must(t, err)
	return src
}

// Reader reads an MVD1 file.
func Reader(t testing.TB, data []byte) *demo.Reader {
	t.Helper()
	r, err := demo.NewReader(At(data))
	Must(t, err)
	return r
}

// Match is a recording in memory.
type Match struct {
	Header demo.Header
	Frames []*demo.Frame
}

// NewMatch returns an OpenArena match at 20 frames a second, with no frame yet.
func NewMatch() *Match {
	table := new(demo.Configstrings)
	_ = table.Set(demo.ConfigServerInfo, []byte(`\gamename\baseoa\mapname\oa_dm5\g_gametype\0`)) // within the limits
	return &Match{Header: demo.Header{FPS: 20, MaxClients: 64, Map: "oa_dm5", Timestamp: "2026-01-02T03:04:05Z", Configstrings: table}}
}

// Step adds a frame 50 ms after the last, with the same states, and returns it.
func (m *Match) Step() *demo.Frame {
	f := &demo.Frame{ServerTime: 1000}
	if n := len(m.Frames); n > 0 {
		f.CopyFrom(m.Frames[n-1])
		f.Configstrings, f.Commands, f.Gap = nil, nil, nil
		f.ServerTime += 50
	}
	m.Frames = append(m.Frames, f)
	return f
}

// Steps adds n frames and returns the last.
func (m *Match) Steps(n int) *demo.Frame {
	for range n - 1 {
		m.Step()
	}
	return m.Step()
}

// Set changes a configstring in a frame.
func Set(f *demo.Frame, index int, value string) {
	f.Configstrings = append(f.Configstrings, demo.Configstring{Index: index, Value: []byte(value)})
}

// Send adds a command to a frame, once for each target.
func Send(f *demo.Frame, text string, targets ...int) {
	for _, target := range targets {
		f.Commands = append(f.Commands, demo.Command{Target: target, Text: []byte(text)})
	}
}

// Join puts a player in a slot. The info follows the name in the configstring.
func Join(f *demo.Frame, slot int, name, info string) {
	Set(f, demo.ConfigPlayers+slot, `n\`+name+info)
	f.AddPlayer(slot)[msg.PlayerClientNum] = uint32(slot)
	f.AddEntity(slot).State[msg.EntityType] = 1
}

// Leave empties a slot.
func Leave(f *demo.Frame, slot int) {
	Set(f, demo.ConfigPlayers+slot, "")
	f.RemovePlayer(slot)
	f.RemoveEntity(slot)
}

// Load reads all of a source.
func Load(t testing.TB, src demo.Source) *Match {
	t.Helper()
	m := &Match{Header: src.Header()}
	Must(t, demo.Each(src, func(f *demo.Frame) error {
		kept := new(demo.Frame)
		kept.CopyFrom(f)
		m.Frames = append(m.Frames, kept)
		return nil
	}))
	return m
}

// File returns the match as MVD1 with a trailer.
func (m *Match) File(t testing.TB) []byte {
	t.Helper()
	return Write(t, m.Header, func(w *demo.Writer) {
		for _, f := range m.Frames {
			Must(t, w.Write(f))
		}
	})
}

// Write returns the file that fill writes.
func Write(t testing.TB, h demo.Header, fill func(*demo.Writer)) []byte {
	t.Helper()
	var file Buffer
	w, err := demo.NewWriter(&file, h)
	Must(t, err)
	fill(w)
	Must(t, w.Close())
	return file.Data
}

// Convert returns a source as MVD1 with a trailer.
func Convert(t testing.TB, src demo.Source) []byte {
	t.Helper()
	return Write(t, src.Header(), func(w *demo.Writer) { Must(t, demo.Each(src, w.Write)) })
}

// Buffer is a file in memory that can seek from where it is.
type Buffer struct {
	Data []byte
	at   int
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.Data = append(b.Data, p[copy(b.Data[b.at:], p):]...)
	b.at += len(p)
	return len(p), nil
}

// Seek takes only io.SeekCurrent.
func (b *Buffer) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	b.at += int(offset)
	return int64(b.at), nil
}

// SameStates returns an error unless got has the time and the decoded states of want.
func SameStates(got, want *demo.Frame, visibility bool) error {
	if got.ServerTime != want.ServerTime || got.EntityMask() != want.EntityMask() || got.PlayerMask() != want.PlayerMask() {
		return fmt.Errorf("time %d, %d entities and %d players, want %d, %d and %d in the same slots",
			got.ServerTime, got.EntityCount(), got.PlayerCount(), want.ServerTime, want.EntityCount(), want.PlayerCount())
	}
	for slot, e := range want.Entities() {
		if g := got.Entity(slot); g.State != e.State.Decoded(slot) || visibility && g.Visibility != e.Visibility {
			return fmt.Errorf("entity %d is %v, want %v decoded", slot, *g, *e)
		}
	}
	for slot, p := range want.Players() {
		if g := got.Player(slot); *g != p.Decoded() {
			return fmt.Errorf("player %d is %v, want %v decoded", slot, *g, *p)
		}
	}
	return nil
}

// Same fails the test unless got gives the frames of want as they decode, with
// the same commands and the same configstrings at each frame.
func Same(t testing.TB, got, want demo.Source, visibility bool) {
	t.Helper()
	gotTable, wantTable := got.Header().Configstrings.Clone(), want.Header().Configstrings.Clone()
	var g demo.Frame
	frames := 0
	Must(t, demo.Each(want, func(w *demo.Frame) error {
		err := got.Next(&g)
		if err == nil {
			err = errors.Join(SameStates(&g, w, visibility), gotTable.Apply(g.Configstrings), wantTable.Apply(w.Configstrings))
		}
		switch frames++; {
		case err != nil:
		case (frames == 1 || len(g.Configstrings)+len(w.Configstrings) > 0) && !gotTable.Equal(wantTable):
			err = errors.New("the configstrings differ")
		case !slices.EqualFunc(g.Commands, w.Commands, func(a, b demo.Command) bool { return a.Target == b.Target && bytes.Equal(a.Text, b.Text) }):
			err = errors.New("the commands differ")
		default:
			return nil
		}
		return fmt.Errorf("frame %d: %w", frames-1, err)
	}))
	if err := got.Next(&g); !errors.Is(err, io.EOF) {
		t.Fatalf("after %d frames: %v, want the end", frames, err)
	}
}

// Source plays the match from its start.
func (m *Match) Source() demo.Source { return &player{match: m} }

type player struct {
	match   *Match
	next    int
	elapsed time.Duration
}

func (p *player) Header() demo.Header { return p.match.Header }

func (p *player) Next(into *demo.Frame) error {
	if p.next == len(p.match.Frames) {
		return io.EOF
	}
	into.CopyFrom(p.match.Frames[p.next])
	if p.next > 0 {
		p.elapsed += demo.Step(p.match.Frames[p.next-1].ServerTime, into.ServerTime)
	}
	into.Number, into.Elapsed = p.next, p.elapsed
	p.next++
	return nil
}

// Repeat returns as MVD1 a capture played several times in a row, with time running on.
func Repeat(t testing.TB, name string, times int) []byte {
	t.Helper()
	raw := Capture(t, name+".q3raw.zst")
	h := Open(t, raw).Header()
	now := int32(0)
	return Write(t, h, func(w *demo.Writer) {
		for range times {
			Must(t, demo.Each(Open(t, raw), func(f *demo.Frame) error {
				now += int32(1000 / h.FPS)
				f.ServerTime = now
				return w.Write(f)
			}))
		}
	})
}
