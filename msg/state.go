package msg

import (
	"encoding/binary"
	"math"
)

// Limits and sizes that the engine fixes.
const (
	MaxEntities = 1023 // entity slots are 0 to MaxEntities-1
	MaxClients  = 64   // player slots are 0 to MaxClients-1

	WorldSlot = 1022 // stands for the map itself, as an attacker or as ground
	NoSlot    = 1023 // stands for no entity, and ends a list of them
	SlotBits  = 10   // width of an entity slot in the stream

	EntityWords = 52
	PlayerWords = 117
	EntitySize  = 4 * EntityWords // bytes in an entityState_t
	PlayerSize  = 4 * PlayerWords // bytes in a playerState_t
	ArrayLen    = 16              // elements in each of a player's arrays
)

// Entity is the engine's entityState_t, word for word.
type Entity [EntityWords]uint32

// Indexes in an [Entity]. A vector takes three words.
const (
	EntityNumber       = 0
	EntityType         = 1
	EntityFlags        = 2
	EntityPosType      = 3
	EntityPosTime      = 4
	EntityPosDuration  = 5
	EntityPosBase      = 6
	EntityPosDelta     = 9
	EntityAposType     = 12
	EntityAposTime     = 13
	EntityAposDuration = 14
	EntityAposBase     = 15
	EntityAposDelta    = 18
	EntityTime         = 21
	EntityTime2        = 22
	EntityOrigin       = 23
	EntityOrigin2      = 26
	EntityAngles       = 29
	EntityAngles2      = 32
	EntityOther        = 35
	EntityOther2       = 36
	EntityGround       = 37
	EntityLight        = 38
	EntityLoopSound    = 39
	EntityModel        = 40
	EntityModel2       = 41
	EntityClientNum    = 42
	EntityFrame        = 43
	EntitySolid        = 44
	EntityEvent        = 45
	EntityEventParm    = 46
	EntityPowerups     = 47
	EntityWeapon       = 48
	EntityLegsAnim     = 49
	EntityTorsoAnim    = 50
	EntityGeneric1     = 51
)

// Int returns the word at index as an integer.
func (e *Entity) Int(index int) int { return int(int32(e[index])) }

// Vector returns the three floats that begin at index.
func (e *Entity) Vector(index int) [3]float32 { return vector(e[index:]) }

// SetVector sets the three floats that begin at index.
func (e *Entity) SetVector(index int, v [3]float32) { setVector(e[index:], v) }

// Load sets e from the bytes of an entityState_t.
func (e *Entity) Load(raw *[EntitySize]byte) { loadWords(e[:], raw[:]) }

// Append appends the bytes of an entityState_t to dst.
func (e *Entity) Append(dst []byte) []byte { return appendWords(dst, e[:]) }

// Decoded returns the state that e has after it is encoded and decoded in the given slot.
func (e *Entity) Decoded(slot int) Entity {
	d := Entity{EntityNumber: uint32(slot)}
	for i := range entityFields {
		f := &entityFields[i]
		d[f.Word] = f.Cut(e[f.Word])
	}
	return d
}

// Player is the engine's playerState_t, word for word.
type Player [PlayerWords]uint32

// Indexes in a [Player]. A vector takes three words, and an array [ArrayLen].
const (
	PlayerCommandTime       = 0
	PlayerMoveType          = 1
	PlayerBobCycle          = 2
	PlayerMoveFlags         = 3
	PlayerMoveTime          = 4
	PlayerOrigin            = 5
	PlayerVelocity          = 8
	PlayerWeaponTime        = 11
	PlayerGravity           = 12
	PlayerSpeed             = 13
	PlayerDeltaAngles       = 14 // three integers
	PlayerGround            = 17
	PlayerLegsTimer         = 18
	PlayerLegsAnim          = 19
	PlayerTorsoTimer        = 20
	PlayerTorsoAnim         = 21
	PlayerMovementDir       = 22
	PlayerGrapplePoint      = 23
	PlayerFlags             = 26
	PlayerEventSequence     = 27
	PlayerEvents            = 28 // two integers
	PlayerEventParms        = 30 // two integers
	PlayerExternalEvent     = 32
	PlayerExternalEventParm = 33
	PlayerClientNum         = 35
	PlayerWeapon            = 36
	PlayerWeaponState       = 37
	PlayerViewAngles        = 38
	PlayerViewHeight        = 41
	PlayerDamageEvent       = 42
	PlayerDamageYaw         = 43
	PlayerDamagePitch       = 44
	PlayerDamageCount       = 45
	PlayerStats             = 46
	PlayerPersistant        = 62
	PlayerPowerups          = 78
	PlayerAmmo              = 94
	PlayerGeneric1          = 110
	PlayerLoopSound         = 111
	PlayerJumpPad           = 112
)

// Int returns the word at index as an integer.
func (p *Player) Int(index int) int { return int(int32(p[index])) }

// Vector returns the three floats that begin at index.
func (p *Player) Vector(index int) [3]float32 { return vector(p[index:]) }

// SetVector sets the three floats that begin at index.
func (p *Player) SetVector(index int, v [3]float32) { setVector(p[index:], v) }

// Origin returns the player's position.
func (p *Player) Origin() [3]float32 { return p.Vector(PlayerOrigin) }

// ViewAngles returns pitch, yaw and roll in degrees.
func (p *Player) ViewAngles() [3]float32 { return p.Vector(PlayerViewAngles) }

// ClientNum returns whose state this is. For a spectator who follows a player,
// it is that player's slot.
func (p *Player) ClientNum() int { return int(uint8(p[PlayerClientNum])) }

// FollowFlag is the bit of [PlayerMoveFlags] that baseq3 and its mods set for a spectator who follows a player.
const FollowFlag = 4096

// Following reports whether this is a spectator's copy of another player's state.
func (p *Player) Following() bool { return p[PlayerMoveFlags]&FollowFlag != 0 }

// Health returns stats[0], cut to its width.
func (p *Player) Health() int { return int(int16(p[PlayerStats])) }

// Score returns persistant[0], cut to its width.
func (p *Player) Score() int { return int(int16(p[PlayerPersistant])) }

// Load sets p from the bytes of a playerState_t.
func (p *Player) Load(raw *[PlayerSize]byte) { loadWords(p[:], raw[:]) }

// Append appends the bytes of a playerState_t to dst.
func (p *Player) Append(dst []byte) []byte { return appendWords(dst, p[:]) }

// Decoded returns the state that p has after it is encoded and decoded.
func (p *Player) Decoded() Player {
	var d Player
	for i := range playerFields {
		f := &playerFields[i]
		d[f.Word] = f.Cut(p[f.Word])
	}
	for _, f := range playerArrays {
		for i := f.Word; i < f.Word+ArrayLen; i++ {
			d[i] = f.Cut(p[i])
		}
	}
	return d
}

func vector(w []uint32) [3]float32 {
	return [3]float32{math.Float32frombits(w[0]), math.Float32frombits(w[1]), math.Float32frombits(w[2])}
}

func setVector(w []uint32, v [3]float32) {
	for i, x := range v {
		w[i] = math.Float32bits(x)
	}
}

func loadWords(words []uint32, raw []byte) {
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(raw[4*i:])
	}
}

func appendWords(dst []byte, words []uint32) []byte {
	for _, w := range words {
		dst = binary.LittleEndian.AppendUint32(dst, w)
	}
	return dst
}
