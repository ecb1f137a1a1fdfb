package compact

import "github.com/q3mvd/mvd/msg"

// The places of an entity's fields in the stream.
const (
	entityTime      = 0
	entityYaw       = 6
	entityPitch     = 8
	entityEvent     = 9
	entityType      = 11
	entityEventParm = 13

	// entityMotion has pos.trBase, pos.trDelta, the yaw and the pitch.
	entityMotion = 1<<9 - 2
)

var (
	entityOrigin   = [3]int{1, 2, 5}
	entityVelocity = [3]int{3, 4, 7}
)

// entity is what the model remembers of an entity's slot, also while that is empty.
type entity struct {
	values     values
	tracks     [9]track
	missed     uint64
	quietFor   uint32 // frames
	sinceEvent uint32
	rules      [len(bodyLinks)]uint8
}

func (m *model) codeEntities(f *frame) {
	was := m.entityMask
	var active, fresh slotSet
	for slot := range was.all() {
		if m.oldEntity(slot, &f.entities[slot], !f.entityMask.has(slot)) {
			active.add(slot)
		}
	}
	for i := range fresh {
		fresh[i] = f.entityMask[i] &^ was[i]
	}
	for count := uint32(0); count < msg.MaxEntities; count++ {
		slot := fresh.takeFirst()
		m.about(topicNew, min(count, 3), join(min(count, 1), m.lastNew.slot))
		if !m.flag(slot != msg.NoSlot) {
			break
		}
		m.lastNew.slot = m.tree(0, uint32(slot), msg.SlotBits)
		slot = int(m.lastNew.slot)
		m.newEntity(slot, &f.entities[slot])
		active.add(slot)
	}
	m.entityMask, f.entityMask = active, active
}

// oldEntity codes an entity that was active in the frame before, and reports whether it still is.
func (m *model) oldEntity(slot int, d *delta, gone bool) bool {
	e := &m.entities[slot]
	kind, isBody := e.values[entityType], slot < msg.MaxClients && m.playerMask>>slot&1 != 0
	if !isBody && !m.key {
		m.about(topicQuiet, join(kind, e.quietFor), join(uint32(slot), min(e.quietFor, 2)))
		if m.flag(!gone && d.written == 0) {
			d.written, e.quietFor = 0, since(e.quietFor, false)
			return true
		}
	}
	m.about(topicGone, join(kind, oneIf(m.key)), join(join(kind, e.quietFor), oneIf(m.key)))
	if m.flag(gone) {
		return false
	}
	old := e.values
	baseline := m.baseline(&old, true)
	m.complete(d, baseline)
	if isBody {
		m.body(e, &m.players[slot], &d.values)
		m.marks(&bodyRecord, d, baseline, &e.values, kind)
		return true
	}
	m.about(topicUnchanged, oneIf(m.key), join(kind, oneIf(m.key)))
	if m.flag(d.values == old) {
		e.quietFor = since(e.quietFor, false)
	} else {
		m.change(e, &d.values, kind)
	}
	m.marks(&entityRecord, d, baseline, &e.values, kind)
	return true
}

// newEntity expects an entity to be like the last one of its type in its slot, or else in any.
func (m *model) newEntity(slot int, d *delta) {
	e := &m.entities[slot]
	m.complete(d, &noValues)
	m.about(topicNewType, m.lastNew.kind, e.values[entityType])
	kind := m.tree(0, d.values[entityType], 8)
	if kind != e.values[entityType] {
		e.values = m.lastOfType[kind]
		e.values[entityType] = kind
	}
	e.tracks, e.missed = [len(e.tracks)]track{}, 0
	const isNew = 1 << 8
	m.change(e, &d.values, kind|isNew)
	for i := range e.tracks {
		e.tracks[i].step = 0
	}
	m.lastOfType[kind], m.lastNew.kind = e.values, kind
	m.marks(&entityRecord, d, &noValues, &e.values, kind|isNew)
}

// change codes an entity's values against those that it has.
func (m *model) change(e *entity, actual *values, hint uint32) {
	now := &e.values
	var running uint64 // pos.trTime is expected to go on, for as long as the entity changes in every frame
	if e.quietFor == 0 {
		running = e.missed & (1 << entityTime)
	}
	if running != 0 {
		now[entityTime] += m.timeStep
	}
	missed := m.misses(&entityRecord, entityRecord.every()&^entityMotion, now, actual, hint, join(hint, fold(e.missed)))
	m.correct(&entityRecord, missed, now, actual, hint)
	e.missed, e.quietFor = missed|running, 0

	move := func(i int, guess, other fixed) {
		now[i] = m.moving(ofEntity+topic(i), &e.tracks[i], now[i], actual[i], guess, other, hint)
	}
	m.lastForm, m.lastLength = formSame, 0
	for _, i := range [...]int{entityYaw, entityPitch, entityVelocity[0], entityVelocity[1], entityVelocity[2]} {
		was := toFixed(now[i])
		move(i, was+e.tracks[i].step, was)
	}
	for axis, i := range entityOrigin {
		v := entityVelocity[axis]
		was, meanSpeed := toFixed(now[i]), toFixed(now[v])-e.tracks[v].step/2
		move(i, was+travelled(meanSpeed, bounded(m.timeStep)), was+e.tracks[i].step)
	}
}
