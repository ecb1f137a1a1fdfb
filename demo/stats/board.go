package stats

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// Board is what a scoreboard shows at one moment, as far as the configstrings tell it.
// A [Tracker] knows more, since it has the frames too.
type Board struct {
	// Teams says that this is a team game of a known mod, with these scores.
	Teams     bool
	Red, Blue int
	// Over says that a game has ended on this map. baseq3 and OpenArena leave that set through the next game.
	Over bool
	// Players are those in a slot, spectators included, by slot. Their scores are not filled in.
	Players []demo.Player

	mod   *mod.Mod
	state mod.State
}

// ReadBoard reads the configstrings, and keeps no reference to them.
func ReadBoard(table *demo.Configstrings) Board {
	m := mod.Of(table)
	state := m.State(table)
	b := Board{Teams: state.Teams && m.Known(), Red: state.Red, Blue: state.Blue, Over: state.Over, mod: m, state: state}
	for slot := range msg.MaxClients {
		if s := readSeat(table, slot); s.taken {
			b.Players = append(b.Players, s.Player)
		}
	}
	return b
}

// Clock returns the game's clock at a frame.
func (b *Board) Clock(f *demo.Frame) time.Duration { return b.state.Clock(f.ServerTime) }

// Status is how a player stands in one frame.
type Status struct {
	demo.Player
	Health, Armor, Weapon int
	Powerups              int // a mask
	// X, Y and Z are in whole units, and Yaw in degrees from 0 to 359. A value that is no number is 0.
	X, Y, Z, Yaw int
}

// Playing yields the players of a frame who are not watching, by slot.
func (b *Board) Playing(f *demo.Frame) iter.Seq[Status] {
	return func(yield func(Status) bool) {
		for slot, p := range f.Players() {
			who := demo.Player{Slot: slot}
			if i := slices.IndexFunc(b.Players, func(p demo.Player) bool { return p.Slot == slot }); i >= 0 {
				who = b.Players[i]
			}
			// At the intermission, only the team tells a spectator from a player.
			watching := ownState(f, slot) == nil || uint8(p[msg.PlayerMoveType]) == mod.MoveSpectator || who.Team == demo.TeamSpectator
			if !watching && !yield(b.status(who, p)) {
				return
			}
		}
	}
}

func (b *Board) status(who demo.Player, p *msg.Player) Status {
	at, m := p.Origin(), b.mod
	if m == nil { // a Board that ReadBoard did not make
		m = mod.Of(nil)
	}
	line := m.ScoreLine(who.Slot, p)
	who.Score = line.Score
	return Status{
		Player: who, Health: p.Health(), Armor: m.Armor(p), Weapon: int(uint8(p[msg.PlayerWeapon])), Powerups: line.Powerups,
		X: Whole(at[0]), Y: Whole(at[1]), Z: Whole(at[2]), Yaw: (Whole(p.ViewAngles()[1])%360 + 360) % 360,
	}
}

// WorldLimit is how far from the origin the engine lets a map reach.
const WorldLimit = 1 << 17

// Whole rounds a coordinate. It gives 0 for what is no number, or lies outside any map.
func Whole(x float32) int {
	if math.Abs(float64(x)) <= WorldLimit {
		return int(math.Round(float64(x)))
	}
	return 0
}
