package recorder_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/wire"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	tick = 50 * time.Millisecond

	console   = mvdv1.StartKind_START_KIND_CONSOLE
	automatic = mvdv1.StartKind_START_KIND_AUTOMATIC
	exact     = mvdv1.StartKind_START_KIND_EXACT
)

// game is a game server whose every step the test takes. Its frames depend on
// their number alone, and on who plays.
type game struct {
	rig    *rig
	server string
	run    string
	began  time.Time

	humans, bots int
	chatter      int // bytes of text in each frame
	ticks        int // frames so far; the first is 1
	prev         demo.Frame
	lost         uint32
	released     bool                             // its client is of the first release, and sends no open starts
	alter        func(*mvdv1.StreamFramesRequest) // sees each message before it leaves, if set

	kept      []*mvdv1.Entry
	forgotten uint64
	base      wire.State
	link      *pipe
	notices   []string
}

// pipe is the client's end of a stream.
type pipe struct {
	ctx      context.Context
	cancel   context.CancelFunc
	requests chan *mvdv1.StreamFramesRequest
	done     chan struct{}
	err      error
	delay    atomic.Int64 // how long an acknowledgement takes to send

	mu   sync.Mutex
	acks []*mvdv1.StreamFramesResponse
}

func (p *pipe) Recv() (*mvdv1.StreamFramesRequest, error) {
	select {
	case request, open := <-p.requests:
		if !open {
			return nil, io.EOF
		}
		return request, nil
	case <-p.ctx.Done():
		return nil, p.ctx.Err()
	}
}

func (p *pipe) Send(ack *mvdv1.StreamFramesResponse) error {
	time.Sleep(time.Duration(p.delay.Load()))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.acks = append(p.acks, ack)
	return nil
}

func (r *rig) newGame() *game {
	wait(time.Millisecond) // runs are ordered by when they are first seen
	return &game{rig: r, server: "s1", run: strings.ToLower(rand.Text()), began: time.Now(), humans: 2}
}

// playing returns a game that is connected, with a map loaded.
func (r *rig) playing() *game {
	g := r.newGame()
	g.connect()
	g.loadMap("q3dm6")
	return g
}

func (g *game) clock() int64 { return time.Since(g.began).Microseconds() + 1 }

func (g *game) connect(adjust ...func(*mvdv1.Hello)) {
	g.dial(adjust...)
	synctest.Wait()
}

func (g *game) dial(adjust ...func(*mvdv1.Hello)) {
	hello := &mvdv1.Hello{ServerId: g.server, RunId: g.run, FirstSequence: g.forgotten + 1, Base: g.base.Base()}
	if !g.released {
		hello.OpenStarts = g.base.OpenStarts()
	}
	for _, fn := range adjust {
		fn(hello)
	}
	p := &pipe{requests: make(chan *mvdv1.StreamFramesRequest), done: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	first, recorder := g.message(g.kept...), g.rig.Recorder
	first.Hello = hello
	go func() {
		defer close(p.done)
		defer p.cancel()
		p.err = recorder.Stream(p.ctx, first, p)
	}()
	g.link = p
}

// cut breaks the link. Acknowledgements that the game has not read yet are lost.
func (g *game) cut() {
	g.link.cancel()
	<-g.link.done
	g.link = nil
}

// result returns how the stream ended.
func (g *game) result() error {
	g.rig.t.Helper()
	synctest.Wait()
	select {
	case <-g.link.done:
	default:
		g.rig.t.Fatal("the stream is still open")
	}
	g.readAcks()
	err := g.link.err
	g.link = nil
	return err
}

func (g *game) quit() {
	g.rig.t.Helper()
	close(g.link.requests)
	if err := g.result(); err != nil || len(g.kept) > 0 {
		g.rig.t.Fatalf("quitting: %v, with %d entries not acknowledged", err, len(g.kept))
	}
}

func (g *game) readAcks() {
	g.link.mu.Lock()
	defer g.link.mu.Unlock()
	for _, ack := range g.link.acks {
		g.notices = append(g.notices, ack.GetNotices()...)
		g.forget(ack.GetDurable())
	}
	g.link.acks = nil
}

func (g *game) forget(upTo uint64) {
	for ; g.forgotten < upTo; g.forgotten++ {
		if err := g.base.Fold(g.kept[0]); err != nil {
			g.rig.t.Fatal(err)
		}
		g.kept = g.kept[1:]
	}
}

func (g *game) message(entries ...*mvdv1.Entry) *mvdv1.StreamFramesRequest {
	request := &mvdv1.StreamFramesRequest{ClockUs: g.clock(), Entries: entries}
	if g.alter != nil {
		g.alter(request)
	}
	return request
}

func (g *game) send(e *mvdv1.Entry) {
	if g.link == nil {
		return
	}
	select {
	case g.link.requests <- g.message(e):
	case <-g.link.done:
	}
	synctest.Wait()
	g.readAcks()
}

func (g *game) last() uint64 { return g.forgotten + uint64(len(g.kept)) }

func (g *game) add(e *mvdv1.Entry) {
	e.Sequence, e.CapturedUs, e.LostFrames, g.lost = g.last()+1, g.clock(), g.lost, 0
	g.kept = append(g.kept, e)
	g.send(e)
}

func (g *game) loadMap(name string) { g.gameState(name, false) }

func (g *game) gameState(name string, sameMap bool) {
	state := wire.GameState(demo.Header{FPS: int(time.Second / tick), MaxClients: 8, Map: name})
	state.SameMap = sameMap
	g.prev.Reset()
	g.add(&mvdv1.Entry{Body: &mvdv1.Entry_GameState{GameState: state}})
}

func (g *game) endMap() { g.add(&mvdv1.Entry{Body: &mvdv1.Entry_MapEnd{MapEnd: &mvdv1.MapEnd{}}}) }

func (g *game) start(kind mvdv1.StartKind, id string) {
	g.add(&mvdv1.Entry{Body: &mvdv1.Entry_Start{Start: &mvdv1.Start{Kind: kind, MatchId: []byte(id)}}})
}

func (g *game) stop() { g.add(&mvdv1.Entry{Body: &mvdv1.Entry_Stop{Stop: &mvdv1.Stop{}}}) }

// play adds frames, each half a tick away from whatever the test does around it.
func (g *game) play(frames int) {
	for range frames {
		time.Sleep(tick / 2)
		g.ticks++
		f, message := g.frame(), &mvdv1.Frame{}
		wire.Changes(message, &g.prev, f)
		g.prev.CopyFrom(f)
		g.add(&mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: message}})
		time.Sleep(tick / 2)
	}
}

