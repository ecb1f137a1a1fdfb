package demo

import (
	"math"
	"time"
)

// Packet is one encoded frame together with all that the trailer needs to know
// of it. Packets may be stored: docs/format.md has their layout and version.
// They have no checksum of their own.
type Packet []byte

const packetVersion = 1

// Offsets in a packet's head.
const (
	packetFlagsAt    = 1
	packetPositionAt = 2
	packetTimeAt     = 3
	packetWallAt     = 7
	packetBoxAt      = 15
	packetTextAt     = 27
	packetSizeAt     = 31
	packetHeadSize   = 35
)

// Bits of a packet's flags.
const (
	packetHasChanges = 1 << iota // the frame changes configstrings
	packetHasGap
	packetHasHash
)

func (p Packet) hasHead() bool { return len(p) >= packetHeadSize && p[0] == packetVersion }

// Keyframe reports whether decoding can begin at this packet.
func (p Packet) Keyframe() bool { return p.hasHead() && p[packetPositionAt] == 0 }

// Position returns the number of frames before this one in its run.
func (p Packet) Position() int {
	if !p.hasHead() {
		return 0
	}
	return int(p[packetPositionAt])
}

// ServerTime returns the frame's server time.
func (p Packet) ServerTime() int32 {
	if !p.hasHead() {
		return 0
	}
	return int32(le.Uint32(p[packetTimeAt:]))
}

// Wall returns when the frame was captured, or zero if that is unknown.
func (p Packet) Wall() time.Time {
	if !p.hasHead() {
		return time.Time{}
	}
	return fromUnixNano(int64(le.Uint64(p[packetWallAt:])))
}

// parsedPacket holds the fields of a packet. Its slices point into the packet.
type parsedPacket struct {
	flags      byte
	position   int
	serverTime int32
	wall       time.Time
	box        box
	textAt     int
	frame      []byte // the MVD1 bit stream
	scores     []byte // as appendScores writes them
	visibility []byte // as appendVisibility writes them
	gap        Gap
	hash       uint64
	table      []byte // in a keyframe, the configstrings before it
}

func (p Packet) parse(r *parsedPacket) error {
	if len(p) > 0 && p[0] != packetVersion {
		return errorf(ErrVersion, "packet version %d, and only %d is known", p[0], packetVersion)
	}
	if !p.hasHead() {
		return errorf(ErrTruncated, "a packet of %d bytes is shorter than its head", len(p))
	}
	*r = parsedPacket{
		flags: p[packetFlagsAt], position: p.Position(), serverTime: p.ServerTime(), wall: p.Wall(),
		textAt: int(le.Uint32(p[packetTextAt:])),
	}
	for i := range r.box {
		r.box[i] = int16(le.Uint16(p[packetBoxAt+2*i:]))
	}
	in := input{data: p[packetSizeAt:]}
	r.frame = takeFrame(&in)
	r.scores = in.take(in.u8() * scoreSize)
	r.visibility = in.take(in.u16())
	if r.flags&packetHasGap != 0 {
		r.gap = readLoss(&in)
	}
	if r.flags&packetHasHash != 0 {
		r.hash = in.uint(8)
	}
	if r.position == 0 {
		r.table = in.data
	} else if in.more() {
		in.fail(errorf(ErrCorrupt, "%d bytes follow the packet's last part", len(in.data)))
	}
	if r.position >= KeyframeInterval || r.textAt < 0 || r.textAt/8 >= len(r.frame) {
		in.fail(errorf(ErrCorrupt, "the packet's head does not fit its frame"))
	}
	return in.err
}

// configstrings returns the table before a keyframe.
func (r *parsedPacket) configstrings() (*Configstrings, error) {
	in, table := input{data: r.table}, new(Configstrings)
	readTable(&in, table)
	return table, in.err
}

// appendLoss appends a gap's lost frames, duration and cause, but not its position.
func appendLoss(dst []byte, g Gap) []byte {
	dst = le.AppendUint32(dst, uint32(min(max(g.Lost, 0), math.MaxInt32)))
	return append(appendDuration(dst, g.Duration), byte(g.Cause))
}

func readLoss(in *input) Gap {
	return Gap{Lost: readCount(in), Duration: readDuration(in), Cause: GapCause(in.u8())}
}

func readCount(in *input) int {
	n := in.i32()
	if n < 0 {
		in.fail(errorf(ErrCorrupt, "a count of %d is negative", n))
	}
	return int(max(n, 0))
}

func appendDuration(dst []byte, d time.Duration) []byte {
	return le.AppendUint64(dst, uint64(max(d.Milliseconds(), 0)))
}

func readDuration(in *input) time.Duration {
	ms := in.uint(8)
	if ms > uint64(math.MaxInt64/time.Millisecond) {
		in.fail(errorf(ErrCorrupt, "a duration of %d ms is impossible", ms))
		return 0
	}
	return time.Duration(ms) * time.Millisecond
}

func toUnixNano(t time.Time) uint64 {
	if t.IsZero() {
		return 0
	}
	return uint64(t.UnixNano())
}

func fromUnixNano(n int64) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.Unix(0, n).UTC()
}
