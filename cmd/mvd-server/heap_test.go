package main

import "testing"

func TestTheHeapGetsAboutTheSameHeadroomAtAnySize(t *testing.T) {
	for live, want := range map[uint64]int{0: 100, 8 << 20: 100, 64 << 20: 50, 640 << 20: 5, 16 << 30: 4} {
		if got := gcPercent(live); got != want {
			t.Errorf("with %d bytes live, the percentage is %d, want %d", live, got, want)
		}
	}
}
