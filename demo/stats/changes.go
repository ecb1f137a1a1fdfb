package stats

import (
	"iter"
	"math/bits"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
)

// changes is where events are looked for: in what can differ between the last frame and this one.
type changes struct {
	entities [16]uint64    // laid out as [demo.Frame.EntityMask]
	players  []stateChange // by ascending slot
}

// stateChange has a player's own states in the last frame and this one. One of the two may be nil.
type stateChange struct {
	slot        int
	before, now *msg.Player
}

// find compares two frames. touched has every entity slot whose state may differ, or is nil if any may.
func (c *changes) find(before, now *demo.Frame, touched *[16]uint64) {
	was, is := before.EntityMask(), now.EntityMask()
	for i := range c.entities {
		if c.entities[i] = was[i] | is[i]; touched != nil {
			c.entities[i] = touched[i] | (was[i] ^ is[i])
		}
	}
	c.players = c.players[:0]
	for slots := before.PlayerMask() | now.PlayerMask(); slots != 0; slots &= slots - 1 {
		slot := bits.TrailingZeros64(slots)
		if p := (stateChange{slot, ownState(before, slot), ownState(now, slot)}); p.before != nil || p.now != nil {
			c.players = append(c.players, p)
		}
	}
}

// entitiesIn visits, by ascending slot, the entities of either frame that can differ in the other.
func (c *changes) entitiesIn(f *demo.Frame) iter.Seq2[int, *demo.Entity] {
	return func(yield func(int, *demo.Entity) bool) {
		for i, slots := range &c.entities {
			for ; slots != 0; slots &= slots - 1 {
				slot := i<<6 + bits.TrailingZeros64(slots)
				if e := f.Entity(slot); e != nil && !yield(slot, e) {
					return
				}
			}
		}
	}
}
