//go:build !purego

package msg

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2

func diffEntity(a, b *Entity) uint64 {
	if hasAVX2 {
		return diffEntityAVX2(a, b)
	}
	return diffEntityPortable(a, b)
}

func diffPlayer(a, b *Player) (low, high uint64) {
	if hasAVX2 {
		return diffPlayerAVX2(a, b)
	}
	return diffPlayerPortable(a, b)
}

//go:noescape
func diffEntityAVX2(a, b *Entity) uint64

//go:noescape
func diffPlayerAVX2(a, b *Player) (low, high uint64)
