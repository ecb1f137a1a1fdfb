package cut

import (
	"fmt"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
)

// take returns the next step for an entry, once the log is in the right claim for its time.
func (c *Cutter) take(e Entry) Step {
	var step Step
	switch e.Kind {
	case Frame:
		return c.frame(e)
	case NewSettings:
		step = c.close()
		step.Save = c.In != ""
	case MapEnd:
		step = c.endMap()
	case Start:
		step = c.start(e)
	case Withdraw:
		c.Automatic = nil
		step = Step{Save: true, After: c.State}
	case Stop:
		step = c.stop()
	case Ignored:
		step = Step{Save: true, After: c.State}
	default:
		return Step{After: c.State, Done: true}
	}
	if e.Kind == Start || e.Kind == Withdraw || e.Kind == Ignored {
		step.After.LastStart = e.Sequence
	}
	return finished(step, e)
}

// finished marks a step as an entry's last.
func finished(step Step, e Entry) Step {
	step.After.Handled, step.After.Waiting, step.After.Behind, step.Done = e.Sequence, nil, false, true
	return step
}

// onlyAppends reports whether an entry is the usual frame, which changes nothing but the open recording.
func (c *Cutter) onlyAppends(e Entry) bool {
	sameRecording := c.Recording && !c.Closed && c.Map == e.Map && c.Missed == nil
	samePlay := c.playing(e) && c.HadHumans == (e.Humans > 0)
	return e.Kind == Frame && e.At.Before(c.steadyUntil) && sameRecording && samePlay && e.Dropped == 0 && c.Gap == nil
}

func (c *Cutter) frame(e Entry) Step {
	m := c.Current()
	step := Step{Claim: m, Gap: c.Gap}
	switch {
	case c.Recording && (c.Closed || c.Map != e.Map): // the map changed among entries that were lost
		return c.close()
	case c.Recording:
		step.Op = Append
		if len(c.Claims) == 1 && c.idleSince.IsZero() {
			c.steadyUntil = c.endOf(m).At
		}
	case m != nil && !m.Discarded() && !c.skipsWhileIdle(m, e):
		c.open(e)
		step.Op = Open
	case m == nil && c.Automatic != nil && c.playing(e):
		return c.begin(match.Start{Origin: match.OriginAutomatic, Labels: c.Automatic.Labels})
	}
	c.Gap, c.preRoll = nil, false
	step.After = c.State
	return finished(step, e)
}

// endMap ends the recording, and with it the claims that last for one map.
func (c *Cutter) endMap() (step Step) {
	save := c.In != "" || c.Automatic != nil
	c.Automatic = nil
	if m := c.Current(); m != nil && (m.Origin == match.OriginConsole || m.Origin == match.OriginAutomatic) {
		step = c.leave(m, End{Reason: match.EndMapEnded, At: c.At})
	} else {
		step = c.close()
	}
	step.After.Gap, step.Save = nil, save
	return step
}

func (c *Cutter) start(e Entry) Step {
	m := c.Current()
	if e.Start.Origin == match.OriginAutomatic {
		if c.Automatic = new(e.Start); m != nil {
			return Step{Save: true, After: c.State}
		}
	}
	if m != nil && !m.Yields() {
		busy := Busy(m)
		if e.Start.Origin == match.OriginExact {
			return Step{Err: busy}
		}
		return Step{Save: true, Notice: fmt.Sprintf("not recording: %v", busy), After: c.State}
	}
	step := c.begin(e.Start)
	step.After.Gap, step.Begin.ExactID = nil, e.Start.Origin == match.OriginExact
	return step
}

// Busy returns the error for a start that is refused because m is being recorded.
func Busy(m *match.Match) error {
	return fmt.Errorf("%w: %q is recording match %q", ErrBusy, m.ServerID, m.ID)
}

// beginMissed begins the match for a start that [State.Recall] has found. It first ends any earlier match that
// the game server started, since the catalog has missed that one's stop as well.
func (c *Cutter) beginMissed() Step {
	start := *c.Missed
	c.Missed = nil
	if m := c.Current(); m != nil && isBotClaim(m) && !m.Yields() {
		return Step{Save: true, After: c.State}
	}
	step := c.begin(start)
	step.After.NoteLoss(0, demo.GapDamaged) // the frames since the real start are missing from this match
	return step
}

// begin returns the step that starts a match, in place of the one that the log is in.
func (c *Cutter) begin(start match.Start) (step Step) {
	if m := c.Current(); m != nil {
		step = c.leave(m, End{Reason: match.EndTakenOver, At: c.At, Lapse: isBotClaim(m)})
	}
	c.enter("")
	c.Waiting = nil
	step.Begin, step.Save, step.After = &Begin{Start: start, At: c.At, NeedsRoom: step.Op != Close}, true, c.State
	return step
}

func (c *Cutter) stop() Step {
	step, m := Step{Save: true}, c.Current()
	switch {
	case m != nil && isBotClaim(m):
		step.Notice = fmt.Sprintf("a bot started %q, and only StopMatch ends it", m.ID)
	case m != nil:
		if m.Origin == match.OriginAutomatic {
			c.Automatic = nil
		}
		return c.leave(m, End{Reason: match.EndStopped, At: c.At})
	case c.Automatic != nil:
		c.Automatic, step.Notice = nil, "automatic recording is off until the next map"
	default:
		step.Notice = "nothing is being recorded"
	}
	step.After = c.State
	return step
}

// finish ends the recording and the match that the game server started, so that they can be stored. For a lost
// log the claim stays open: if the server comes back, its match is continued.
func (c *Cutter) finish(e Entry) Step {
	if c.Waiting != nil {
		return c.giveUpWaiting()
	}
	m := c.Current()
	if e.Kind == Lost && c.Recording && !c.Closed {
		c.Gap = &demo.Gap{Cause: demo.GapServerLost}
		if m != nil && !m.Progress.Until.IsZero() {
			c.Gap.Duration = max(m.Progress.Until.Sub(c.At), 0)
		}
	}
	step := c.close()
	switch {
	case m == nil || isBotClaim(m):
	case e.Kind == Quit:
		step.End = &End{Reason: match.EndServerQuit, At: later(c.At, m.StartTime)}
	default:
		step.End = &End{Reason: match.EndServerLost, At: e.At, Lapse: true}
	}
	if e.Kind == Quit {
		step.After.In = ""
	}
	step.Done = true
	return step
}

// giveUpWaiting creates the match for a start that never got room, so that its loss can be declared.
func (c *Cutter) giveUpWaiting() Step {
	waiting := *c.Waiting
	c.At = later(c.At, waiting.Captured)
	if waiting.Origin == match.OriginAutomatic {
		c.Automatic = &waiting.Start
	}
	step := c.begin(waiting.Start)
	step.Begin.NeedsRoom = false
	after := &step.After
	after.Handled = max(after.Handled, waiting.Handled)
	after.LastStart, after.Missed, after.Gap = after.Handled, nil, &demo.Gap{Cause: demo.GapServerLost}
	return step
}
