package stats

import (
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// No event says who hit whom, so this file works it out from the players' states. The attacker's
// state shows the shots, and that something was hit. The victim's shows by whom, and for how much.

// addHits finds the shots and the hits of a frame.
func (c *Collector) addHits(f *demo.Frame) {
	var shots [msg.MaxClients]int
	for _, p := range c.changes.players {
		if s := c.living(p); s != nil {
			shots[p.slot] = shotsBetween(p.before, p.now)
			c.countShots(f, s, p.before, p.now, shots[p.slot])
		}
	}
	for _, p := range c.changes.players {
		// A telefrag takes more health than 16 bits hold, so the health of the dead can be anything.
		if s := c.living(p); s != nil && p.before.Health() > 0 && uint8(p.before[msg.PlayerMoveType]) != mod.MoveDead {
			c.addWound(f, s, p.before, p.now)
		}
	}
	c.noteRailKills(&shots)
}

// living returns the player whom both states show in play, with no spawn in between, or nil.
func (c *Collector) living(p stateChange) *stay {
	if p.before == nil || p.now == nil || uint16(p.before[mod.PlayerSpawns]) != uint16(p.now[mod.PlayerSpawns]) {
		return nil
	}
	if s := c.occupants[p.slot]; s != nil && s.seat.plays() {
		return s
	}
	return nil
}

func weaponIn(p *msg.Player) int { return int(p[msg.PlayerWeapon] % maxWeapons) }

// shotsBetween goes by the events, and by the ammunition if more happened than the state has room for.
func shotsBetween(before, now *msg.Player) (shots int) {
	for event := range newEvents(before, now) {
		if event == mod.EventFire {
			shots++
		}
	}
	if events := eventsSince(before, now); events > heldEvents {
		ammo := msg.PlayerAmmo + weaponIn(now)
		shots = max(shots, min(int(int16(before[ammo]-now[ammo])), events))
	}
	return shots
}

// countShots counts what a player fired, and what their own state says that they hit.
func (c *Collector) countShots(f *demo.Frame, s *stay, before, now *msg.Player, shots int) {
	inHand, landed := weaponIn(now), int(int16(now[mod.PlayerHits]-before[mod.PlayerHits]))
	if shots == 0 && landed <= 0 {
		return
	}
	_, p := c.counters(s)
	if p.weapons[inHand].shots += shots; shots > 0 {
		s.lastFired[inHand] = c.now + 1
	}
	weapon := 0
	if landed > 0 {
		weapon = c.weaponUsed(f, s, nil)
		p.weapons[weapon].hits += c.hitsAmong(landed, shots, weapon == inHand)
	}
	if shots > 0 && inHand == mod.Railgun {
		c.noteRail(s, weapon == mod.Railgun)
	}
	// A client's demo lacks the victim's state, but some mods show the damage in the attacker's.
	if landed > 0 && c.oneView && c.mod().CountsDamage() {
		p.given += landed
		c.addHit(s, c.present(func(other *stay) bool { return other != s && other.seat.plays() && !c.allies(s, other) }), weapon, landed)
	}
}

// hitsAmong returns how many shots landed. Several can in one frame only if the weapon in hand hits at once.
func (c *Collector) hitsAmong(landed, shots int, inHand bool) int {
	const leastDamage = 7 // about that of the one weapon that fires fast enough
	if !inHand {
		return 1
	}
	if c.mod().CountsDamage() {
		landed /= leastDamage
	}
	return max(min(landed, shots), 1)
}

// addWound counts the damage that a player took from another.
func (c *Collector) addWound(f *demo.Frame, victim *stay, before, now *msg.Player) {
	damage := c.damageBetween(before, now)
	if damage <= 0 {
		return
	}
	attacker, weapon := c.occupant(int(uint16(now[mod.PlayerAttacker]))), -1
	for i := range c.killed {
		if k := &c.killed[i]; k.Victim == victim.Slot {
			attacker, weapon = c.occupant(k.Attacker), c.mod().Cause(k.MeansOfDeath).Weapon
		}
	}
	if attacker == nil || attacker == victim || weapon == 0 { // a death by no weapon, as by a telefrag, does absurd damage
		return
	}
	if weapon < 0 {
		weapon = c.weaponUsed(f, attacker, now)
	}
	c.addHit(attacker, victim, weapon, damage)
	if !c.allies(attacker, victim) {
		_, taker := c.counters(victim)
		_, giver := c.counters(attacker)
		taker.taken, giver.given = taker.taken+damage, giver.given+damage
	}
}

// damageBetween returns the health and armour that a player lost to damage. The state has that
// amount for a player who survived, which sets it apart from what was picked up in the same frame.
func (c *Collector) damageBetween(before, now *msg.Player) int {
	const decay = 1 // of health and of armour above their limits, once a second
	health, armor := before.Health()-now.Health(), c.mod().Armor(before)-c.mod().Armor(now)
	if now.Health() <= 0 {
		return health + max(armor, 0)
	}
	count := int(uint8(now[msg.PlayerDamageCount]))
	noted := count != int(uint8(before[msg.PlayerDamageCount])) || uint8(now[msg.PlayerDamageEvent]) != uint8(before[msg.PlayerDamageEvent])
	switch lost := health + armor; {
	case !noted && health <= decay && armor <= decay:
		return 0
	case lost > count+2*decay: // the count stops at 255, and a client's demo can skip frames
		return lost
	}
	return count
}

func (c *Collector) addHit(attacker, victim *stay, weapon, damage int) {
	hit := Hit{ElapsedMS: c.now, AttackerPlayer: attacker.id(), VictimPlayer: victim.id(), Damage: damage, GameTime: c.gameTime()}
	if weapon > 0 {
		hit.Weapon = c.mod().Weapon(weapon)
	}
	keep(c, &c.events.Hits, hit)
}

// weaponUsed returns what an attacker has hit with in this frame, or 0. The victim is nil if it is not known.
func (c *Collector) weaponUsed(f *demo.Frame, attacker *stay, victim *msg.Player) int {
	inHand, seen := 0, ownState(f, attacker.Slot) != nil
	if seen {
		if weapon := weaponIn(f.Player(attacker.Slot)); attacker.lastFired[weapon] == c.now+1 {
			inHand = weapon
		}
	} else if e := f.Entity(attacker.Slot); e != nil {
		inHand = int(e.State[msg.EntityWeapon] % maxWeapons)
	}
	blast, direct := c.blastBy(f, attacker, seen, victim)
	switch {
	case direct:
		return blast
	case c.mod().HitsAtOnce(inHand) && (seen || blast == 0):
		return inHand
	}
	return blast
}

// blastBy returns the weapon of a missile that has exploded in this frame and can be the attacker's, and whether it hit a player.
// No entity says whose a missile is.
func (c *Collector) blastBy(f *demo.Frame, attacker *stay, seen bool, victim *msg.Player) (weapon int, direct bool) {
	const flight, reach = 10_000, 200 // the longest, in milliseconds, and the widest blast with a frame's movement
	for slot, e := range c.changes.entitiesIn(f) {
		if !mod.IsBlast(&e.State) {
			continue
		}
		if was := c.prev.Entity(slot); was != nil && mod.IsBlast(&was.State) {
			continue
		}
		kind := int(e.State[msg.EntityWeapon] % maxWeapons)
		fired := attacker.lastFired[kind]
		if seen && (fired == 0 || c.now-fired > flight) || victim != nil && !within(victim.Origin(), e.State.Vector(msg.EntityPosBase), reach) {
			continue
		}
		struck := int(e.State[msg.EntityOther] % (1 << msg.SlotBits))
		if uint8(e.State[msg.EntityEvent]) == mod.EventMissileHit && struck != attacker.Slot && (victim == nil || struck == victim.ClientNum()) {
			return kind, true
		}
		if weapon == 0 || fired > attacker.lastFired[weapon] {
			weapon = kind
		}
	}
	return weapon, false
}
