package retry

import (
	"testing"
	"time"
)

func TestPausesDoubleUpToTheLongestAndStaySpread(t *testing.T) {
	b := Backoff{First: time.Second, Longest: time.Minute}
	for failures, full := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 6: time.Minute, 1000: time.Minute} {
		seen := map[time.Duration]bool{}
		for range 20 {
			pause := b.After(failures)
			if seen[pause] = true; pause < full/2 || pause > full {
				t.Errorf("after %d failures it pauses for %v", failures, pause)
			}
		}
		if len(seen) < 10 {
			t.Errorf("after %d failures there are only %d different pauses", failures, len(seen))
		}
	}
}
