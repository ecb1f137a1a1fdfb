package msg

import (
	"math"
	"slices"
)

// Field describes one transmitted member of a state.
type Field struct {
	Name string // as the engine spells it, such as "pos.trBase[0]"
	Word int    // index in an [Entity] or a [Player]
	Bits int    // width: 0 is a float, and a negative width is signed
}

// Cut returns the value that a raw word has after it is encoded and decoded.
func (f Field) Cut(word uint32) uint32 {
	switch {
	case f.Bits > 0:
		return word & (math.MaxUint32 >> (32 - f.Bits))
	case f.Bits < 0:
		return uint32(int32(word<<(32+f.Bits)) >> (32 + f.Bits))
	case word == negativeZero:
		return 0
	}
	return word
}

const negativeZero = 1 << 31

// EntityFields lists the fields of an [Entity] in wire order.
func EntityFields() []Field { return slices.Clone(entityFields[:]) }

// PlayerFields lists the fields of a [Player] in wire order, arrays aside.
func PlayerFields() []Field { return slices.Clone(playerFields[:]) }

// PlayerArrays lists the arrays of a [Player] in wire order. Each has
// [ArrayLen] elements, of which Word is the first.
func PlayerArrays() []Field { return slices.Clone(playerArrays[:]) }

var entityFields = [...]Field{
	{"pos.trTime", 4, 32},
	{"pos.trBase[0]", 6, 0},
	{"pos.trBase[1]", 7, 0},
	{"pos.trDelta[0]", 9, 0},
	{"pos.trDelta[1]", 10, 0},
	{"pos.trBase[2]", 8, 0},
	{"apos.trBase[1]", 16, 0},
	{"pos.trDelta[2]", 11, 0},
	{"apos.trBase[0]", 15, 0},
	{"event", 45, 10},
	{"angles2[1]", 33, 0},
	{"eType", 1, 8},
	{"torsoAnim", 50, 8},
	{"eventParm", 46, 8},
	{"legsAnim", 49, 8},
	{"groundEntityNum", 37, 10},
	{"pos.trType", 3, 8},
	{"eFlags", 2, 19},
	{"otherEntityNum", 35, 10},
	{"weapon", 48, 8},
	{"clientNum", 42, 8},
	{"angles[1]", 30, 0},
	{"pos.trDuration", 5, 32},
	{"apos.trType", 12, 8},
	{"origin[0]", 23, 0},
	{"origin[1]", 24, 0},
	{"origin[2]", 25, 0},
	{"solid", 44, 24},
	{"powerups", 47, 16},
	{"modelindex", 40, 8},
	{"otherEntityNum2", 36, 10},
	{"loopSound", 39, 8},
	{"generic1", 51, 8},
	{"origin2[2]", 28, 0},
	{"origin2[0]", 26, 0},
	{"origin2[1]", 27, 0},
	{"modelindex2", 41, 8},
	{"angles[0]", 29, 0},
	{"time", 21, 32},
	{"apos.trTime", 13, 32},
	{"apos.trDuration", 14, 32},
	{"apos.trBase[2]", 17, 0},
	{"apos.trDelta[0]", 18, 0},
	{"apos.trDelta[1]", 19, 0},
	{"apos.trDelta[2]", 20, 0},
	{"time2", 22, 32},
	{"angles[2]", 31, 0},
	{"angles2[0]", 32, 0},
	{"angles2[2]", 34, 0},
	{"constantLight", 38, 32},
	{"frame", 43, 16},
}

var playerFields = [...]Field{
	{"commandTime", 0, 32},
	{"origin[0]", 5, 0},
	{"origin[1]", 6, 0},
	{"bobCycle", 2, 8},
	{"velocity[0]", 8, 0},
	{"velocity[1]", 9, 0},
	{"viewangles[1]", 39, 0},
	{"viewangles[0]", 38, 0},
	{"weaponTime", 11, -16},
	{"origin[2]", 7, 0},
	{"velocity[2]", 10, 0},
	{"legsTimer", 18, 8},
	{"pm_time", 4, -16},
	{"eventSequence", 27, 16},
	{"torsoAnim", 21, 8},
	{"movementDir", 22, 4},
	{"events[0]", 28, 8},
	{"legsAnim", 19, 8},
	{"events[1]", 29, 8},
	{"pm_flags", 3, 16},
	{"groundEntityNum", 17, 10},
	{"weaponstate", 37, 4},
	{"eFlags", 26, 16},
	{"externalEvent", 32, 10},
	{"gravity", 12, 16},
	{"speed", 13, 16},
	{"delta_angles[1]", 15, 16},
	{"externalEventParm", 33, 8},
	{"viewheight", 41, -8},
	{"damageEvent", 42, 8},
	{"damageYaw", 43, 8},
	{"damagePitch", 44, 8},
	{"damageCount", 45, 8},
	{"generic1", 110, 8},
	{"pm_type", 1, 8},
	{"delta_angles[0]", 14, 16},
	{"delta_angles[2]", 16, 16},
	{"torsoTimer", 20, 12},
	{"eventParms[0]", 30, 8},
	{"eventParms[1]", 31, 8},
	{"clientNum", 35, 8},
	{"weapon", 36, 5},
	{"viewangles[2]", 40, 0},
	{"grapplePoint[0]", 23, 0},
	{"grapplePoint[1]", 24, 0},
	{"grapplePoint[2]", 25, 0},
	{"jumppad_ent", 112, 10},
	{"loopSound", 111, 16},
}

var playerArrays = [...]Field{
	{"stats", PlayerStats, -16},
	{"persistant", PlayerPersistant, -16},
	{"ammo", PlayerAmmo, -16},
	{"powerups", PlayerPowerups, 32},
}
