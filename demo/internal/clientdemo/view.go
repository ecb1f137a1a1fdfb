package clientdemo

import (
	"cmp"
	"math"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
)

const maxEntities = 256

// view is what the client has from the last snapshot, and what the next one may show.
type view struct {
	known    bool
	player   msg.Player
	slots    []int // ascending
	entities [msg.MaxEntities]msg.Entity

	visible []candidate
	ranked  bool  // visible is in order of distance
	next    []int // the slots of the snapshot last written
}

type candidate struct {
	slot     int
	distance float64 // squared
}

func (v *view) forget() { v.known, v.player, v.slots = false, msg.Player{}, v.slots[:0] }

// deltaAge says how many messages back a snapshot's baseline lies, or 0 for none.
func (v *view) deltaAge() uint32 {
	if v.known {
		return 1
	}
	return 0
}

// choose finds the entities that the player may see, and returns how many a snapshot takes.
func (v *view) choose(f *demo.Frame, player *msg.Player) int {
	// A spectator who follows a player is sent the entities that this player may see.
	viewer := player.ClientNum()
	v.visible, v.ranked = v.visible[:0], false
	for slot, e := range f.Entities() {
		if slot != viewer && e.VisibleTo(viewer) && !isOwnEvent(e, viewer) {
			v.visible = append(v.visible, candidate{slot: slot})
		}
	}
	return min(len(v.visible), maxEntities)
}

// isOwnEvent reports whether an entity relays the viewer's own event to the other players. The
// viewer would hear that event twice. Visibility flags normally hide such an entity, but a file
// without a trailer has none.
func isOwnEvent(e *demo.Entity, viewer int) bool {
	const firstEvent, playerEvent = 13, 0x10
	return e.Visibility == demo.Visibility{} && uint8(e.State[msg.EntityType]) > firstEvent &&
		e.State[msg.EntityFlags]&playerEvent != 0 && e.State.Int(msg.EntityOther) == viewer
}

// write writes the player, and the nearest of the chosen entities up to a limit.
func (v *view) write(w *msg.Writer, f *demo.Frame, player *msg.Player, limit int) {
	if limit < len(v.visible) && !v.ranked {
		for i, c := range v.visible {
			v.visible[i].distance = distance(f.Entity(c.slot), player.Origin(), f.ServerTime)
		}
		slices.SortStableFunc(v.visible, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
		v.ranked = true
	}
	v.next = v.next[:0]
	for _, c := range v.visible[:limit] {
		v.next = append(v.next, c.slot)
	}
	slices.Sort(v.next)

	w.WritePlayer(&v.player, player)
	old := v.slots
	for _, slot := range v.next {
		for ; len(old) > 0 && old[0] < slot; old = old[1:] {
			w.WriteEntityRemoval(old[0])
		}
		if state := &f.Entity(slot).State; len(old) > 0 && old[0] == slot {
			w.WriteEntity(slot, &v.entities[slot], state, false)
			old = old[1:]
		} else {
			w.WriteEntity(slot, nil, state, true)
		}
	}
	for _, slot := range old {
		w.WriteEntityRemoval(slot)
	}
	w.WriteBits(msg.NoSlot, msg.SlotBits)
}

// commit makes the snapshot last written the baseline for the next one.
func (v *view) commit(f *demo.Frame, player *msg.Player) {
	v.known, v.player, v.slots, v.next = true, *player, v.next, v.slots
	for _, slot := range v.slots {
		v.entities[slot] = f.Entity(slot).State
	}
}

// distance returns the squared distance of an entity from the eye. It is 0 for a broadcast entity,
// such as a kill, and for a door or a lift, whose position is only an offset from its place in the map.
func distance(e *demo.Entity, eye [3]float32, now int32) float64 {
	const brushModel, linear, gravity = 0xFFFFFF, 2, 5
	if e.Flags&demo.FlagBroadcast != 0 || e.State[msg.EntitySolid] == brushModel {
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
