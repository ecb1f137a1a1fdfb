package compact

// The places of a player's fields in the stream.
const (
	playerCommandTime       = 0
	playerBobCycle          = 3
	playerYaw               = 6
	playerPitch             = 7
	playerWeaponTime        = 8
	playerLegsTimer         = 11
	playerMoveTime          = 12
	playerEventSequence     = 13
	playerTorsoAnim         = 14
	playerMovementDir       = 15
	playerEvent0            = 16
	playerLegsAnim          = 17
	playerEvent1            = 18
	playerGround            = 20
	playerWeaponState       = 21
	playerFlags             = 22
	playerExternalEvent     = 23
	playerExternalEventParm = 27
	playerDamageEvent       = 29
	playerGeneric1          = 33
	playerTorsoTimer        = 37
	playerEventParm0        = 38
	playerEventParm1        = 39
	playerClientNum         = 40
	playerWeapon            = 41
	playerRoll              = 42
	playerLoopSound         = 47

	// playerMotion has the fields that change in most frames: those up to velocity[2], but for weaponTime.
	playerMotion = 1<<11 - 1 - 1<<playerWeaponTime
)

var (
	playerOrigin   = [3]int{1, 2, 9}
	playerVelocity = [3]int{4, 5, 10}
)

// player is what the model remembers of a player's slot, also while that is empty.
type player struct {
	fields, arrays       values
	oldFields, oldArrays values // a frame earlier
	tracks               [11]track
	missed, missedArrays uint64
	lateness, bobStep    uint32
}

func (m *model) codePlayers(f *frame) {
	was := m.playerMask
	m.playerMask ^= m.set(topicPlayerMask, f.playerMask^was, 0, 0)
	f.playerMask = m.playerMask

	// A spectator who follows a player has a copy of that player's state, and so comes after all who play.
	var followers uint64
	for slot := range members(m.playerMask & was) {
		if leader := m.players[slot].fields[playerClientNum]; leader != uint32(slot) && m.playerMask>>leader&1 != 0 {
			followers |= 1 << slot
		}
	}
	for _, group := range [...]uint64{m.playerMask &^ followers, followers} {
		for slot := range members(group) {
			p, d, wasActive := &m.players[slot], &f.players[slot], was>>slot&1 != 0
			p.oldFields, p.oldArrays = p.fields, p.arrays
			fields, arrays := m.baseline(&p.oldFields, wasActive), m.baseline(&p.oldArrays, wasActive)
			m.complete(&d.fields, fields)
			m.complete(&d.arrays, arrays)
			if followers>>slot&1 != 0 {
				m.follower(p, &m.players[p.fields[playerClientNum]], &d.fields.values)
			} else {
				m.player(p, &d.fields.values)
			}
			p.missedArrays = m.misses(&arraysRecord, arraysRecord.every(), &p.arrays, &d.arrays.values, fold(p.missed), fold(p.missedArrays))
			m.correct(&arraysRecord, p.missedArrays, &p.arrays, &d.arrays.values, p.fields[playerWeapon])
			m.marks(&playerRecord, &d.fields, fields, &p.fields, uint32(slot))
			m.marks(&arraysRecord, &d.arrays, arrays, &p.arrays, uint32(slot))
		}
	}
}

// follower expects every change that the leader had.
func (m *model) follower(p, leader *player, actual *values) {
	for i := range members(playerRecord.differences(&leader.oldFields, &leader.fields)) {
		p.fields[i] = leader.fields[i]
	}
	for i := range members(arraysRecord.differences(&leader.oldArrays, &leader.arrays)) {
		p.arrays[i] = leader.arrays[i]
	}
	const following = 1 << 16
	p.missed = m.misses(&playerRecord, playerRecord.every(), &p.fields, actual, following, join(following, fold(p.missed)))
	m.correct(&playerRecord, p.missed, &p.fields, actual, following)
}

