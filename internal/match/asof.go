package match

import (
	"maps"
	"slices"
	"time"
)

// AsOf returns a copy of the match that tells nothing of the play after t. One
// that ended later is still recording, and a recording that did has no result.
func (m *Match) AsOf(t time.Time) *Match {
	then := *m
	playing := !m.Ended()
	if m.PlayEnd() > t.UnixMicro() {
		playing = true
		then.State, then.EndTime, then.EndReason, then.LastError = StateRecording, time.Time{}, "", ""
	}
	if playing { // a bot may have labelled it with the score or the winner
		then.Labels = maps.Clone(m.Labels)
		maps.DeleteFunc(then.Labels, func(key, _ string) bool { return m.Progress.Labelled[key].After(t) })
	}
	if m.Progress.Until.After(t) && m.State != StateCancelled {
		then.Progress.Until, then.Progress.Reason = time.Time{}, ""
	}
	then.Scorebook, then.OtherParts = m.Scorebook.asOf(t), partsAsOf(m.OtherParts, t)
	then.Progress.Sightings = slices.DeleteFunc(slices.Clone(m.Progress.Sightings), func(s Sighting) bool { return s.Time.After(t) })
	then.Recordings = nil
	for i, r := range m.Recordings {
		if playing && i > 0 && r.StartTime.After(t) {
			break // listing the next map would reveal that the one before it is over
		}
		if playing && r.EndTime.After(t) {
			r = Recording{Number: r.Number, Map: r.Map, FPS: r.FPS, StartTime: r.StartTime}
		}
		then.Recordings = append(then.Recordings, r)
	}
	return then.SoFar(t)
}

// PlayEnd is when the match ended, in microseconds, or 0 if it has not or has nothing to show.
func (m *Match) PlayEnd() int64 {
	if !m.Ended() || m.State == StateCancelled {
		return 0
	}
	return m.EndTime.UnixMicro()
}
