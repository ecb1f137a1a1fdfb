package mod

import "github.com/q3mvd/mvd/msg"

// The numbers in this file are the same in every known mod.

// ConfigGameVersion is the index of the configstring that holds [Mod.GameVersion].
const ConfigGameVersion = 20

// Values of [msg.EntityType], in its low 8 bits.
const (
	TypeGeneral  = 0
	TypePlayer   = 1
	TypeItem     = 2
	TypeMissile  = 3
	TypeEvents   = 13 // plus the event, for an entity that is only that event
	TypeRail     = TypeEvents + 53
	TypeObituary = TypeEvents + 60
)

// Events, in the low 8 bits of their fields.
const (
	EventPickup       = 19
	EventFire         = 23
	EventMissileHit   = 50 // on a player
	eventMissileMetal = 52 // the last of the explosions
)

// Bits of [msg.EntityFlags] and [msg.PlayerFlags].
const (
	FlagDead     = 0x001
	FlagTeleport = 0x004 // changes with each teleport and respawn
	FlagNoDraw   = 0x080
	FlagFiring   = 0x100
)

// Values of [msg.PlayerMoveType], in its low 8 bits.
const (
	MoveNormal       = 0
	MoveSpectator    = 2
	MoveDead         = 3
	MoveIntermission = 5
)

// Weapons.
const (
	Gauntlet = 1 + iota
	MachineGun
	Shotgun
	GrenadeLauncher
	RocketLauncher
	LightningGun
	Railgun
	PlasmaGun
	BFG
)

// IsBlast reports whether an entity is a missile that has exploded. It stays so for a few frames.
func IsBlast(e *msg.Entity) bool {
	event := uint8(e[msg.EntityEvent])
	return uint8(e[msg.EntityType]) == TypeGeneral && EventMissileHit <= event && event <= eventMissileMetal
}

// IsSwimming reports whether a player's animation of the legs is that of swimming.
func IsSwimming(legs uint32) bool {
	const swim, toggle = 17, 0x80
	return uint8(legs)&^toggle == swim
}

// Indexes in a [msg.Player]. Each value has 16 bits.
const (
	PlayerHits     = msg.PlayerPersistant + 1 // grows when the player hurts an opponent: see [Mod.CountsDamage]
	PlayerSpawns   = msg.PlayerPersistant + 4
	PlayerAttacker = msg.PlayerPersistant + 6 // the slot that last hurt the player
	PlayerCaptures = msg.PlayerPersistant + 14
	PlayerRedFlag  = msg.PlayerPowerups + 7 // not 0 while it is carried; the blue and the neutral flag follow
)