func (m *model) player(p *player, actual *values) {
	now := &p.fields
	expected := now[playerCommandTime] + m.timeStep
	m.about(topicValue+ofPlayer+playerCommandTime, p.lateness, m.time-expected)
	now[playerCommandTime] = m.difference(expected, actual[playerCommandTime], 32)
	p.lateness = now[playerCommandTime] - expected
	ms := bounded(now[playerCommandTime] - p.oldFields[playerCommandTime])

	for _, i := range [...]int{playerLegsTimer, playerMoveTime, playerTorsoTimer} {
		now[i] -= min(now[i], ms)
	}
	if int16(now[playerWeaponTime]) > 0 {
		now[playerWeaponTime] = lowBits(now[playerWeaponTime]-ms, 16)
	}
	// A weapon acts when its time runs out, and a step is heard when bobCycle passes 64 or 192.
	weapon := join(now[playerWeaponState], oneIf(int16(now[playerWeaponTime]) > 0))
	footstep := ((now[playerBobCycle] + 64) ^ (now[playerBobCycle] + 64 + p.bobStep)) & 128
	due := join(weapon, footstep|now[playerEventSequence]&1)
	p.missed = m.misses(&playerRecord, playerRecord.every()&^playerMotion, now, actual, due, join(fold(p.missed), now[playerLegsAnim]&127))
	m.correct(&playerRecord, p.missed, now, actual, join(now[playerWeapon], weapon))

	m.motion(p, actual, ms)

	bob := now[playerBobCycle]
	m.about(topicValue+ofPlayer+playerBobCycle, join(p.bobStep, ms), join(join(now[playerLegsAnim]&127, inAir(now)), oneIf(bob == 0)))
	now[playerBobCycle] = m.bob(bob, actual[playerBobCycle], p.bobStep)
	p.bobStep = lowBits(now[playerBobCycle]-bob, 8)
}

// bob codes bobCycle, which goes on at its pace, changes that, or returns to 0.
func (m *model) bob(was, v, step uint32) uint32 {
	switch {
	case m.bit(nodeAtPace, oneIf(v == lowBits(was+step, 8))) != 0:
		return lowBits(was+step, 8)
	case m.bit(nodeZero, oneIf(v == 0)) != 0:
		return 0
	}
	return m.difference(was, v, 8)
}

func inAir(p *values) uint32 {
	const none = 1023
	return oneIf(p[playerGround] == none)
}

// motion codes where a player looks, the velocity, and then the origin, which follows from that.
func (m *model) motion(p *player, actual *values, ms uint32) {
	now, old := &p.fields, &p.oldFields
	move := func(i int, guess, other fixed, hint uint32) {
		now[i] = m.moving(ofPlayer+topic(i), &p.tracks[i], old[i], actual[i], guess, other, hint)
	}
	m.lastForm, m.lastLength = formSame, oneIf(ms == 0)
	for _, i := range [...]int{playerYaw, playerPitch} {
		was := toFixed(old[i])
		move(i, was+p.tracks[i].step, was, oneIf(ms == 0))
	}
	hint := inAir(now) | inAir(old)<<1 | oneIf(now[playerMovementDir] != old[playerMovementDir])<<2 | oneIf(ms == 0)<<3
	for _, i := range playerVelocity {
		was, step := toFixed(old[i]), p.tracks[i].step
		if inAir(now) != 0 {
			move(i, was+step, was, hint)
		} else {
			const friction = 6 // a second
			move(i, was+step-travelled(step, friction*ms), was, hint)
		}
	}
	for axis, i := range playerOrigin {
		v := playerVelocity[axis]
		was, speed := toFixed(old[i]), toFixed(now[v])
		atMeanSpeed, atNewSpeed := was+travelled((toFixed(old[v])+speed)/2, ms), was+travelled(speed, ms)
		move(i, atNewSpeed, atMeanSpeed, join(hint&^4|oneIf(speed == 0)<<2, p.tracks[v].form))
	}
}
