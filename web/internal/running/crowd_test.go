package running

import (
	"testing"
	"time"
)

func TestACrowdAsksLessOften(t *testing.T) {
	for pages, want := range map[int]time.Duration{1: shortestPause, 50: shortestPause, 500: 2500 * time.Millisecond, 5000: longestPause} {
		var c crowd
		var pause time.Duration
		start, due := time.Now(), make([]time.Duration, pages)
		for i := range due {
			due[i] = time.Duration(i) * time.Second / time.Duration(pages)
		}
		for now := time.Duration(0); now < time.Minute; now += 20 * time.Millisecond {
			for i := range due {
				if due[i] <= now {
					pause = c.pause(start.Add(now))
					due[i] = now + pause
				}
			}
		}
		if (pause - want).Abs() > want/4 {
			t.Errorf("%d pages are told to wait %v, want about %v", pages, pause, want)
		}
	}
}
