// Package toygame is a tiny game for tests of the API, whose frames cost next to nothing.
package toygame

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo"
)

// What the first player says in each frame: to everyone, and to their team.
const (
	Chat     = "good luck"
	TeamChat = "quad in ten"
)

const fps = 20

// Game is a map with players who stand and talk.
type Game struct {
	Map     string
	Mod     string   // its gamename, or empty for baseq3
	Players []string // names, by slot; even slots are red and odd ones blue
	// Renames is the name that slot 0 takes in frame 5, or empty.
	Renames string
}

// Header describes the game.
func (g Game) Header() demo.Header {
	table := new(demo.Configstrings)
	set := func(index int, format string, args ...any) {
		if err := table.Set(index, fmt.Appendf(nil, format, args...)); err != nil {
			panic(err) // a test's own mistake
		}
	}
	set(demo.ConfigServerInfo, `\mapname\%s\gamename\%s\g_gametype\3`, g.Map, cmp.Or(g.Mod, "baseq3"))
	set(demo.ConfigRedScore, "7")
	set(demo.ConfigBlueScore, "3")
	for slot, name := range g.Players {
		set(demo.ConfigPlayers+slot, `n\%s\t\%d`, name, 1+slot%2)
	}
	return demo.Header{FPS: fps, MaxClients: max(8, len(g.Players)), Map: g.Map, Timestamp: "2024-03-01T20:00:00", Configstrings: table}
}

// Frame returns frame n, counted from 0.
func (g Game) Frame(n int) *demo.Frame {
	f := &demo.Frame{ServerTime: int32(1000 + n*1000/fps)}
	for slot := range g.Players {
		f.AddPlayer(slot)
	}
	f.Commands = []demo.Command{
		{Target: demo.Everyone, Text: []byte(`chat "` + Chat + `"`)},
		{Target: 0, Text: []byte(`tchat "` + TeamChat + `"`)},
	}
	if g.Renames != "" && n == 5 {
		f.Configstrings = []demo.Configstring{{Index: demo.ConfigPlayers, Value: []byte(`n\` + g.Renames + `\t\1`)}}
	}
	return f
}

// File returns an MVD1 file of so many frames.
func (g Game) File(t testing.TB, frames int) []byte {
	t.Helper()
	var file bytes.Buffer
	var index int64
	for _, to := range []io.Writer{io.Discard, &file} { // the first pass finds the index's place
		w, err := demo.NewWriter(to, g.Header())
		check(t, err)
		w.SetIndexOffset(index)
		for n := range frames {
			check(t, w.Write(g.Frame(n)))
		}
		check(t, w.Close())
		index = w.IndexOffset()
	}
	return file.Bytes()
}

// ClientDemo returns the .dm_68 of a client in slot 0 that plays so many frames on each of these maps.
func ClientDemo(t testing.TB, frames int, maps ...Game) []byte {
	t.Helper()
	var file bytes.Buffer
	var w *clientdemo.Writer
	for _, g := range maps {
		w = clientdemo.NewWriter(&file, g.Header().Configstrings)
		check(t, demo.Each(g.Source(frames), func(f *demo.Frame) error { return w.Write(f, 0) }))
	}
	check(t, w.Close())
	return file.Bytes()
}

// Serve plays the game in real time as a game server, until the test ends. Each
// Game sent on the channel that it returns is the next map.
func (g Game) Serve(t testing.TB, client *mvdclient.Client, serverID string) chan<- Game {
	t.Helper()
	log, err := client.OpenLog(t.Context(), serverID, mvdclient.LogOptions{})
	check(t, err)
	maps, done := make(chan Game), make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		if err := g.serve(t.Context(), log, maps); t.Context().Err() == nil {
			t.Errorf("game server %s: %v", serverID, err)
		}
	}()
	return maps
}

func (g Game) serve(ctx context.Context, log *mvdclient.Log, maps <-chan Game) error {
	tick := time.NewTicker(time.Second / fps)
	defer tick.Stop()
	err := log.BeginMap(g.Header())
	for n := 0; err == nil; n++ {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case g = <-maps:
			if err = log.BeginMap(g.Header()); err == nil {
				err = log.WriteFrame(g.Frame(n))
			}
		case <-tick.C:
			err = log.WriteFrame(g.Frame(n))
		}
	}
	return err
}

// Source returns so many frames of the game.
func (g Game) Source(frames int) demo.Source { return &source{game: g, frames: frames} }

type source struct {
	game         Game
	frames, next int
}

func (s *source) Header() demo.Header { return s.game.Header() }

func (s *source) Next(into *demo.Frame) error {
	if s.next == s.frames {
		return io.EOF
	}
	into.CopyFrom(s.game.Frame(s.next))
	into.Number, into.Elapsed = s.next, time.Duration(s.next)*time.Second/fps
	s.next++
	return nil
}

// Said returns the text of every command in a recording of any format.
func Said(t testing.TB, file []byte) string {
	t.Helper()
	src, err := demo.NewSource(bytes.NewReader(file), int64(len(file)))
	check(t, err)
	var said bytes.Buffer
	for f := new(demo.Frame); ; {
		err := src.Next(f)
		if errors.Is(err, io.EOF) {
			return said.String()
		}
		check(t, err)
		for _, c := range f.Commands {
			said.Write(c.Text)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
