package scene

import (
	"math"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/msg"
)

// Numbers that baseq3, Team Arena, OpenArena and most of their mods share.
const (
	typeGeneral = 0
	typeItem    = 2
	typeMissile = 3
	typeRail    = 66

	firstImpact, lastImpact = 50, 52 // events

	flagTeleport = 0x004
	flagNoDraw   = 0x080
	flagFiring   = 0x100

	moveNormal       = 0
	moveSpectator    = 2
	moveIntermission = 5

	pathLinear  = 2
	pathGravity = 5
)

// Builder describes the frames of one recording, in order and from any of them on.
type Builder struct {
	table    *demo.Configstrings
	armor    int // its index in a player's state
	begun    bool
	lastTime int32
	game     Game
	roster   []Seat
	items    [msg.MaxEntities]Thing // of the last frame; none has kind 0
	flashes  [msg.MaxEntities]bool  // whether the slot held a rail or a blast
}

// NewBuilder begins with the configstrings as they are before the first frame.
func NewBuilder(table *demo.Configstrings) *Builder { return &Builder{table: table.Clone()} }

// Add describes the next frame.
func (b *Builder) Add(f *demo.Frame) Frame {
	out := Frame{Time: f.Elapsed.Milliseconds(), Cut: f.Gap != nil || b.begun && f.Restarts(b.lastTime, b.table)}
	if len(f.Configstrings) > 0 || !b.begun {
		_ = b.table.Apply(f.Configstrings) // decoded ones are within the limits
		b.addSettings(&out)
	}
	out.Clock = max(f.ServerTime-int32(text.Int(b.table.Get(demo.ConfigLevelStart))), 0)
	for slot, p := range f.Players() {
		if playing(p) && !b.spectates(slot) {
			out.Players = append(out.Players, b.player(slot, p))
		}
	}
	b.addEntities(&out, f)
	b.begun, b.lastTime = true, f.ServerTime
	return out
}

// Game returns the state that the last frame left.
func (b *Builder) Game() Game { return b.game }

func (b *Builder) addSettings(out *Frame) {
	b.armor = msg.PlayerStats + 3
	if name := strings.ToLower(text.InfoValue(b.table.Get(demo.ConfigServerInfo), "gamename")); name == "missionpack" || name == "baseoa" {
		b.armor++ // these have one more statistic before it
	}
	game := Game{
		Red: text.Int(b.table.Get(demo.ConfigRedScore)), Blue: text.Int(b.table.Get(demo.ConfigBlueScore)),
		Over: text.Int(b.table.Get(demo.ConfigIntermission)) == 1,
	}
	roster := []Seat{}
	for slot := range msg.MaxClients {
		if info := b.table.Get(demo.ConfigPlayers + slot); len(info) > 0 {
			var p demo.Player
			p.SetInfo(info)
			roster = append(roster, Seat{slot, text.UTF8(p.Name), p.Team.String()})
			game.Teams = game.Teams || p.Team == demo.TeamRed || p.Team == demo.TeamBlue
		}
	}
	if !b.begun || game != b.game {
		b.game, out.Game = game, &game
	}
	if !b.begun || !slices.Equal(roster, b.roster) {
		b.roster, out.Roster = roster, roster
	}
}

func playing(p *msg.Player) bool {
	return !p.Following() && uint8(p[msg.PlayerMoveType]) != moveSpectator
}

// spectates is needed at the intermission, where spectators move as players do.
func (b *Builder) spectates(slot int) bool {
	return slices.ContainsFunc(b.roster, func(s Seat) bool { return s.Slot == slot && s.Team == demo.TeamSpectator.String() })
}

func (b *Builder) player(slot int, p *msg.Player) Player {
	at := p.Origin()
	out := Player{
		Slot: slot, X: whole(at[0]), Y: whole(at[1]), Z: whole(at[2]), Yaw: (whole(p.ViewAngles()[1])%360 + 360) % 360,
		Health: p.Health(), Armor: int(int16(p[b.armor])), Weapon: int(uint8(p[msg.PlayerWeapon])), Score: p.Score(),
	}
	for i := range msg.ArrayLen {
		if p[msg.PlayerPowerups+i] != 0 {
			out.Powerups |= 1 << i
		}
	}
	if p[msg.PlayerFlags]&flagFiring != 0 {
		out.Signals |= signalFiring
	}
	if p[msg.PlayerFlags]&flagTeleport != 0 {
		out.Signals |= signalTeleport
	}
	if uint8(p[msg.PlayerMoveType]) == moveIntermission {
		out.Signals |= signalAway
	}
	return out
}

func (b *Builder) addEntities(out *Frame, f *demo.Frame) {
	for slot := range msg.MaxEntities {
		var item Thing
		flash := false
		if e := f.Entity(slot); e != nil {
			item, flash = b.addEntity(out, slot, &e.State, f.ServerTime)
		}
		switch {
		case item == b.items[slot]:
		case item.Kind == 0:
			out.Gone = append(out.Gone, slot)
		default:
			out.Items = append(out.Items, item)
		}
		b.items[slot], b.flashes[slot] = item, flash
	}
}

// addEntity adds what moves or flashes, and returns what lies still. A flash
// stays in its slot for some frames, and is added in the first.
func (b *Builder) addEntity(out *Frame, slot int, e *msg.Entity, now int32) (item Thing, flash bool) {
	kind, event, fresh := uint8(e[msg.EntityType]), uint8(e[msg.EntityEvent]), b.begun && !b.flashes[slot]
	switch {
	case kind == typeItem && e[msg.EntityFlags]&flagNoDraw == 0 && uint8(e[msg.EntityModel]) != 0:
		return thing(slot, msg.EntityModel, e, now), false
	case kind == typeMissile:
		out.Missiles = append(out.Missiles, thing(slot, msg.EntityWeapon, e, now))
	case kind == typeRail:
		if from, to := e.Vector(msg.EntityOrigin2), e.Vector(msg.EntityPosBase); fresh {
			out.Rails = append(out.Rails, Rail{whole(from[0]), whole(from[1]), whole(to[0]), whole(to[1])})
		}
		return item, true
	case kind == typeGeneral && firstImpact <= event && event <= lastImpact:
		if fresh {
			out.Blasts = append(out.Blasts, thing(slot, msg.EntityWeapon, e, now))
		}
		return item, true
	}
	return item, false
}

// thing follows an entity's path up to now. Seen from above, a fall is a straight line.
func thing(slot, kindField int, e *msg.Entity, now int32) Thing {
	at := e.Vector(msg.EntityPosBase)
	if path := uint8(e[msg.EntityPosType]); path == pathLinear || path == pathGravity {
		seconds, speed := float32(now-int32(e[msg.EntityPosTime]))/1000, e.Vector(msg.EntityPosDelta)
		at[0], at[1] = at[0]+speed[0]*seconds, at[1]+speed[1]*seconds
	}
	return Thing{slot, int(uint8(e[kindField])), whole(at[0]), whole(at[1])}
}

// worldLimit is how far from the origin the engine lets a map reach.
const worldLimit = 1 << 17

func inWorld(x float32) bool { return math.Abs(float64(x)) <= worldLimit }

// whole gives 0 for what is no number or lies outside any map.
func whole(x float32) int {
	if !inWorld(x) {
		return 0
	}
	return int(math.Round(float64(x)))
}
