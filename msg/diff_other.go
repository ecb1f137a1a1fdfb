//go:build !amd64 || purego

package msg

func diffEntity(a, b *Entity) uint64 { return diffEntityPortable(a, b) }

func diffPlayer(a, b *Player) (low, high uint64) { return diffPlayerPortable(a, b) }
