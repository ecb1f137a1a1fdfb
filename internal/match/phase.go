package match

import (
	"cmp"
	"time"
)

// Phase is where a match stands. It only moves forward, and every move is in this file:
//
//	Pending ─▶ Recording ─▶ Ending ─▶ Sealed ─▶ Final
//	   └──────────────────────▲
//
// The API's [State] shows Ending and Sealed as one, and tells the outcomes of Final apart.
type Phase int

const (
	// PhasePending has had no frame.
	PhasePending Phase = iota
	// PhaseRecording takes frames.
	PhaseRecording
	// PhaseEnding has an end, and waits for the frames up to it.
	PhaseEnding
	// PhaseSealed takes no more frames, and waits for the store.
	PhaseSealed
	// PhaseFinal has its files and its manifest in the store.
	PhaseFinal
)

// NoFrames is the last error of a failed match.
const NoFrames = "its frames never arrived, or could not be read back from the spool"

// Phase returns where the match stands.
func (m *Match) Phase() Phase {
	switch {
	case m.State == StatePending:
		return PhasePending
	case m.State == StateRecording:
		return PhaseRecording
	case m.State.Final():
		return PhaseFinal
	case m.Progress.Sealed:
		return PhaseSealed
	}
	return PhaseEnding
}

// Ended reports whether the match is past recording.
func (m *Match) Ended() bool { return m.Phase() >= PhaseEnding }

// Record lists a recording that has frames. A pending match is then recording.
func (m *Match) Record(r Recording) {
	if m.Phase() == PhasePending {
		m.State = StateRecording
	}
	m.AddRecording(r)
}

// Stop ends the claim at a capture time, and the match with it. A claim or a
// match that has ended already keeps its end.
func (m *Match) Stop(reason EndReason, until time.Time) {
	if m.Progress.Until.IsZero() {
		m.Progress.Until, m.Progress.Reason = until, reason
	}
	m.Lapse(m.StopReason(), m.Progress.Until)
}

// Lapse ends the match and leaves the claim open. It is for a server or players
// that are absent: what is there gets stored, and later play becomes a continuation.
func (m *Match) Lapse(reason EndReason, at time.Time) {
	if !m.Ended() {
		m.State, m.EndReason, m.EndTime = StateFinalizing, reason, at
	}
}

// Discard is Stop for play that nobody wants. A final match stays as it is.
func (m *Match) Discard(until time.Time) {
	m.Stop(EndDiscarded, until)
	m.Progress.Reason = EndDiscarded
	m.Drop(EndDiscarded)
}

// Drop marks a match that has ended as unwanted, unless it is final.
func (m *Match) Drop(reason EndReason) {
	if m.Phase() != PhaseFinal {
		m.EndReason = reason
	}
}

// Seal says that no more frames will come for a match that has ended.
func (m *Match) Seal() { m.Progress.Sealed = m.Ended() }

// Conclude gives a sealed match its outcome.
func (m *Match) Conclude() {
	if m.Phase() != PhaseSealed {
		return
	}
	switch wanted := !m.Unwanted(); {
	case wanted && len(m.Recordings) > 0:
		m.State, m.LastError = StateStored, ""
	case wanted && len(m.Lost) > 0:
		m.State, m.LastError = StateFailed, NoFrames
	default:
		m.State, m.LastError, m.Recordings = StateCancelled, "", nil
	}
}

// Unwanted reports whether the match's recordings are to be thrown away.
func (m *Match) Unwanted() bool { return m.EndReason == EndDiscarded || m.EndReason == EndTooFewHumans }

// Discarded reports whether nothing more of the claim is wanted.
func (m *Match) Discarded() bool { return m.StopReason() == EndDiscarded }

// Lapsed reports whether the match ended while its claim stayed open.
func (m *Match) Lapsed() bool { return m.Ended() && !m.EndTime.Equal(m.Progress.Until) }

// AwaitsServer reports whether a bot's match has ended only because its game server was lost, and goes on if that comes back.
func (m *Match) AwaitsServer() bool {
	return m.EndReason == EndServerLost && m.Origin == OriginBot && m.Progress.Until.IsZero()
}

// TakesRecordings reports whether a new recording goes into this match, and not into a continuation.
func (m *Match) TakesRecordings() bool { return m.Phase() <= PhaseEnding && !m.Lapsed() }

// Yields reports whether the match gives way to one that somebody asks for.
func (m *Match) Yields() bool {
	return m.Origin == OriginAutomatic || m.Continues() != "" || m.Lapsed()
}

// ClaimStart returns when the claim begins.
func (m *Match) ClaimStart() time.Time { return cmp.Or(m.Progress.From, m.StartTime) }

// StopReason says why the claim ended, if it has.
func (m *Match) StopReason() EndReason {
	if m.Progress.Until.IsZero() {
		return ""
	}
	return cmp.Or(m.Progress.Reason, m.EndReason)
}
