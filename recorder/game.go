package recorder

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/wire"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// game is the running map: its raw state, its encoder, and its latest packets.
// Every frame is encoded, wanted or not, since a late start may ask for it.
type game struct {
	header   demo.Header // without configstrings, which the encoder has
	sequence uint64      // of the map's GameState, or 0 between maps
	frame    demo.Frame
	hasFrame bool
	touched  [16]uint64 // entity slots, since the last packet

	encoder   *demo.Encoder
	run       int // packets since the last keyframe, and that one
	lastFrame time.Time
	packet    []byte
	ring      ring

	players []match.Player // replaced on a change, and never changed
	humans  int
	slots   uint64 // that players was made from
}

// begin sets the state to that of a new map. The place in the run of packets
// stays, as a resumed stream goes through old entries to get back to it.
func (g *game) begin(header demo.Header, sequence uint64) {
	g.end()
	g.encoder = demo.NewEncoder(header.Configstrings)
	header.Configstrings = nil
	g.header, g.sequence = header, sequence
}

func (g *game) end() {
	g.frame.Reset()
	g.header, g.sequence, g.hasFrame, g.encoder = demo.Header{}, 0, false, nil
	g.players, g.humans, g.slots = nil, 0, 0
}

// startAfresh makes the next packet a keyframe. It empties the ring, because in a
// file a run that is cut short would mean that frames are missing.
func (g *game) startAfresh() {
	g.ring.clear()
	if g.run = 0; g.encoder != nil {
		g.encoder.Resume(0)
	}
}

// resume sets the state to a stream's base, which is nil between maps.
func (g *game) resume(base *mvdv1.Base) error {
	if g.end(); base == nil {
		return nil
	}
	header, err := wire.Header(base.GetGameState())
	if err != nil {
		return err
	}
	if base.GetGameStateSequence() == 0 {
		return fmt.Errorf("%w: it lacks the sequence number of its game state", wire.ErrInvalid)
	}
	g.begin(header, base.GetGameStateSequence())
	if base.GetFrame() == nil {
		return nil
	}
	return g.replayFrame(base.GetFrame())
}

// replay applies an entry that has been written before. The encoder goes on
// from raw state, so its packets are those of an unbroken run.
func (g *game) replay(e *mvdv1.Entry) error {
	switch body := e.GetBody().(type) {
	case *mvdv1.Entry_Frame:
		return g.replayFrame(body.Frame)
	case *mvdv1.Entry_GameState:
		header, err := wire.Header(body.GameState)
		if err != nil {
			return err
		}
		g.begin(header, e.GetSequence())
	case *mvdv1.Entry_MapEnd:
		g.end()
	}
	return nil
}

func (g *game) replayFrame(f *mvdv1.Frame) error {
	if err := g.apply(f); err != nil {
		return err
	}
	g.encoder.Replay(&g.frame)
	g.encoder.Resume(g.run)
	return nil
}

// apply brings the raw state up to a frame.
func (g *game) apply(f *mvdv1.Frame) error {
	if g.sequence == 0 {
		return fmt.Errorf("%w: a frame is out of order: no map is running", wire.ErrInvalid)
	}
	g.hasFrame = true
	if err := wire.ApplyNoting(&g.frame, f, &g.touched); err != nil {
		return err
	}
	g.countPlayers()
	return nil
}

// encode returns the packet of the frame last applied, which holds until the next call.
func (g *game) encode(at time.Time, gap *demo.Gap) (_ demo.Packet, err error) {
	if gap != nil && !g.lastFrame.IsZero() {
		gap = &demo.Gap{Lost: gap.Lost, Cause: gap.Cause, Duration: at.Sub(g.lastFrame)}
	}
	g.frame.Wall, g.frame.Gap = at, gap
	if g.packet, err = g.encoder.EncodeChanges(g.packet[:0], &g.frame, &g.touched); err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrInvalid, err)
	}
	clear(g.touched[:])
	packet := demo.Packet(g.packet)
	if packet.Keyframe() {
		g.run = 0
	}
	g.run++
	g.lastFrame = at
	g.ring.add(packet, at)
	return packet, nil
}

// countPlayers reads the players' configstrings, if the frame can have changed them.
func (g *game) countPlayers() {
	changed := g.frame.PlayerMask() != g.slots
	for _, c := range g.frame.Configstrings {
		changed = changed || uint(c.Index-demo.ConfigPlayers) < msg.MaxClients
	}
	if !changed {
		return
	}
	g.players, g.humans, g.slots = nil, 0, g.frame.PlayerMask()
	for slot := range g.frame.Players() {
		info := g.configstring(demo.ConfigPlayers + slot)
		player := match.NewPlayer(demo.Player{
			Slot: slot,
			Name: text.InfoValue(info, "n"),
			Team: demo.Team(min(max(text.Int(text.InfoValue(info, "t")), 0), math.MaxInt8)),
			Bot:  text.InfoValue(info, "skill") != "",
		})
		if g.players = append(g.players, player); !player.Bot {
			g.humans++
		}
	}
}

// configstring returns a value as of the frame last applied, which the encoder has yet to see.
func (g *game) configstring(index int) []byte {
	for _, c := range slices.Backward(g.frame.Configstrings) {
		if c.Index == index {
			return c.Value
		}
	}
	return g.encoder.Configstrings().Get(index)
}
