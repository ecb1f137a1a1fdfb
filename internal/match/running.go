package match

import (
	"slices"
	"time"
)

// Only a recording's file says exactly how long it is and who played. Until that is stored, or while a reader
// may not know of its end, the match shows what the recorder has noted on the way.

// Sighting says that a player was seen in a recording, in a new slot, under a new name or on a new team.
type Sighting struct {
	Recording int       `json:"recording"`
	Time      time.Time `json:"time"`
	Player
	// Stayed says that the slot was taken before, so that a new name is a rename.
	Stayed bool `json:"stayed,omitempty"`
}

// MaxSightings is how many are kept for one recording.
const MaxSightings = 256

// SameSeat reports whether two players have the same slot, name and team.
func (p *Player) SameSeat(other Player) bool {
	return p.Slot == other.Slot && p.Name == other.Name && p.Team == other.Team && p.Bot == other.Bot
}

// AddSightings notes those that are news, and reports whether there were any.
func (m *Match) AddSightings(sightings []Sighting) (added bool) {
	for _, s := range sightings {
		count, known := 0, false
		for _, old := range m.Progress.Sightings {
			if old.Recording == s.Recording {
				if count++; old.Slot == s.Slot {
					known = old.SameSeat(s.Player)
				}
			}
		}
		if !known && count < MaxSightings {
			m.Progress.Sightings, added = append(slices.Clip(m.Progress.Sightings), s), true
		}
	}
	return added
}

// SoFar returns the match with a length and players, as of t, for each recording that is not stored. One that has a
// length already, as in an event, stays as it is.
func (m *Match) SoFar(t time.Time) *Match {
	running := func(r Recording) bool { return !r.Stored && r.DurationMS == 0 }
	if !slices.ContainsFunc(m.Recordings, running) {
		return m
	}
	then := *m
	then.Recordings = slices.Clone(m.Recordings)
	for i := range then.Recordings {
		r, end := &then.Recordings[i], t
		if !running(*r) || r.StartTime.After(t) {
			continue
		}
		if i+1 < len(m.Recordings) && m.Recordings[i+1].StartTime.Before(end) {
			end = m.Recordings[i+1].StartTime
		}
		if m.Ended() && m.EndTime.Before(end) {
			end = m.EndTime
		}
		r.DurationMS, r.Players = max(end.Sub(r.StartTime).Milliseconds(), 1), m.playersSeen(r.Number, t)
	}
	return &then
}

// playersSeen lists everyone who had been in a recording by a time, under their last name. Their scores are not known.
func (m *Match) playersSeen(recording int, t time.Time) (players []Player) {
	inSlot := map[int]int{} // indexes in players
	for _, s := range m.Progress.Sightings {
		if s.Recording != recording || s.Time.After(t) {
			continue
		}
		i, taken := inSlot[s.Slot]
		if !taken || !s.Stayed || players[i].Slot != s.Slot {
			i = slices.IndexFunc(players, func(p Player) bool { return p.Name == s.Name && (p.Slot == s.Slot || p.Name != unnamed) })
		}
		if i < 0 {
			i, players = len(players), append(players, Player{})
		}
		players[i], inSlot[s.Slot] = s.Player, i
		players[i].OutsideResult = true
	}
	return players
}
