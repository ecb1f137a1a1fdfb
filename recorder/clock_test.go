package recorder

import (
	"testing"
	"time"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func TestTheClockFollowsDriftButNotAQueue(t *testing.T) {
	const behind = 5 * time.Second
	for backlog, want := range map[uint64]time.Duration{0: behind, 1: 0} {
		var c clock
		zero := time.Unix(1e9, 0)
		c.observe(&mvdv1.StreamFramesRequest{ClockUs: 1}, zero)
		for sent := time.Second; sent < time.Minute; sent += time.Second {
			c.observe(&mvdv1.StreamFramesRequest{ClockUs: 1 + sent.Microseconds(), Backlog: backlog}, zero.Add(sent+behind))
		}
		if got := c.wall(1).Sub(zero); got != want {
			t.Errorf("with a backlog of %d the clock has moved by %v, want %v", backlog, got, want)
		}
	}
}
