package stats

// TakeEvents returns the players, and the scores, kills, hits, pickups, flag events and chat since the last call.
// The collector forgets those events, so it can follow a running match at a cost that does not grow. An event's
// Game is its number for now: see [Moment.Game].
func (c *Collector) TakeEvents() *Stats {
	out, numbers := new(Stats), c.gameNumbers()
	for _, s := range c.stays {
		out.Players = append(out.Players, c.playerOf(s))
	}
	c.copyEvents(out, numbers)
	c.events = Stats{RestartsMS: c.events.RestartsMS, Highlights: c.events.Highlights}
	return out
}
