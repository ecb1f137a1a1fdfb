package main

import "testing"

func TestASteadyHeapGetsAboutTheSameHeadroomAtAnySize(t *testing.T) {
	for live, want := range map[int64]int{0: 100, 8 << 20: 100, 128 << 20: 50, 640 << 20: 10, 16 << 30: 4} {
		if got := (&heapPacer{settled: live}).percent(live); got != want {
			t.Errorf("with %d bytes live, the percentage is %d, want %d", live, got, want)
		}
	}
}

func TestAGrowingHeapGetsMoreHeadroomUntilItSettles(t *testing.T) {
	var pacer heapPacer
	var percent int
	for live := int64(0); live <= 640<<20; live += 10 << 20 {
		percent = pacer.percent(live)
	}
	if percent < 30 {
		t.Errorf("while it grows by 40 MB a second, the percentage is %d", percent)
	}
	for range 4 * 30 {
		percent = pacer.percent(640 << 20)
	}
	if percent != 10 {
		t.Errorf("half a minute later, it is %d", percent)
	}
}
