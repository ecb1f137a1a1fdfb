package recorder

import (
	"time"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// clockWindow is how long a clock reading is used, so that the mapping follows a clock that drifts. The window
// does not end during a backlog, because those messages all arrive late.
const clockWindow = 10 * time.Second

// clock converts a game server's monotonic time to this node's wall-clock time. Messages arrive late and never
// early, so the smallest difference seen between the two clocks is the best estimate.
type clock struct {
	now    time.Time
	opened time.Time // when the current window began
	// The smallest differences in microseconds, in this window and in the one before.
	current, previous int64
}

// observe takes the reading in a message that arrived at now.
func (c *clock) observe(request *mvdv1.StreamFramesRequest, now time.Time) {
	c.now = now
	reading := request.GetClockUs()
	if entries := request.GetEntries(); reading == 0 && len(entries) > 0 {
		reading = entries[len(entries)-1].GetCapturedUs()
	}
	switch difference := now.UnixMicro() - reading; {
	case reading == 0:
	case c.opened.IsZero():
		c.opened, c.current, c.previous = now, difference, difference
	case now.Sub(c.opened) >= clockWindow && request.GetBacklog() == 0:
		c.opened, c.current, c.previous = now, difference, c.current
	default:
		c.current = min(c.current, difference)
	}
}

// wall returns when an entry of the latest message was captured. The result is never after the message
// arrived. If the capture time is missing or impossible, it is the time of arrival.
func (c *clock) wall(captured int64) time.Time {
	now := c.now.UnixMicro()
	wall := captured + min(c.current, c.previous)
	if captured == 0 || wall > now || wall <= 0 {
		wall = now
	}
	return time.UnixMicro(wall).UTC()
}
