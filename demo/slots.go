package demo

import (
	"iter"
	"math/bits"
)

// slotMask has one bit a slot, lowest first.
type slotMask [16]uint64

func (m *slotMask) has(slot int) bool {
	return uint(slot) < 64*uint(len(m)) && m[slot>>6]>>(slot&63)&1 != 0
}

func (m *slotMask) add(slot int)    { m[slot>>6] |= 1 << (slot & 63) }
func (m *slotMask) remove(slot int) { m[slot>>6] &^= 1 << (slot & 63) }

func (m *slotMask) count() int {
	n := 0
	for _, w := range m {
		n += bits.OnesCount64(w)
	}
	return n
}

// extent is one more than the highest slot in the mask.
func (m *slotMask) extent() int {
	for i := len(m) - 1; i >= 0; i-- {
		if m[i] != 0 {
			return i<<6 + bits.Len64(m[i])
		}
	}
	return 0
}

func (m *slotMask) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range m {
			for w := m[i]; w != 0; w &= w - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

// slots is a set of numbered states whose memory grows with the highest slot
// that has been used. The items of inactive slots hold stale data.
type slots[T any] struct {
	active slotMask
	items  []T
}

// grow makes room for slots below n.
func (s *slots[T]) grow(n int) {
	if n > len(s.items) {
		const step = 8
		items := make([]T, (max(n, len(s.items)*9/8)+step-1)/step*step)
		copy(items, s.items)
		s.items = items
	}
}

func (s *slots[T]) get(slot int) *T {
	if !s.active.has(slot) {
		return nil
	}
	return &s.items[slot]
}

func (s *slots[T]) add(slot, limit int) *T {
	if slot < 0 || slot >= limit {
		return nil
	}
	if !s.active.has(slot) {
		s.grow(slot + 1)
		s.active.add(slot)
		clear(s.items[slot : slot+1])
	}
	return &s.items[slot]
}

func (s *slots[T]) remove(slot int) {
	if s.active.has(slot) {
		s.active.remove(slot)
	}
}

// activate makes mask the active set. Slots that enter it are zeroed.
func (s *slots[T]) activate(mask *slotMask) {
	if *mask == s.active {
		return
	}
	s.grow(mask.extent())
	for i, w := range mask {
		for w &^= s.active[i]; w != 0; w &= w - 1 {
			slot := i<<6 + bits.TrailingZeros64(w)
			clear(s.items[slot : slot+1])
		}
	}
	s.active = *mask
}

func (s *slots[T]) all() iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for slot := range s.active.all() {
			if !yield(slot, &s.items[slot]) {
				return
			}
		}
	}
}

// copyFrom copies each stretch of neighbouring active slots in one move.
func (s *slots[T]) copyFrom(from *slots[T]) {
	s.active = from.active
	s.grow(s.active.extent())
	for i, w := range &s.active {
		for w != 0 {
			carried := w + w&-w
			first, end := i<<6+bits.TrailingZeros64(w), i<<6+bits.TrailingZeros64(carried)
			copy(s.items[first:end], from.items[first:end])
			w &= carried
		}
	}
}