func (g *game) frame() *demo.Frame {
	n := g.ticks
	f := &demo.Frame{ServerTime: int32(n) * int32(tick.Milliseconds())}
	for slot := n % 3; slot < 12; slot += 2 {
		e := f.AddEntity(slot)
		e.State.SetVector(msg.EntityPosBase, [3]float32{float32(n) * 0.3, float32(slot), 0})
		e.State[msg.EntityType] = uint32(n/7) << 8 // above its width, so only raw state has it
	}
	for slot := range 8 {
		info := ""
		if slot < g.humans+g.bots {
			f.AddPlayer(slot).SetVector(msg.PlayerOrigin, [3]float32{float32(n), 1, 2})
			if info = fmt.Sprintf(`n\player%d\t\0`, slot); slot >= g.humans {
				info += `\skill\ 3`
			}
		}
		if (info != "") != (g.prev.Player(slot) != nil) {
			f.Configstrings = append(f.Configstrings, demo.Configstring{Index: demo.ConfigPlayers + slot, Value: []byte(info)})
		}
	}
	if g.chatter > 0 {
		f.Commands = []demo.Command{{Text: bytes.Repeat([]byte{'x'}, g.chatter)}}
	}
	if n%10 == 0 {
		f.Configstrings = append(f.Configstrings, demo.Configstring{Index: demo.ConfigRedScore, Value: fmt.Append(nil, n)})
	}
	return f
}

// drop lets frames pass that the client has no room for.
func (g *game) drop(frames int) {
	time.Sleep(time.Duration(frames) * tick)
	g.ticks += frames
	g.lost += uint32(frames)
}

// pause sends only heartbeats.
func (g *game) pause(d time.Duration) {
	for ; d > 0; d -= time.Second {
		time.Sleep(time.Second)
		g.send(&mvdv1.Entry{Sequence: g.last(), CapturedUs: g.clock(), Body: &mvdv1.Entry_Heartbeat{Heartbeat: &mvdv1.Heartbeat{}}})
	}
}

func (g *game) expectNotice(part string) {
	g.rig.t.Helper()
	g.pause(time.Second)
	if all := strings.Join(g.notices, "\n"); !strings.Contains(all, part) {
		g.rig.t.Fatalf("the console lacks %q:\n%s", part, all)
	}
}

// trickle connects, and sends each kept entry in a message of its own.
func (g *game) trickle(adjust ...func(*mvdv1.Hello)) {
	kept := g.kept
	g.kept = nil
	g.connect(adjust...)
	g.kept = kept
	for _, e := range kept {
		g.send(e)
	}
}

// resume connects again, whatever has become of the last stream.
func (g *game) resume() {
	if g.link != nil {
		g.cut()
	}
	g.trickle()
}
