package recorder

import (
	"time"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// clockWindow is how long a reading counts. It lets the mapping follow drift.
// A backlog keeps the window open, as all its messages wait in a queue.
const clockWindow = 10 * time.Second

// clock maps a run's monotonic clock to this node's. A message can only be
// delayed, so the least difference between the two is the truest.
type clock struct {
	now    time.Time
	opened time.Time // when the current window began
	// The least differences in microseconds, in this window and the one before.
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

// wall returns when an entry of the latest message was captured. That is never
// after its arrival, which also stands in for a time that is missing or absurd.
func (c *clock) wall(captured int64) time.Time {
	now := c.now.UnixMicro()
	wall := captured + min(c.current, c.previous)
	if captured == 0 || wall > now || wall <= 0 {
		wall = now
	}
	return time.UnixMicro(wall).UTC()
}
