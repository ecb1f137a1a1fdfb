package recorder

import (
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
)

// maxRingBytes holds over half a minute of 64 players.
const maxRingBytes = 4 << 20

// ring keeps the latest packets for pre-roll, as whole runs from a keyframe on.
// When full it gives up the oldest run.
type ring struct {
	span   time.Duration // how far back it must reach
	runs   []run
	size   int
	newest time.Time
}

type run struct {
	began   time.Time
	packets []byte // each after its length
}

func (r *ring) empty() bool { return len(r.runs) == 0 }

func (r *ring) clear() { *r = ring{span: r.span} }

func (r *ring) add(p demo.Packet, at time.Time) {
	if p.Keyframe() {
		r.beginRun(at)
	} else if r.empty() {
		return
	}
	last := &r.runs[len(r.runs)-1]
	last.packets = append(binary.LittleEndian.AppendUint32(last.packets, uint32(len(p))), p...)
	r.size += 4 + len(p)
	for r.newest = at; r.size > maxRingBytes; {
		r.dropOldest()
	}
}

// beginRun reuses the memory of a run that is no longer needed.
func (r *ring) beginRun(at time.Time) {
	r.runs = append(r.runs, run{began: at})
	var spare []byte
	for reach := at.Add(-r.span); len(r.runs) > 1 && !r.runs[1].began.After(reach); {
		spare = r.dropOldest()
	}
	if spare == nil && len(r.runs) > 1 {
		size := len(r.runs[len(r.runs)-2].packets)
		spare = make([]byte, size+size/8)
	}
	r.runs[len(r.runs)-1].packets = spare[:0]
}

func (r *ring) dropOldest() []byte {
	dropped := r.runs[0].packets
	r.runs, r.size = slices.Delete(r.runs, 0, 1), r.size-len(dropped)
	return dropped
}

// since returns the packets from the last keyframe at or before a time, or
// from the oldest, and when that was captured. The ring must not be empty.
func (r *ring) since(from time.Time) (time.Time, iter.Seq[demo.Packet]) {
	runs := r.runs
	for len(runs) > 1 && !runs[1].began.After(from) {
		runs = runs[1:]
	}
	return runs[0].began, func(yield func(demo.Packet) bool) {
		for _, run := range runs {
			for rest := run.packets; len(rest) > 0; {
				end := 4 + binary.LittleEndian.Uint32(rest)
				if !yield(rest[4:end]) {
					return
				}
				rest = rest[end:]
			}
		}
	}
}
