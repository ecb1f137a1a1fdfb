package running

import "time"

const (
	shortestPause, longestPause = 400 * time.Millisecond, 5 * time.Second
	// crowdRate is how many requests a second all the pages of one match and view should make. It is well below
	// the default of --rate, since behind a proxy all callers with no token count as one.
	crowdRate = 200
	// crowdWindow is how long requests are counted before the pause is set anew.
	crowdWindow = longestPause
)

// crowd tells pages to ask less often the more of them there are. The zero value is ready for use.
type crowd struct {
	current  time.Duration
	since    time.Time
	requests int
}

// pause counts a request, and returns how long its page should wait before the next.
func (c *crowd) pause(now time.Time) time.Duration {
	// A window ends early once it has had its share, so that a crowd which comes at once is slowed at once.
	if window := now.Sub(c.since); window >= crowdWindow || c.requests >= crowdRate*int(crowdWindow/time.Second) {
		rate := float64(c.requests) / max(window.Seconds(), 0.1)
		wanted := time.Duration(float64(c.current) * rate / crowdRate)
		*c = crowd{current: min(max(wanted, shortestPause), longestPause), since: now}
	}
	c.requests++
	return c.current
}
