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
	EventMissileMiss  = 51
	EventMissileMetal = 52
)

// Bits of [msg.EntityFlags] and [msg.PlayerFlags].
const (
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

// Indexes in a [msg.Player]. Each value has 16 bits.
const (
	PlayerHits     = msg.PlayerPersistant + 1 // grows when the player hurts an opponent, and falls for a teammate
	PlayerSpawns   = msg.PlayerPersistant + 4
	PlayerAttacker = msg.PlayerPersistant + 6 // the slot that last hurt the player
	PlayerCaptures = msg.PlayerPersistant + 14
	PlayerRedFlag  = msg.PlayerPowerups + 7 // not 0 while it is carried; the blue and the neutral flag follow
)
