package compact

import "github.com/q3mvd/mvd/msg"

// A field's topics are numbered by adding one of these and its place in the stream to topicSame, topicForm or topicValue.
const (
	ofEntity topic = 64 * iota
	ofPlayer
	ofArrays
	fieldTopics
)

const (
	topicSame  = 0 * fieldTopics
	topicForm  = 1 * fieldTopics
	topicValue = 2 * fieldTopics
)

const (
	topicEscape = 3*fieldTopics + iota
	topicTime
	topicKey
	topicText
	topicSpare
	topicPlayerMask
	topicQuiet
	topicGone
	topicUnchanged
	topicNew
	topicNewType
	topicRule
	topicSpelled
	topicMisses                   // plus the number of a kind of record
	topicMarks  = topicMisses + 4 // likewise
)

// record is a kind of [values].
type record struct {
	number topic
	fields topic
	widths widths
	counts uint64 // narrow integers that count up or down, and so are coded as a difference
}

var (
	entityRecord = record{0, ofEntity, entityWidths, 0}
	playerRecord = record{1, ofPlayer, playerWidths, 1<<playerBobCycle | 1<<playerDamageEvent}
	arraysRecord = record{2, ofArrays, arrayWidths, 0}
	bodyRecord   = record{3, ofEntity, entityWidths, 0} // the entity of a player whose state is known
)

// model codes the frames of one block. The zero value is its state at the block's start.
//
// Its methods work in both directions, as those of [streams] do: while decoding, they ignore what they are given to code.
type model struct {
	predictor

	time, timeStep uint32
	key            bool
	sinceKey       uint32
	sinceText      uint32

	playerMask uint64
	players    [msg.MaxClients]player
	entityMask slotSet
	entities   [1 << msg.SlotBits]entity
	lastOfType [256]values // the last new entity of each type
	lastNew    struct{ slot, kind uint32 }

	lastForm, lastLength uint32 // of the float before
}

// escape codes whether a frame is kept as its bytes. Such a frame changes nothing else in the model.
func (m *model) escape(escaped bool) bool {
	m.about(topicEscape, 0, 0)
	return m.flag(escaped)
}

// frame codes all of a frame but its text, and reports whether it has any.
func (m *model) frame(f *frame) (hasText bool) {
	m.about(topicTime, 0, m.timeStep)
	m.timeStep += uint32(m.number(int32(f.time-m.time-m.timeStep), 8))
	m.time += m.timeStep
	f.time = m.time

	m.about(topicKey, oneIf(m.sinceKey == 149), m.sinceKey)
	f.key = m.flag(f.key)
	m.key, m.sinceKey = f.key, since(m.sinceKey, f.key)

	m.codePlayers(f)
	m.codeEntities(f)

	m.about(topicSpare, 0, 0)
	if m.flag(f.spare != 0) {
		f.spare = byte(m.tree(0, uint32(f.spare), 8))
	} else {
		f.spare = 0
	}
	m.about(topicText, 0, m.sinceText)
	hasText = m.flag(string(f.text) != noText)
	m.sinceText = since(m.sinceText, hasText)
	return hasText
}

// since counts the frames since something last happened, up to 255.
func since(frames uint32, happens bool) uint32 {
	if happens {
		return 0
	}
	return min(frames+1, 255)
}

var noValues values

// baseline returns the values that a frame's delta builds on.
func (m *model) baseline(was *values, wasActive bool) *values {
	if m.key || !wasActive {
		return &noValues
	}
	return was
}

// complete fills in the values that a delta does not write. While decoding they mean nothing.
func (m *model) complete(d *delta, baseline *values) {
	if m.decoding {
		return
	}
	all := *baseline
	for i := range members(d.written) {
		all[i] = d.values[i]
	}
	d.values = all
}

// differences returns the fields in which two records differ.
func (r *record) differences(a, b *values) (set uint64) {
	if *a == *b {
		return 0
	}
	for i := len(r.widths) - 1; i >= 0; i-- {
		set = set<<1 | uint64(oneIf(a[i&63] != b[i&63]))
	}
	return set
}

// every returns the set of all fields.
func (r *record) every() uint64 { return 1<<len(r.widths) - 1 }

// misses codes which of some fields do not have the values that were expected.
func (m *model) misses(r *record, among uint64, expected, actual *values, a, b uint32) (set uint64) {
	if !m.decoding {
		set = r.differences(expected, actual) & among
	}
	return m.set(topicMisses+r.number, set, a, b) & among
}

// correct codes the fields that were missed, and puts them into expected.
func (m *model) correct(r *record, missed uint64, expected, actual *values, hint uint32) {
	before := fold(missed)
	for i := range members(missed) {
		expected[i] = m.value(r, i, expected[i], actual[i], hint, before)
		if r.widths[i] != 0 {
			before = join(uint32(i), expected[i])
		}
	}
}

// value codes a field that does not have the value that was expected.
func (m *model) value(r *record, i int, expected, v, hint, before uint32) uint32 {
	field, width := r.fields+topic(i), r.widths[i]
	if width == 0 {
		return m.float(field, &track{form: formSame}, v, toFixed(expected), 0, hint)
	}
	if width == 32 { // nearly all of these are times
		if m.about(topicValue+field, hint, before); m.bit(nodeZero, oneIf(v == 0)) != 0 {
			return 0
		}
		return m.difference(m.time, v, width)
	}
	m.about(topicValue+field, join(hint, before), expected)
	if width <= 10 && r.counts>>i&1 == 0 {
		return m.tree(0, v, width)
	}
	return m.difference(expected, v, width)
}

// difference codes an integer as its distance from another, both of this width.
func (m *model) difference(from, v uint32, width uint) uint32 {
	unused := 32 - width
	return lowBits(from+uint32(m.number(int32((v-from)<<unused)>>unused, 8)), width)
}

// marks codes which fields a delta writes although they have not changed, and so makes the delta of the values now.
func (m *model) marks(r *record, d *delta, baseline, now *values, hint uint32) {
	changed := r.differences(baseline, now)
	d.written = changed | m.set(topicMarks+r.number, d.written&^changed, join(hint, oneIf(m.key)), fold(changed))&r.every()
	d.values = *now
	if r.fields != ofEntity {
		return
	}
	var spelled uint64
	for i := range members(d.written) {
		if now[i] == 0 && r.widths[i] != 0 {
			m.about(topicSpelled, uint32(i), join(uint32(i), hint))
			spelled |= uint64(m.bit(0, uint32(d.spelled>>i&1))) << i
		}
	}
	d.spelled = spelled
}

// travelled returns the distance at a speed in some milliseconds.
func travelled(speed fixed, ms uint32) fixed { return speed * fixed(ms) / 1000 }

// bounded returns a step in time as the model uses it: 0 for one that goes back, and at most 200 ms.
func bounded(step uint32) uint32 { return uint32(max(0, min(int32(step), 200))) }
