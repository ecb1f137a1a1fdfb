package stats

import (
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Board is what a scoreboard shows at one moment, as far as the configstrings tell it.
type Board struct {
	// Teams says that somebody is on the red or the blue team.
	Teams     bool
	Red, Blue int
	// Over says that the intermission has begun.
	Over bool
	// Players are those in a slot, spectators included, by slot. Their scores are not filled in.
	Players []demo.Player

	armor      int // its index in a player's state
	levelStart int32
}

// ReadBoard reads the configstrings, and keeps no reference to them.
func ReadBoard(table *demo.Configstrings) Board {
	b := Board{
		Red: text.Int(table.Get(demo.ConfigRedScore)), Blue: text.Int(table.Get(demo.ConfigBlueScore)),
		Over:  text.Int(table.Get(demo.ConfigIntermission)) == 1,
		armor: msg.PlayerStats + 3, levelStart: int32(text.Int(table.Get(demo.ConfigLevelStart))),
	}
	if name := strings.ToLower(text.InfoValue(table.Get(demo.ConfigServerInfo), "gamename")); name == "missionpack" || name == "baseoa" {
		b.armor++ // these have one more statistic before it
	}
	for slot := range msg.MaxClients {
		if info := table.Get(demo.ConfigPlayers + slot); len(info) > 0 {
			p := demo.Player{Slot: slot}
			p.SetInfo(info)
			b.Players, b.Teams = append(b.Players, p), b.Teams || p.Team == demo.TeamRed || p.Team == demo.TeamBlue
		}
	}
	return b
}

// Clock returns the time from the level's start to a frame.
func (b *Board) Clock(f *demo.Frame) time.Duration {
	return time.Duration(max(f.ServerTime-b.levelStart, 0)) * time.Millisecond
}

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
			watching := p.Following() || uint8(p[msg.PlayerMoveType]) == moveSpectator || who.Team == demo.TeamSpectator
			if !watching && !yield(b.status(who, p)) {
				return
			}
		}
	}
}

func (b *Board) status(who demo.Player, p *msg.Player) Status {
	at := p.Origin()
	s := Status{
		Player: who, Health: p.Health(), Armor: int(int16(p[b.armor])), Weapon: int(uint8(p[msg.PlayerWeapon])),
		X: Whole(at[0]), Y: Whole(at[1]), Z: Whole(at[2]), Yaw: (Whole(p.ViewAngles()[1])%360 + 360) % 360,
	}
	s.Score = p.Score()
	for i := range msg.ArrayLen {
		if p[msg.PlayerPowerups+i] != 0 {
			s.Powerups |= 1 << i
		}
	}
	return s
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
