package scene

import (
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/msg"
)

// The engine's kinds of path that an item or a missile can be on.
const pathLinear, pathGravity = 2, 5

// Builder describes the frames of one recording, in order and from any of them on.
type Builder struct {
	tracker *stats.Tracker
	board   stats.Board
	begun   bool
	mod     *mod.Mod
	game    Game
	roster  []Seat
	items   [msg.MaxEntities]Thing // of the last frame; none has kind 0
	flashes [msg.MaxEntities]bool  // whether the slot held a rail or a blast
}

// NewBuilder describes the frames that a tracker follows.
func NewBuilder(tracker *stats.Tracker) *Builder { return &Builder{tracker: tracker} }

// Add describes the frame that the tracker has just had.
func (b *Builder) Add(f *demo.Frame) Frame {
	now := b.tracker.Moment()
	out := Frame{Time: f.Elapsed.Milliseconds(), Clock: int32(now.Clock.Milliseconds()), Cut: f.Gap != nil || b.begun && b.tracker.Restarted()}
	if len(f.Configstrings) > 0 || !b.begun {
		b.addSettings(&out)
	}
	if game := (Game{now.Teams, now.Red, now.Blue, now.Phase}); !b.begun || game != b.game {
		b.game, out.Game = game, &game
	}
	for status := range b.board.Playing(f) {
		out.Players = append(out.Players, player(status, f.Player(status.Slot)))
	}
	b.addEntities(&out, f)
	b.begun = true
	return out
}

// Game returns the state that the last frame left.
func (b *Builder) Game() Game { return b.game }

func (b *Builder) addSettings(out *Frame) {
	if m := b.tracker.Mod(); m != b.mod {
		b.mod, out.Names = m, new(m.Names())
	}
	b.board = stats.ReadBoard(b.tracker.Configstrings())
	roster := []Seat{}
	for _, p := range b.board.Players {
		roster = append(roster, Seat{p.Slot, b.mod.Colored(p.Name), p.Team.String()})
	}
	if !b.begun || !slices.Equal(roster, b.roster) {
		b.roster, out.Roster = roster, roster
	}
}

func player(s stats.Status, p *msg.Player) Player {
	out := Player{
		Slot: s.Slot, X: s.X, Y: s.Y, Z: s.Z, Yaw: s.Yaw,
		Health: s.Health, Armor: s.Armor, Weapon: s.Weapon, Score: s.Score, Powerups: s.Powerups,
	}
	if p[msg.PlayerFlags]&mod.FlagFiring != 0 {
		out.Signals |= signalFiring
	}
	if p[msg.PlayerFlags]&mod.FlagTeleport != 0 {
		out.Signals |= signalTeleport
	}
	if uint8(p[msg.PlayerMoveType]) == mod.MoveIntermission {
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
	kind, fresh := uint8(e[msg.EntityType]), b.begun && !b.flashes[slot]
	switch {
	case kind == mod.TypeItem && e[msg.EntityFlags]&mod.FlagNoDraw == 0 && uint8(e[msg.EntityModel]) != 0:
		return thing(slot, msg.EntityModel, e, now), false
	case kind == mod.TypeMissile:
		out.Missiles = append(out.Missiles, thing(slot, msg.EntityWeapon, e, now))
	case kind == mod.TypeRail:
		if from, to := e.Vector(msg.EntityOrigin2), e.Vector(msg.EntityPosBase); fresh {
			out.Rails = append(out.Rails, Rail{stats.Whole(from[0]), stats.Whole(from[1]), stats.Whole(to[0]), stats.Whole(to[1])})
		}
		return item, true
	case mod.IsBlast(e):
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
	return Thing{slot, int(uint8(e[kindField])), stats.Whole(at[0]), stats.Whole(at[1])}
}
