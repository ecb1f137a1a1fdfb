package compact

import "math/bits"

// fixed is a number with 32 bits after the point. The model computes with these, since
// the results of floating-point arithmetic can differ between processors.
type fixed int64

const (
	one       fixed = 1 << 32
	angleUnit       = 360 * one / 65536 // the game's angles are multiples of this
	coarseLog       = 28                // a coarse value counts in units of 1<<coarseLog, which is 1/16
	signBit         = 1 << 31
)

// toFixed returns the value of a float's bits, cut toward zero. From 2^20 on, and for what is no number, it returns 0.
func toFixed(word uint32) fixed {
	exponent, v := word>>23&0xFF, fixed(word&(1<<23-1)|1<<23)
	if exponent >= 127+20 {
		return 0
	}
	v = v << 28 >> (127 + 19 - exponent)
	if word&signBit != 0 {
		return -v
	}
	return v
}

// float returns the bits of the nearest float. A tie goes away from zero.
func (v fixed) float() uint32 {
	if v == 0 {
		return 0
	}
	size := uint64(v.abs())
	zeros := bits.LeadingZeros64(size)
	mantissa := uint32((size<<zeros>>39 + 1) >> 1) // its leading 1, and any carry, add to the exponent
	return uint32(v>>63)&signBit | (uint32(157-zeros)<<23 + mantissa)
}

func (v fixed) abs() fixed { return max(v, -v) }

// rounded returns the nearest whole number.
func (v fixed) rounded() int32 { return int32((v + one/2) >> 32) }

// wholeFloat returns the bits of a whole number.
func wholeFloat(n int32) uint32 { return (fixed(n) * one).float() }

// asWhole returns the whole number that a float's bits stand for, if they do, and are not those of -0.
func asWhole(word uint32) (int32, bool) {
	v := toFixed(word)
	return int32(v >> 32), v%one == 0 && v.float() == word
}

// The forms in which a float is coded.
const (
	formWhole     = iota // a whole number, as its distance from the guess
	formAngle            // a multiple of angleUnit, likewise
	formCoarse           // sixteenths, likewise, and then its other bits as they are
	formPlain            // its 32 bits
	formNear             // how many floats it lies from the better guess
	formNearOther        // or from the other guess
	formSame             // unchanged, which a flag says
)

// track is what the model remembers of one float of one player or entity.
type track struct {
	step   fixed  // the last change
	form   uint32 // the last form
	length uint32 // of the last distance, in bits
	second bool   // the second guess was the better one
}

// chooseForm is the coder's choice. A decoder takes any form.
func chooseForm(word, lastForm uint32, guess, other fixed) uint32 {
	v := toFixed(word)
	exact := v.float() == word
	angle := exact && v%angleUnit == 0 && v >= -180*one && v < 180*one
	const near = one / 32
	switch {
	case exact && v%one == 0 && (!angle || lastForm != formAngle):
		return formWhole
	case angle && (lastForm == formAngle || lastForm == formSame || lastForm == formWhole || (v-guess).abs() > near):
		return formAngle
	case v == 0:
		return formPlain
	case (v - other).abs() < min(near, (v-guess).abs()/4):
		return formNearOther
	case (v - guess).abs() < near:
		return formNear
	case v.abs()>>coarseLog != 0:
		return formCoarse
	}
	return formPlain
}

// moving codes a float that often changes. hint is a further context.
func (m *model) moving(field topic, t *track, was, word uint32, guess, other fixed, hint uint32) uint32 {
	m.about(topicSame+field, join(t.form, hint), join(join(t.form, m.lastForm), oneIf(was == 0)))
	if m.flag(word == was) {
		t.step, t.form, m.lastForm = 0, formSame, formSame
		return was
	}
	word = m.float(field, t, word, guess, other, hint)
	t.step = toFixed(word) - toFixed(was)
	return word
}

// float codes a float, of which there are two guesses.
func (m *model) float(field topic, t *track, word uint32, guess, other fixed, hint uint32) uint32 {
	if t.second {
		guess, other = other, guess
	}
	var form uint32
	if !m.decoding {
		form = chooseForm(word, t.form, guess, other)
	}
	m.about(topicForm+field, join(t.form, t.length), join(join(t.form, m.lastForm), hint))
	form = m.tree(0, form, 3)

	m.about(topicValue+field, join(join(form, t.length), oneIf(t.step < 0)), join(join(form, hint), join(m.lastForm, m.lastLength)))
	v := toFixed(word)
	var distance int32
	switch form {
	case formWhole:
		distance = m.number(v.rounded()-guess.rounded(), 0)
		word = wholeFloat(guess.rounded() + distance)
	case formAngle:
		from := int16(guess / angleUnit)
		distance = m.number(int32(int16(v/angleUnit)-from), 0)
		word = (fixed(from+int16(distance)) * angleUnit).float()
	case formCoarse:
		from := int32(guess / (1 << coarseLog))
		distance = m.number(int32(v/(1<<coarseLog))-from, 0)
		coarse := from + distance
		known := min(uint(bits.Len32(magnitude(coarse))), 24)
		word = (fixed(coarse) << coarseLog).float() | m.plainBits(word, 24-known)
	case formNear, formNearOther:
		from := guess.float()
		if form == formNearOther {
			from = other.float()
		}
		distance = m.number(int32(word-from), 0)
		word = from + uint32(distance)
	default:
		word = m.tree(0, word>>23, 9)<<23 | m.plainBits(word, 23)
	}
	if v = toFixed(word); (v - other).abs() < (v - guess).abs() {
		t.second = !t.second
	}
	t.form, t.length = form, uint32(bits.Len32(magnitude(distance)))
	m.lastForm, m.lastLength = t.form, t.length
	return word
}
