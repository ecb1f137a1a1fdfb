package compact

import "math/bits"

// A topic is one thing that is coded, such as the value of a certain field. Each has its own statistics.
type topic uint32

const (
	counterBits = 18
	maxCount    = 63
)

// A counter has the probability of a 1 in its high 24 bits, as a signed distance from one half. Its
// low 8 bits count the bits that it has seen. So the zero value knows nothing.
type counter int32

// rates says how far a counter moves toward a bit, in 65536ths, by its count.
var rates = func() (r [256]int64) {
	for count := range r {
		r[count] = int64(131072 / (2*count + 3))
	}
	return r
}()

func (c counter) after(bit uint32) counter {
	target := int64(bit)*(1<<24-1) - 1<<23
	step := (target - int64(c>>8)) * rates[uint8(c)] >> 16
	return c + counter(step<<8) + counter(oneIf(uint8(c) < maxCount))
}

// predictor codes each bit with the mean of its probabilities in two contexts.
type predictor struct {
	streams
	counters      [1 << counterBits]counter
	first, second uint32 // where the counters of the two contexts begin
	work          int    // how often a topic was set
}

// about sets the topic and the two contexts of the bits that follow.
func (m *predictor) about(t topic, first, second uint32) {
	const spread = 0x2C9277B5
	m.work++
	m.first = join(first, 2*uint32(t)) * spread >> (32 - counterBits)
	m.second = join(second, 2*uint32(t)+1) * spread >> (32 - counterBits)
}

// join makes one context of two.
func join(a, b uint32) uint32 { return bits.RotateLeft32((a+1)*0x9E3779B1, 15) + b }

// fold makes a context of a set.
func fold(set uint64) uint32 { return join(uint32(set>>32), uint32(set)) }

// bit codes one bit. Its node tells it from the other bits of the topic.
func (m *predictor) bit(node, bit uint32) uint32 {
	const mask = 1<<counterBits - 1
	a, b := &m.counters[(m.first+node)&mask], &m.counters[(m.second+node)&mask]
	x, y := *a, *b
	middle := m.split(uint32(1<<15 + (x>>16+y>>16)>>1))
	if m.decoding {
		bit = oneIf(m.point <= middle)
	}
	m.narrow(middle, bit)
	*a, *b = x.after(bit), y.after(bit)
	if m.settled() {
		m.shift()
	}
	return bit
}

func (m *predictor) flag(set bool) bool { return m.bit(0, oneIf(set)) != 0 }

// tree codes the low n bits of v, highest first. It uses the nodes after first.
func (m *predictor) tree(first, v uint32, n uint) uint32 {
	path := uint32(1)
	for i := n; i > 0; i-- {
		path = path<<1 | m.bit(first+path, v>>(i-1)&1)
	}
	return path - 1<<n
}

// Nodes that a topic can use beside those of a number.
const (
	nodeAtPace = 17
	nodeZero   = 18
)

// number codes a number that is usually small: its length, its sign, and then its bits.
// Only the first few of those are modelled.
func (m *predictor) number(v int32, modelled uint) int32 {
	if m.flag(v == 0) {
		return 0
	}
	size := magnitude(v)
	rest := uint32(bits.Len32(size)) - 1 // the bits after the leading 1
	const long = 15
	if short := m.tree(0, min(rest, long), 4); short < long {
		rest = short
	} else {
		rest = min(long+m.tree(32, rest-long, 5), 31)
	}
	negative := m.bit(16, oneIf(v < 0))
	modelled = min(modelled, uint(rest))
	plain := uint(rest) - modelled
	high := 1<<modelled | m.tree(64+(2*rest+negative)<<modelled, size>>plain, modelled)
	size = high<<plain | m.plainBits(size, plain)
	return int32(size ^ -negative + negative)
}

func magnitude(v int32) uint32 { return uint32(max(v, -v)) }

// set codes the members of a set of numbers below 64, in ascending order.
func (m *predictor) set(t topic, set uint64, a, b uint32) (coded uint64) {
	last := uint32(64)
	for range 64 {
		m.about(t, join(a, last), join(b, last))
		if !m.flag(set != 0) {
			break
		}
		last = m.tree(0, uint32(bits.TrailingZeros64(set)), 6)
		coded, set = coded|1<<last, set&(set-1)
	}
	return coded
}
