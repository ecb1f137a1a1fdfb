//go:build !purego

package msg

import "golang.org/x/sys/cpu"

// The assembly gives the same results as the portable code, and a test compares the two.
// It checks no bounds: both streams have maxDeltaSize bytes to spare at each delta.
var fast = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func diffEntity(a, b *Entity) uint64 {
	if fast {
		return diffEntityAVX2(a, b)
	}
	return diffEntityPortable(a, b)
}

func diffPlayer(a, b *Player) (low, high uint64) {
	if fast {
		return diffPlayerAVX2(a, b)
	}
	return diffPlayerPortable(a, b)
}

func (w *Writer) writeChanged(l *layout, changed uint64, state []uint32) {
	if fast {
		writeChangedBMI2(&w.buf[0], &w.at, l, changed, &state[0])
	} else {
		w.writeChangedPortable(l, changed, state)
	}
}

func (r *Reader) readChanged(l *layout, count uint, state []uint32) {
	if fast {
		readChangedBMI2(r, l, count, &state[0])
	} else {
		r.readChangedPortable(l, count, state)
	}
}

//go:noescape
func diffEntityAVX2(a, b *Entity) uint64

//go:noescape
func diffPlayerAVX2(a, b *Player) (low, high uint64)

//go:noescape
func writeChangedBMI2(buf *byte, at *cursor, l *layout, changed uint64, state *uint32)

//go:noescape
func readChangedBMI2(r *Reader, l *layout, count uint, state *uint32)
