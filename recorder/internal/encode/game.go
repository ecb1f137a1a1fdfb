// Package encode turns a log's entries into packets, and keeps the latest for pre-roll.
package encode

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/wire"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// Game is the running map: its raw state, its encoder, and its latest packets. Every frame is encoded, even if
// no match wants it, since a later start may ask for it as pre-roll.
type Game struct {
	Header   demo.Header // without configstrings, which the encoder has
	Sequence uint64      // of the map's GameState, or 0 between maps
	HasFrame bool
	// LastFrame is when the last frame that was encoded was captured.
	LastFrame time.Time
	Players   []match.Player // a change makes a new slice, so callers may keep the old one
	Humans    int
	PreRoll   Ring

	frame         demo.Frame
	touched       [16]uint64 // entity slots, since the last packet
	slots         uint64     // the player slots in use when Players was made
	encoder       *demo.Encoder
	sinceKeyframe int // packets in the current keyframe run, counting its keyframe
	packet        []byte
	result        *resultCounter // nil unless a result is being counted
}

// ResumeKeyframeRun goes on in the keyframe run that an earlier session left unfinished.
func (g *Game) ResumeKeyframeRun(packets int, lastFrame time.Time) {
	g.sinceKeyframe, g.LastFrame = packets, lastFrame
}

// Validate returns the error that Encode would give for the frame last applied.
func (g *Game) Validate() error {
	if err := g.frame.Validate(); err != nil {
		return fmt.Errorf("%w: %w", wire.ErrInvalid, err)
	}
	return nil
}

// Begin sets the state to that of a new map. It keeps the place in the keyframe run, because a resumed
// stream replays old entries, which may begin a map, before it reaches that place.
func (g *Game) Begin(header demo.Header, sequence uint64) {
	g.End()
	g.encoder = demo.NewEncoder(header.Configstrings)
	header.Configstrings = nil
	g.Header, g.Sequence = header, sequence
}

// End leaves the map.
func (g *Game) End() {
	g.frame.Reset()
	g.Header, g.Sequence, g.HasFrame, g.encoder, g.result = demo.Header{}, 0, false, nil, nil
	g.Players, g.Humans, g.slots = nil, 0, 0
}

// StartAfresh makes the next packet a keyframe. It empties the ring, because a short keyframe run in a file
// would mean that frames are missing.
func (g *Game) StartAfresh() {
	g.PreRoll.clear()
	if g.sinceKeyframe = 0; g.encoder != nil {
		g.encoder.Resume(0)
	}
}

// Resume sets the state to a stream's base, which is nil between maps.
func (g *Game) Resume(base *mvdv1.Base) error {
	if g.End(); base == nil {
		return nil
	}
	header, err := wire.Header(base.GetGameState())
	if err != nil {
		return err
	}
	if base.GetGameStateSequence() == 0 {
		return fmt.Errorf("%w: it lacks the sequence number of its game state", wire.ErrInvalid)
	}
	g.Begin(header, base.GetGameStateSequence())
	if base.GetFrame() == nil {
		return nil
	}
	return g.replayFrame(base.GetFrame())
}

// Replay applies an entry that has been recorded before. The encoder goes on from raw state, so its packets
// are the same as if the stream had never broken.
func (g *Game) Replay(e *mvdv1.Entry) error {
	switch body := e.GetBody().(type) {
	case *mvdv1.Entry_Frame:
		return g.replayFrame(body.Frame)
	case *mvdv1.Entry_GameState:
		header, err := wire.Header(body.GameState)
		if err != nil {
			return err
		}
		g.Begin(header, e.GetSequence())
	case *mvdv1.Entry_MapEnd:
		g.End()
	}
	return nil
}

func (g *Game) replayFrame(f *mvdv1.Frame) error {
	if err := g.Apply(f); err != nil {
		return err
	}
	g.encoder.Replay(&g.frame)
	g.encoder.Resume(g.sinceKeyframe)
	return nil
}

// Apply brings the raw state up to a frame.
func (g *Game) Apply(f *mvdv1.Frame) error {
	if g.Sequence == 0 {
		return fmt.Errorf("%w: a frame is out of order: no map is running", wire.ErrInvalid)
	}
	g.HasFrame = true
	if err := wire.ApplyNoting(&g.frame, f, &g.touched); err != nil {
		return err
	}
	g.countPlayers()
	return nil
}

// Encode returns the packet of the frame last applied. It is valid until the next call.
func (g *Game) Encode(at time.Time, gap *demo.Gap) (_ demo.Packet, err error) {
	if gap != nil && !g.LastFrame.IsZero() {
		gap = &demo.Gap{Lost: gap.Lost, Cause: gap.Cause, Duration: at.Sub(g.LastFrame)}
	}
	g.frame.Wall, g.frame.Gap = at, gap
	if g.result != nil && g.frame.Validate() == nil {
		g.result.addRaw(g.encoder, &g.frame, &g.touched)
	}
	if g.packet, err = g.encoder.EncodeChanges(g.packet[:0], &g.frame, &g.touched); err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrInvalid, err)
	}
	clear(g.touched[:])
	packet := demo.Packet(g.packet)
	if packet.Keyframe() {
		g.sinceKeyframe = 0
	}
	g.sinceKeyframe++
	g.LastFrame = at
	g.PreRoll.add(packet, at)
	return packet, nil
}

// countPlayers reads the players' configstrings, if the frame can have changed them.
func (g *Game) countPlayers() {
	changed := g.frame.PlayerMask() != g.slots
	for _, c := range g.frame.Configstrings {
		changed = changed || uint(c.Index-demo.ConfigPlayers) < msg.MaxClients
	}
	if !changed {
		return
	}
	g.Players, g.Humans, g.slots = nil, 0, g.frame.PlayerMask()
	m := g.mod()
	for slot := range g.frame.Players() {
		info := g.configstring(demo.ConfigPlayers + slot)
		player := match.PlayerOf(m, demo.Player{
			Slot: slot,
			Name: text.InfoValue(info, "n"),
			Team: demo.Team(min(max(text.Int(text.InfoValue(info, "t")), 0), math.MaxInt8)),
			Bot:  text.InfoValue(info, "skill") != "",
		})
		if g.Players = append(g.Players, player); !player.Bot {
			g.Humans++
		}
	}
}

// mod recognises the mod as of the frame last applied.
func (g *Game) mod() *mod.Mod {
	var settings demo.Configstrings
	for _, index := range []int{demo.ConfigServerInfo, demo.ConfigSystemInfo} {
		_ = settings.Set(index, g.configstring(index)) // one that is too long is left out
	}
	return mod.Of(&settings)
}

// configstring returns a value as of the frame last applied, which the encoder has yet to see.
func (g *Game) configstring(index int) []byte {
	for _, c := range slices.Backward(g.frame.Configstrings) {
		if c.Index == index {
			return c.Value
		}
	}
	return g.encoder.Configstrings().Get(index)
}
