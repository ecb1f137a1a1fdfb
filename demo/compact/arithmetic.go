package compact

// streams are the two bit streams of a block, which are either written or read. Each method takes the value to
// write, and returns the value that was written or read. So one description of a frame serves in both directions.
type streams struct {
	decoding bool

	// coded is the arithmetic coder's stream. While decoding, it is the part that is not yet read.
	coded            []byte
	low, high, point uint32

	// plain has the bits that no model can predict.
	plain     []byte
	held      uint64
	heldCount uint
}

func (s *streams) beginCoding() {
	*s = streams{coded: s.coded[:0], plain: s.plain[:0], high: 1<<32 - 1}
}

func (s *streams) endCoding() {
	s.coded = append(s.coded, byte(s.low>>24)+1) // with zeros after it, this lies between low and high
	if s.heldCount > 0 {
		s.plain = append(s.plain, byte(s.held))
	}
}

func (s *streams) beginDecoding(coded, plain []byte) {
	*s = streams{decoding: true, coded: coded, plain: plain, high: 1<<32 - 1}
	for range 4 {
		s.point = s.point<<8 | uint32(takeByte(&s.coded))
	}
}

// takeByte returns zeros after the end.
func takeByte(from *[]byte) (b byte) {
	if len(*from) > 0 {
		b, *from = (*from)[0], (*from)[1:]
	}
	return b
}

// split returns the end of the part of the interval that stands for a 1, whose probability is p in 65536.
func (s *streams) split(p uint32) uint32 { return s.low + uint32(uint64(s.high-s.low)*uint64(p)>>16) }

// narrow keeps the bit's part of the interval.
func (s *streams) narrow(middle, bit uint32) {
	ones := -bit // a mask, since the processor would often guess a branch wrong
	s.high = middle&ones | s.high&^ones
	s.low = s.low&ones | (middle+1)&^ones
}

// settled reports whether the whole interval has the same first byte.
func (s *streams) settled() bool { return (s.low^s.high)>>24 == 0 }

// shift writes or reads the bytes that are settled.
func (s *streams) shift() {
	for s.settled() {
		if s.decoding {
			s.point = s.point<<8 | uint32(takeByte(&s.coded))
		} else {
			s.coded = append(s.coded, byte(s.low>>24))
		}
		s.low, s.high = s.low<<8, s.high<<8|0xFF
	}
}

// plainBits codes the low n bits of v as they are, for n up to 32.
func (s *streams) plainBits(v uint32, n uint) uint32 {
	if s.decoding {
		for ; s.heldCount < n; s.heldCount += 8 {
			s.held |= uint64(takeByte(&s.plain)) << s.heldCount
		}
		v = lowBits(uint32(s.held), n)
		s.held, s.heldCount = s.held>>n, s.heldCount-n
		return v
	}
	v = lowBits(v, n)
	s.held |= uint64(v) << s.heldCount
	for s.heldCount += n; s.heldCount >= 8; s.heldCount -= 8 {
		s.plain, s.held = append(s.plain, byte(s.held)), s.held>>8
	}
	return v
}

func lowBits(v uint32, n uint) uint32 { return v & uint32(1<<(n&63)-uint64(1)) }

func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}
