package compact

// bodyLinks lists the fields of a player's entity that the game fills in from the player's state.
var bodyLinks = [...]struct{ entity, player int }{
	{entityTime, playerCommandTime},
	{entityOrigin[0], playerOrigin[0]},
	{entityOrigin[1], playerOrigin[1]},
	{entityVelocity[0], playerVelocity[0]},
	{entityVelocity[1], playerVelocity[1]},
	{entityOrigin[2], playerOrigin[2]},
	{entityYaw, playerYaw},
	{entityVelocity[2], playerVelocity[2]},
	{entityPitch, playerPitch},
	{10, playerMovementDir}, // angles2[1]
	{12, playerTorsoAnim},
	{14, playerLegsAnim},
	{15, playerGround},
	{17, playerFlags},
	{19, playerWeapon},
	{31, playerLoopSound},
	{32, playerGeneric1},
	{41, playerRoll},
}

// The rules by which a linked field follows from the player's. Mods differ in this, so the model uses the one that held last.
const (
	ruleCopy = iota
	ruleTruncate
	ruleRound
	ruleKeep // the entity's field stays as it was
	noRule
)

// byRule returns the value that a rule gives a linked field.
func byRule(rule uint8, link int, old, p *values) uint32 {
	l := bodyLinks[link]
	v, width := p[l.player], entityWidths[l.entity]
	switch {
	case rule == ruleKeep:
		return old[l.entity]
	case width != 0:
		return lowBits(v, width)
	case playerWidths[l.player] != 0:
		return wholeFloat(int32(v))
	case rule == ruleTruncate:
		return wholeFloat(int32(toFixed(v) / one))
	case rule == ruleRound:
		return wholeFloat(toFixed(v).rounded())
	}
	return v
}

// body codes the entity of a player whose state is known.
func (m *model) body(e *entity, p *player, actual *values) {
	old, now := e.values, &e.values
	for link, l := range &bodyLinks {
		now[l.entity] = byRule(e.rules[link], link, &old, &p.fields)
	}
	expectEvent(now, p)
	e.sinceEvent = since(e.sinceEvent, now[entityEvent] != old[entityEvent])

	missed := m.misses(&bodyRecord, bodyRecord.every(), now, actual, join(min(e.sinceEvent, 40), oneIf(now[entityEvent] == 0)), fold(e.missed))
	e.missed = missed
	for link, l := range &bodyLinks {
		if missed>>l.entity&1 == 0 {
			continue
		}
		var rule uint8
		for !m.decoding && rule < noRule && byRule(rule, link, &old, &p.fields) != actual[l.entity] {
			rule++
		}
		m.about(topicRule, uint32(link), uint32(e.rules[link]))
		if rule = uint8(m.tree(0, uint32(rule), 3)); rule < noRule {
			e.rules[link], now[l.entity] = rule, byRule(rule, link, &old, &p.fields)
			missed &^= 1 << l.entity
		}
	}
	const isBody = 1 << 9
	m.correct(&bodyRecord, missed, now, actual, isBody)
}

// expectEvent gives a player's entity the event from outside, or else the player's own if there is a new one.
func expectEvent(e *values, p *player) {
	last := p.fields[playerEventSequence] - 1
	switch {
	case p.fields[playerExternalEvent] != 0:
		e[entityEvent], e[entityEventParm] = p.fields[playerExternalEvent], p.fields[playerExternalEventParm]
	case p.fields[playerEventSequence] == p.oldFields[playerEventSequence]:
	case last&1 == 0:
		e[entityEvent], e[entityEventParm] = p.fields[playerEvent0]|last&3<<8, p.fields[playerEventParm0]
	default:
		e[entityEvent], e[entityEventParm] = p.fields[playerEvent1]|last&3<<8, p.fields[playerEventParm1]
	}
}
