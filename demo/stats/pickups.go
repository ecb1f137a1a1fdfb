package stats

import (
	"iter"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// blank is a player's state before they first spawn.
var blank msg.Player

func (c *Collector) addPickups(f *demo.Frame, restarts bool) {
	var taken []int      // the items that the players' events report
	var overflowed []int // slots in which an event may have overwritten another
	for _, p := range c.changes.players {
		slot, before, now := p.slot, p.before, p.now
		if now != nil && (restarts && uint16(now[mod.PlayerSpawns]) <= 1 || !c.oneView && c.prev.Player(slot) == nil) {
			before = &blank // a player can spawn on top of an item
		}
		if before == nil || now == nil {
			continue
		}
		picked, full := pickupEvents(before, now)
		picked = c.withOverwrittenWeapon(picked, before, now)
		for _, item := range picked {
			c.addPickup(slot, item, now)
		}
		if taken = append(taken, picked...); full {
			overflowed = append(overflowed, slot)
		}
	}
	if len(overflowed) > 0 && !restarts {
		c.addVanished(f, taken, overflowed)
	}
}

// addVanished gives each item that is gone, and that no event accounts for, to a player in reach who may have lost an event.
func (c *Collector) addVanished(f *demo.Frame, taken, overflowed []int) {
	const reach = 64 // allows for one frame's movement
	for slot, e := range c.changes.entitiesIn(c.prev) {
		if !isType(e, mod.TypeItem) || isType(f.Entity(slot), mod.TypeItem) {
			continue
		}
		item := int(uint8(e.State[msg.EntityModel]))
		inReach := func(slot int) bool { return within(f.Player(slot).Origin(), e.State.Vector(msg.EntityPosBase), reach) }
		if i := slices.Index(taken, item); i >= 0 {
			taken = slices.Delete(taken, i, i+1)
		} else if i := slices.IndexFunc(overflowed, inReach); i >= 0 {
			c.addPickup(overflowed[i], item, f.Player(overflowed[i]))
		}
	}
}

// heldEvents is how many predicted events a state has room for.
const heldEvents = 2

// eventBits are those of an external event. The two above its number tell repeats apart.
const eventBits = 0x3FF

// eventsSince returns how many predicted events a player has had between two states.
func eventsSince(before, now *msg.Player) int {
	return int(int16(now[msg.PlayerEventSequence] - before[msg.PlayerEventSequence]))
}

// newEvents yields those of them that the state still holds, each with its parameter.
func newEvents(before, now *msg.Player) iter.Seq2[uint8, int] {
	return func(yield func(uint8, int) bool) {
		for back := min(eventsSince(before, now), heldEvents); back > 0; back-- {
			i := int((now[msg.PlayerEventSequence] - uint32(back)) % heldEvents)
			if !yield(uint8(now[msg.PlayerEvents+i]), int(uint8(now[msg.PlayerEventParms+i]))) {
				return
			}
		}
	}
}

// pickupEvents returns the items that a player's new events report as picked up. A state has room
// for only two predicted events and one external event, so full reports whether some may be missing.
func pickupEvents(before, now *msg.Player) (items []int, full bool) {
	for event, item := range newEvents(before, now) {
		if event == mod.EventPickup {
			items = append(items, item)
		}
	}
	event := now[msg.PlayerExternalEvent] & eventBits
	external := event != 0 && event != before[msg.PlayerExternalEvent]&eventBits
	if external && uint8(event) == mod.EventPickup {
		items = append(items, int(uint8(now[msg.PlayerExternalEventParm])))
	}
	return items, external || eventsSince(before, now) > heldEvents
}

// withOverwrittenWeapon adds a weapon that a player has gained, if its event was overwritten by the
// next. No entity need show such a pickup, since a map can hand out weapons at its spawn points.
func (c *Collector) withOverwrittenWeapon(picked []int, before, now *msg.Player) []int {
	const counterShift, counterMask = 8, 3 // each external event advances a counter above its number
	if now[msg.PlayerExternalEvent]&eventBits == 0 || (now[msg.PlayerExternalEvent]>>counterShift-before[msg.PlayerExternalEvent]>>counterShift)&counterMask < 2 {
		return picked
	}
	gained := c.mod().WeaponItems(now)
	if uint16(before[mod.PlayerSpawns]) == uint16(now[mod.PlayerSpawns]) {
		gained = slices.DeleteFunc(gained, func(item int) bool { return slices.Contains(c.mod().WeaponItems(before), item) })
	}
	if gained = slices.DeleteFunc(gained, func(item int) bool { return slices.Contains(picked, item) }); len(gained) != 1 {
		return picked
	}
	return append(gained, picked...)
}

func (c *Collector) addPickup(slot, item int, p *msg.Player) {
	if name := c.mod().Item(item); !strings.HasPrefix(name, "team_") {
		s := c.occupants[slot]
		keep(c, &c.events.Pickups, Pickup{c.now, s.id(), name, positionOf(p.Origin()), c.gameTime()})
		whole, inGame := c.counters(s)
		whole.Pickups++
		inGame.pickups++
	}
}
