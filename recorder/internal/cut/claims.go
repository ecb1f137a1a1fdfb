package cut

import (
	"fmt"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
)

// cutUpTo returns the next step for a start, a stop or a limit that falls before an entry, if there is one.
func (c *Cutter) cutUpTo(e Entry) (_ Step, due bool) {
	for {
		if step, due := c.cutCurrent(e); due {
			return step, true
		}
		order := c.dueBotClaim(e)
		if order == nil {
			return c.passBotClaim(e.At)
		}
		if current := c.Current(); current != nil {
			return c.leave(current, End{Reason: match.EndTakenOver, At: later(order.ClaimStart(), c.At)}), true
		}
		// A bot's claim that resumes after a console match has already had its pre-roll.
		c.enter(order.Key)
		c.preRoll = !order.Yields() || !c.At.After(order.ClaimStart())
	}
}

func (c *Cutter) cutCurrent(e Entry) (_ Step, due bool) {
	m := c.Current()
	if m == nil {
		if c.Recording {
			return c.close(), true
		}
		c.In = "" // the match may have been deleted
		return Step{}, false
	}
	end := c.endOf(m)
	switch {
	case e.Kind == Start && e.Start.Origin != match.OriginExact && isBotClaim(m) && e.At.Before(m.ClaimStart()):
		// The log entered the bot's claim early, for its pre-roll, and the game server's start came first.
		step := c.close()
		c.enter("")
		step.After = c.State
		return step, true
	case c.wantsPreRoll(m, e, end):
		c.preRoll = false
		c.open(e)
		return Step{Claim: m, Op: Open, PreRoll: m.ClaimStart().Add(-m.Progress.PreRoll), After: c.State}, true
	case e.At.After(end.At):
		step := c.leave(m, end)
		if step.Op == Close && step.Gap == nil && end.At.Before(e.Reconnected) {
			step.Gap = &demo.Gap{Cause: demo.GapServerLost} // some of the backlog may be from before the end
		}
		return step, true
	case c.Recording && (m.Key != c.In || m.Lapsed() || m.Discarded()):
		step := c.close()
		step.Notice = stopped(m)
		return step, true
	case c.idleFor(e) >= c.IdleLimit && m.Phase() == match.PhaseRecording && m.Origin != match.OriginExact:
		return c.endIdle(m, e.At), true
	}
	return Step{}, false
}

// endOf says when and why a claim ends, unless something else ends it sooner.
func (c *Cutter) endOf(m *match.Match) End {
	end := End{Reason: match.EndLengthLimit, At: m.ClaimStart().Add(c.LengthLimit)}
	if until := m.Progress.Until; !until.IsZero() && !until.After(end.At) {
		end = End{Reason: m.StopReason(), At: until}
	}
	// A bot's claim ends where the next begins. They overlap only if a restored catalog has missed a stop.
	if i := slices.Index(c.Claims, m) + 1; i < len(c.Claims) && isBotClaim(m) && isBotClaim(c.Claims[i]) {
		if next := c.Claims[i].ClaimStart(); next.Before(end.At) {
			end = End{Reason: match.EndTakenOver, At: next}
		}
	}
	return end
}

// isBotClaim reports whether a bot made the claim. Such a claim covers every log of the server.
func isBotClaim(m *match.Match) bool { return m.Origin == match.OriginBot }

// dueBotClaim returns the bot's claim that the log must enter at this entry, or nil.
func (c *Cutter) dueBotClaim(e Entry) *match.Match {
	current := c.Current()
	if current != nil && isBotClaim(current) {
		return nil
	}
	for _, order := range c.Claims {
		from := order.ClaimStart()
		switch automatic := current == nil || current.Origin == match.OriginAutomatic; {
		case !isBotClaim(order) || !c.endOf(order).At.After(c.Horizon):
		case order.Phase() == match.PhaseFinal && c.At.After(c.endOf(order).At):
			// The claim ended before this log's horizon. A rebuild of the catalog can add such a match.
		case e.At.Before(from):
			// StartMatch waits for the pre-roll, so a poll may enter the claim early to write it. That is safe
			// only if no other match wants the frames from before the start that may still arrive.
			unclaimed := current == nil && c.Automatic == nil && c.Waiting == nil
			if e.Kind == Poll && unclaimed && order.Phase() == match.PhasePending && !e.Buffered.Before(from.Add(-order.Progress.PreRoll)) {
				return order
			}
			return nil
		case automatic || !from.Before(current.ClaimStart()):
			return order
		}
	}
	return nil
}

