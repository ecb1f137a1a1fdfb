package stats

import (
	"cmp"
	"math"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// positionOf rounds a position to whole units. A coordinate that is NaN or far outside any map becomes 0.
func positionOf(v [3]float32) Position {
	var p Position
	for i, x := range v {
		if math.Abs(float64(x)) < 1<<24 {
			p[i] = int(math.Round(float64(x)))
		}
	}
	return p
}

// within reports whether two places are no further apart than reach along any axis.
func within(a, b [3]float32, reach float64) bool {
	for i := range a {
		if !(math.Abs(float64(a[i]-b[i])) <= reach) {
			return false
		}
	}
	return true
}

// isType reports whether e exists and has a type. It compares 8 bits, since a raw state may have more.
func isType(e *demo.Entity, kind uint8) bool {
	return e != nil && uint8(e.State[msg.EntityType]) == kind
}

func (c *Collector) addKills(f *demo.Frame) {
	for slot, e := range c.changes.entitiesIn(f) {
		if !isType(e, mod.TypeObituary) || isType(c.prev.Entity(slot), mod.TypeObituary) {
			continue
		}
		s := e.State.Decoded(slot)
		k := Kill{
			Attacker: s.Int(msg.EntityOther2), Victim: s.Int(msg.EntityOther), MeansOfDeath: s.Int(msg.EntityEventParm),
			ElapsedMS: c.now, Position: positionOf(s.Vector(msg.EntityPosBase)), GameTime: c.gameTime(),
		}
		attacker, victim := c.occupant(k.Attacker), c.occupant(k.Victim)
		if c.state.Freeze && k.MeansOfDeath == 0 {
			if p := c.partInPlay(attacker); p != nil && attacker != victim {
				p.row.Thaws++
			}
			continue
		}
		k.AttackerPlayer, k.VictimPlayer, k.Weapon = attacker.id(), victim.id(), c.mod().Cause(k.MeansOfDeath).Name
		if k.Position == (Position{}) { // CPMA's obituaries have none
			k.Position = c.placeOf(f, k.Victim)
		}
		if p := ownState(f, k.Attacker); p != nil {
			k.AttackerPosition = new(positionOf(p.Origin()))
		}
		keep(c, &c.events.Kills, k)
		c.killed = append(c.killed, k)
		c.countKill(f, &k, attacker, victim)
	}
}

// placeOf returns where a victim is, for an obituary that lies at the map's origin.
func (c *Collector) placeOf(f *demo.Frame, slot int) Position {
	if p := ownState(f, slot); p != nil {
		return positionOf(p.Origin())
	}
	if e := f.Entity(slot); e != nil && slot < msg.MaxClients {
		return positionOf(e.State.Vector(msg.EntityPosBase))
	}
	if c.oneView {
		return Nowhere
	}
	return Position{}
}

// countKill counts a kill for the whole recording and for the game.
func (c *Collector) countKill(f *demo.Frame, k *Kill, attacker, victim *stay) {
	c.killCounts[[2]int{k.AttackerPlayer, k.VictimPlayer}]++
	lost, lostInGame := c.counters(victim)
	won, wonInGame := c.counters(attacker)
	lost.Deaths++
	lostInGame.row.Deaths++
	switch {
	case attacker == nil || attacker == victim:
		lost.Suicides++
		lostInGame.row.Suicides++
		c.addFrag(f, victim, -1)
	case c.allies(attacker, victim):
		won.TeamKills++
		wonInGame.row.TeamKills++
		c.addFrag(f, attacker, -1)
	default:
		cause := c.mod().Cause(k.MeansOfDeath)
		won.Kills++
		wonInGame.row.Kills++
		wonInGame.weapons[cause.Weapon].kills++
		c.addFrag(f, attacker, 1)
		c.noteKill(attacker, victim, cause)
	}
}

// counters returns where to count for a player, in the recording and in the game. What counts for nothing goes to counters that are thrown away.
func (c *Collector) counters(s *stay) (*Player, *part) {
	whole, inGame := &c.nobody.Player, cmp.Or(c.partInPlay(s), &c.nobody.part)
	if s != nil {
		whole = &s.Player
	}
	return whole, inGame
}

// addFrag keeps the score of a player whose state a client's demo lacks, between two of the mod's scoreboards.
func (c *Collector) addFrag(f *demo.Frame, s *stay, points int) {
	if c.oneView && c.state.Frags && c.partInPlay(s) != nil && s.scoreKnown && ownState(f, s.Slot) == nil {
		c.setScore(s, s.Score+points)
	}
}
