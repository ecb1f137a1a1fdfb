package clientdemo

import (
	"cmp"
	"math"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/clientdemo/message"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// MaxEntities is the number of entities that a client takes from a snapshot.
const MaxEntities = 256

// AppendSnapshot gives a message's snapshot the entities that its player sees in a frame, and appends the
// message to dst. If there are more than a snapshot or a message can hold, the farthest are left out.
// The entities point into the frame, so copy the snapshot if it is to be a base after the frame has changed.
func AppendSnapshot(dst []byte, m *message.Message, f *demo.Frame) []byte {
	s := m.Snapshot
	// The loop ends: with no entities, the commands of a Release, the player and every removal always fit.
	for limit := MaxEntities; ; limit = len(s.Entities) * 7 / 8 {
		s.Entities = AppendVisible(s.Entities[:0], f, &s.Player, limit)
		if out := m.Append(dst); len(out)-len(dst) <= message.MaxSize || limit == 0 {
			return out
		}
	}
}

// AppendVisible appends the entities of a frame that a player may see, by ascending slot. If there are
// more than limit, it takes the nearest. Walls hide nothing, since a recording has no map.
func AppendVisible(dst []message.Entity, f *demo.Frame, player *msg.Player, limit int) []message.Entity {
	// A spectator who follows a player is sent the entities that this player may see.
	viewer, start := player.ClientNum(), len(dst)
	for slot, e := range f.Entities() {
		if slot != viewer && e.VisibleTo(viewer) && !isOwnEvent(e, viewer) {
			dst = append(dst, message.Entity{Slot: slot, State: &e.State})
		}
	}
	visible := dst[start:]
	if len(visible) <= limit {
		return dst
	}
	var distances [msg.MaxEntities]float64
	for _, e := range visible {
		distances[e.Slot] = distance(f.Entity(e.Slot), player.Origin(), f.ServerTime)
	}
	slices.SortStableFunc(visible, func(a, b message.Entity) int { return cmp.Compare(distances[a.Slot], distances[b.Slot]) })
	slices.SortFunc(visible[:limit], func(a, b message.Entity) int { return cmp.Compare(a.Slot, b.Slot) })
	return dst[:start+limit]
}

// isOwnEvent reports whether an entity relays the viewer's own event to the other players. The
// viewer would hear that event twice. Visibility flags normally hide such an entity, but a file
// without a trailer has none.
func isOwnEvent(e *demo.Entity, viewer int) bool {
	const playerEvent = 0x10
	return e.Visibility == demo.Visibility{} && uint8(e.State[msg.EntityType]) > mod.TypeEvents &&
		e.State[msg.EntityFlags]&playerEvent != 0 && e.State.Int(msg.EntityOther) == viewer
}

// isBroadcast reports whether the game sends an entity to clients wherever they are.
// Without visibility flags, it knows the events that every game sends so.
func isBroadcast(e *demo.Entity) bool {
	const globalPickup, globalSound, teamSound = mod.TypeEvents + 20, mod.TypeEvents + 46, mod.TypeEvents + 47
	if e.Visibility != (demo.Visibility{}) {
		return e.Flags&demo.FlagBroadcast != 0
	}
	kind := uint8(e.State[msg.EntityType])
	return kind == mod.TypeObituary || kind == globalPickup || kind == globalSound || kind == teamSound
}

// distance returns the squared distance of an entity from the eye. It is 0 for a broadcast entity,
// such as a kill, and for a door or a lift, whose position is only an offset from its place in the map.
func distance(e *demo.Entity, eye [3]float32, now int32) float64 {
	const brushModel, linear, gravity = 0xFFFFFF, 2, 5
	if isBroadcast(e) || e.State[msg.EntitySolid] == brushModel {
		return 0
	}
	flown := 0.0
	if kind := e.State[msg.EntityPosType]; kind == linear || kind == gravity {
		flown = float64(now-int32(e.State[msg.EntityPosTime])) / 1000
	}
	base, speed, sum := e.State.Vector(msg.EntityPosBase), e.State.Vector(msg.EntityPosDelta), 0.0
	for i := range eye {
		d := float64(base[i]) + flown*float64(speed[i]) - float64(eye[i])
		sum += d * d
	}
	if math.IsNaN(sum) {
		return math.Inf(1)
	}
	return sum
}