// passBotClaim moves the horizon past a bot's claim that ended while the log was in another claim, so that its
// match can be sealed.
func (c *Cutter) passBotClaim(at time.Time) (_ Step, due bool) {
	for _, order := range c.Claims {
		if until := order.Progress.Until; isBotClaim(order) && until.After(c.Horizon) && at.After(until) {
			c.Horizon = until
			return Step{Save: true, After: c.State}, true
		}
	}
	return Step{}, false
}

// wantsPreRoll reports whether a claim that has just been entered begins with buffered frames.
func (c *Cutter) wantsPreRoll(m *match.Match, e Entry, end End) bool {
	switch {
	case !c.preRoll || e.Buffered.IsZero() || m.Discarded():
		return false
	case !e.Buffered.Before(m.ClaimStart()): // news of the start came after some of its frames
		return true
	}
	// Do not begin a continuation that would have nothing but pre-roll.
	return m.Progress.PreRoll > 0 && (m.TakesRecordings() || e.Kind == Frame && !e.At.After(end.At))
}

// idleFor returns how long nobody has played. A pause is not idle.
func (c *Cutter) idleFor(e Entry) time.Duration {
	if c.HadHumans = c.HadHumans || e.Humans > 0; c.playing(e) {
		c.idleSince = time.Time{}
		return 0
	}
	if c.idleSince.IsZero() {
		c.idleSince = e.At
	}
	return e.At.Sub(c.idleSince)
}

// playing reports whether a game is on. It is false for an empty server, and when all humans have left and
// only bots remain.
func (c *Cutter) playing(e Entry) bool { return e.Humans > 0 || e.Players > 0 && !c.HadHumans }

// endIdle ends a match that everyone has left. When people come back, a bot's or the
// console's match is continued, and another automatic one begins.
func (c *Cutter) endIdle(m *match.Match, at time.Time) Step {
	end, hadHumans := End{Reason: match.EndIdleLimit, At: at}, c.HadHumans
	if m.Origin == match.OriginAutomatic {
		step := c.leave(m, end)
		step.After.HadHumans = hadHumans
		return step
	}
	end.Lapse = true
	step := c.close()
	step.End, step.Notice = &end, stopped(m)+" until people come back"
	return step
}

// skipsWhileIdle reports whether a frame is left out because the match ended as idle and nobody has come back.
func (c *Cutter) skipsWhileIdle(m *match.Match, e Entry) bool {
	if m.EndReason != match.EndIdleLimit || e.At.Before(m.EndTime) {
		return false
	}
	c.HadHumans = c.HadHumans || m.Humans() > 0
	return !c.playing(e)
}

func (c *Cutter) enter(key string) {
	c.In, c.HadHumans, c.idleSince, c.preRoll = key, false, time.Time{}, false
}

func (c *Cutter) open(e Entry) {
	c.Recording, c.Map = true, e.Map
}

// close returns the step that ends the recording, and declares the frames lost since its last.
func (c *Cutter) close() Step {
	step := Step{Claim: c.Current(), Gap: c.Gap, Save: true}
	if c.Recording {
		step.Op = Close
	} else {
		step.Missed = c.Gap != nil && step.Claim != nil && !step.Claim.Discarded()
	}
	c.Recording, c.Closed, c.Gap, c.preRoll = false, false, nil, false
	step.After = c.State
	return step
}

// leave returns the step that takes the log out of a claim. Frames that were just lost may belong to the next
// claim too, so the gap is declared in both.
func (c *Cutter) leave(m *match.Match, end End) Step {
	gap := c.Gap
	step := c.close()
	c.enter("")
	c.Gap = gap
	if isBotClaim(m) && !end.Lapse {
		c.Horizon = later(c.Horizon, end.At)
	}
	if step.Op == Close || !m.Ended() {
		step.Notice = stopped(m)
	}
	step.End, step.After = &end, c.State
	return step
}

func stopped(m *match.Match) string { return fmt.Sprintf("stopped recording %q", m.ID) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
