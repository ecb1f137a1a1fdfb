//go:build !amd64 || purego

package msg

func diffEntity(a, b *Entity) uint64 { return diffEntityPortable(a, b) }

func diffPlayer(a, b *Player) (low, high uint64) { return diffPlayerPortable(a, b) }

func (w *Writer) writeChanged(l *layout, changed uint64, state []uint32) {
	w.writeChangedPortable(l, changed, state)
}

func (r *Reader) readChanged(l *layout, count uint, state []uint32) {
	r.readChangedPortable(l, count, state)
}
