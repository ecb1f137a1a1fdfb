// Package cut decides which match each entry of a game server's log belongs to.
//
// It does no I/O. A [Cutter] has the log's state and the claims on it, and
// answers each entry with steps: open a recording, append a frame, close the
// recording. The caller carries a step out, and only then moves the cutter on.
//
// A log is in one claim at a time. Where claims overlap:
//
//   - A bot's start takes over from everything, for good.
//   - The console's start takes over from a match that yields. A bot's claim
//     then stays open, and gets the frames again once the console's has ended.
//   - Automatic recording gets whatever play nobody else claims.
package cut

import (
	"errors"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
)

// ErrBusy says that the server is recording another match.
var ErrBusy = errors.New("the server is busy")

// Kind says what an [Entry] is.
type Kind int

const (
	// Heartbeat says that nothing more was captured up to its time.
	Heartbeat Kind = iota
	// Poll is not a real entry. It asks for the steps that follow from a change in the claims.
	Poll
	// Frame is one frame of the game.
	Frame
	// NewSettings begins a map when none was running, or changes the running one's settings.
	NewSettings
	// MapEnd ends the running map, whether or not it begins the next.
	MapEnd
	// Start asks for a match.
	Start
	// Withdraw switches automatic recording off.
	Withdraw
	// Stop ends a match that a Start began.
	Stop
	// Ignored is a Start that cannot be taken.
	Ignored
	// Quit is not a real entry. It says that the game server has quit, and all its entries have arrived.
	Quit
	// Lost is not a real entry. It says that the recorder has stopped waiting for the game server.
	Lost
)

// Entry is what the cutter needs to know of a log's entry.
type Entry struct {
	Kind     Kind
	Sequence uint64
	At       time.Time // when it was captured
	Dropped  int       // frames that the client had to drop before it
	Start    match.Start

	// Map is the sequence number of the entry that began the running map.
	Map uint64
	// Players and Humans are in the game, as of this entry.
	Players, Humans int
	// Buffered is when the newest frame in the pre-roll buffer was captured, or zero.
	Buffered time.Time
	// Reconnected is when the stream began. It is set only for a client that sends no capture times, whose
	// resent frames look newer than they are.
	Reconnected time.Time
}

// State is what the cutter remembers of a log. Fields that [catalog.Log] also has are described there.
type State struct {
	Handled     uint64
	At, Horizon time.Time
	// In is the key of a match of the claim that the log is in, or "".
	In string
	// Recording says that a recording is open, in the map that entry Map began.
	// Closed says that it has been ended in the spool, but not yet in the catalog.
	Recording, Closed bool
	Map               uint64

	Gap                *demo.Gap
	Counted, LastStart uint64
	Automatic, Missed  *match.Start
	Waiting            *match.WaitingStart
	HadHumans, Behind  bool

	idleSince time.Time
	preRoll   bool // the claim has just been entered, and buffered frames may belong to it
	// steadyUntil spares most frames a look at the claims: up to this capture time, none of them begins or ends.
	steadyUntil time.Time
}

// Op is what a step does to the log's recording.
type Op int

const (
	// None leaves the recording as it is.
	None Op = iota
	// Open begins a recording with the entry's frame, or with buffered frames if PreRoll is set.
	Open
	// Append adds the entry's frame to the open recording.
	Append
	// Close ends the open recording.
	Close
)

// Step is the next thing to do for an entry. Its parts happen in the order of its fields.
type Step struct {
	// Err ends the stream, and nothing else happens.
	Err error

	// Claim is the match of the claim that the step acts on, or nil. An Append may have none.
	Claim *match.Match

	Op Op
	// PreRoll is how far back an Open reaches.
	PreRoll time.Time
	// Gap is a loss that the recording declares: before the frame, or at its end.
	Gap *demo.Gap
	// Missed says that no frame of a recording came, so that its match must declare it lost.
	Missed bool
	// End ends the match of the claim that the log is in.
	End *End
	// Begin starts a match, which the log is then in.
	Begin *Begin
	// Save says that the catalog must have the new state before the entry is acknowledged.
	Save bool
	// Notice is a line for the game's console.
	Notice string

	// After is the state once the step has been carried out.
	After State
	// Done says that the entry needs no further step.
	Done bool
}

