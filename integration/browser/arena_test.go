package browser

import (
	"context"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// awaitMatch waits until something is true of a match.
func (s *site) awaitMatch(id, what string, holds func(*mvdv1.Match) bool) {
	testbed.Eventually(s.t, id+" "+what, func() bool {
		answer, err := s.admin.GetMatch(s.t.Context(), &mvdv1.GetMatchRequest{MatchId: id})
		return err == nil && holds(answer.GetMatch())
	})
}

func (s *site) awaitBegun(id string) {
	s.awaitMatch(id, "to begin", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
}

// arena is a game server on which two players walk in a ring, in real time, while a test decides what happens.
type arena struct {
	crash context.CancelFunc

	mu      sync.Mutex
	log     *mvdclient.Log
	game    toygame.Game
	frames  int
	pending demo.Frame // has the text for the next frame
}

// openArena connects a game server, and begins a match on it from the console unless id is empty.
func (s *site) openArena(t *testing.T, serverID, id string) *arena {
	ctx, crash := context.WithCancel(t.Context())
	a := &arena{crash: crash, log: must(s.admin.OpenLog(ctx, serverID, mvdclient.LogOptions{}))}
	a.changeMap("q3dm17")
	if id != "" {
		must(0, a.log.Start(mvdv1.StartKind_START_KIND_CONSOLE, id, nil))
	}
	var playing sync.WaitGroup
	t.Cleanup(playing.Wait)
	playing.Go(func() {
		tick := time.NewTicker(50 * time.Millisecond)
		defer tick.Stop()
		for ctx.Err() == nil {
			<-tick.C
			a.play(1)
		}
	})
	return a
}

// play adds frames at once. The first of each second has chat.
func (a *arena) play(frames int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for range frames {
		f := a.game.Frame(a.frames)
		if a.frames%20 != 0 {
			f.Commands = nil
		}
		f.Commands, f.Configstrings = append(f.Commands, a.pending.Commands...), a.pending.Configstrings
		for slot, p := range f.Players() {
			y, x := math.Sincos(float64(a.frames)/30 + float64(slot))
			p.SetVector(msg.PlayerOrigin, [3]float32{float32(400 * x), float32(400 * y), 0})
			p[msg.PlayerStats] = 100
		}
		_ = a.log.WriteFrame(f) // it fails only after a crash
		a.frames, a.pending = a.frames+1, demo.Frame{}
	}
}

func (a *arena) changeMap(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.game = toygame.Game{Map: name, Players: []string{"^1Sarge", "Doom"}}
	must(0, a.log.BeginMap(a.game.Header()))
}

// score sets red's score in the next frame, and sends commands with it.
func (a *arena) score(red int, commands ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending.Configstrings = []demo.Configstring{{Index: demo.ConfigRedScore, Value: fmt.Append(nil, red)}}
	for _, text := range commands {
		a.pending.Commands = append(a.pending.Commands, demo.Command{Target: demo.Everyone, Text: []byte(text)})
	}
}

// stop ends the match from the console.
func (a *arena) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	must(0, a.log.Stop())
}

// awaitState waits until the viewer is in a state, and its words contain a text.
func (b *tab) awaitState(state, words string) {
	b.t.Helper()
	b.await(`$(".viewer").dataset.state === %s && $(".status").innerText.includes(%s)`, state, words)
}

// awaitLive waits until the picture is the present. After a stall of the machine the viewer plays what it has
// missed, so this then presses L as a user would.
func (b *tab) awaitLive() {
	b.t.Helper()
	for awaitValue[string](b, `["live", "behind"].find(state => state === $(".viewer").dataset.state) ?? null`) == "behind" {
		b.press("l")
		shownTime(b)
	}
}

// awaitPicture waits until the picture stands at an elapsed time.
func (b *tab) awaitPicture(ms int64) {
	b.t.Helper()
	b.await(`$(".stage canvas").dataset.time == %s`, ms)
}

// clickButton clicks the button or the link that has a text in its content or its label.
func (b *tab) clickButton(text string) {
	b.t.Helper()
	b.clickText("button, a", text)
}

// tap touches the button that has a text in its label.
func (b *tab) tap(label string) {
	b.t.Helper()
	at := b.reach("button", label)
	b.do(chromedp.TapXY(at.X, at.Y))
}

// shrink gives the tab a small window, since drawing without a graphics card is most of what a test costs.
func (b *tab) shrink() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 520))
}