// End says how a match ends.
type End struct {
	Reason match.EndReason
	At     time.Time
	// Lapse leaves the claim open.
	Lapse bool
}

// Begin says which match to start.
type Begin struct {
	match.Start
	At time.Time
	// ExactID refuses an id that is taken. Otherwise it gets a suffix.
	ExactID bool
	// NeedsRoom is false for a match that replaces a running one, or only declares a loss.
	NeedsRoom bool
}

// Cutter cuts one log.
type Cutter struct {
	State
	// Claims has the current match of each claim, as [match.Current] picks it. First come the bots' claims
	// that end after the horizon, ordered by start, and then the one that the game server started.
	Claims                 []*match.Match
	IdleLimit, LengthLimit time.Duration
}

// SetClaims replaces the claims.
func (c *Cutter) SetClaims(claims []*match.Match) { c.Claims, c.steadyUntil = claims, time.Time{} }

// Current returns the match of the claim that the log is in, or nil.
func (c *Cutter) Current() *match.Match {
	for _, m := range c.Claims {
		if c.In != "" && m.SharesClaim(c.In) {
			return m
		}
	}
	return nil
}

// Next returns the next step for an entry. It changes nothing.
func (c Cutter) Next(e Entry) Step {
	if c.onlyAppends(e) {
		c.At = e.At
		return finished(Step{Op: Append, After: c.State}, e)
	}
	c.steadyUntil = time.Time{}
	switch e.Kind {
	case Quit, Lost:
		return c.finish(e)
	case Poll:
		e.At = c.At
	default:
	}
	if e.Dropped > 0 && c.Counted != e.Sequence {
		c.Counted = e.Sequence
		c.NoteLoss(e.Dropped, demo.GapDropped)
	}
	if c.Horizon.IsZero() { // which claims concern the log depends on when it begins
		c.Horizon, c.At = e.At, e.At
		return Step{Save: true, After: c.State}
	}
	if step, due := c.cutUpTo(e); due {
		return step
	}
	c.At = e.At
	if c.Missed != nil && e.Kind != Poll {
		return c.beginMissed()
	}
	return c.take(e)
}

// NoteLoss adds frames to the gap that the next frame declares.
func (s *State) NoteLoss(frames int, cause demo.GapCause) {
	gap := demo.Gap{Cause: cause}
	if s.Gap != nil {
		gap = *s.Gap
	}
	gap.Lost = int(min(int64(gap.Lost)+int64(frames), 1<<31-1))
	s.Gap = &gap
}

// Skip steps over entries that the client no longer has. They count as lost only if a match was being
// recorded from this log. Otherwise they were acknowledged because no match wanted them at the time, even
// if another log has since begun a continuation.
func (c *Cutter) Skip(upTo uint64, cause demo.GapCause) (lost int) {
	if m := c.Current(); !c.Closed && !c.Behind && (c.Recording || m != nil && m.Key == c.In && m.TakesRecordings()) {
		lost = int(min(upTo-c.Handled, 1<<31-1))
		c.NoteLoss(lost, cause)
	}
	c.Handled, c.Behind = upTo, false
	return lost
}

// Recall notes a Start that a reconnecting client says is still in force. The catalog already knows it, unless
// the catalog was lost, or restored from before that start.
func (s *State) Recall(sequence uint64, start match.Start) {
	switch {
	case sequence <= s.LastStart:
		return
	case start.Origin == match.OriginAutomatic:
		s.Automatic = &start
	default:
		s.Missed = &start
	}
	s.LastStart = sequence
}
