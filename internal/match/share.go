package match

import (
	"reflect"
	"slices"
	"time"
)

// Each part of a claim keeps a copy of the other parts' games. So one match, one manifest or one event is enough to
// work out the whole series.

// PartGames is what a series needs to know of one part.
type PartGames struct {
	Part
	StartTime time.Time `json:"startTime"`
	// Final says that all of the part is stored. Only then are EndTime and ServerLost set.
	Final      bool      `json:"final,omitempty"`
	EndTime    time.Time `json:"endTime,omitzero"`
	ServerLost bool      `json:"serverLost,omitempty"`
	// Missing counts the recordings that were lost or could not be read.
	Missing int `json:"missing,omitempty"`
	// Recordings has the stored ones, with only their games, times and gaps.
	Recordings []Recording `json:"recordings,omitempty"`
}

func (m *Match) partGames() PartGames {
	part := PartGames{Part: Part{m.ID, m.Key}, StartTime: m.StartTime, Final: m.State.Final()}
	if part.Final {
		part.EndTime, part.ServerLost = m.EndTime, m.EndReason == EndServerLost
	}
	if m.Unwanted() {
		return part
	}
	part.Missing = len(m.Lost)
	for _, r := range m.Recordings {
		if r.ResultOutdated() {
			part.Missing++
		} else if r.Stored {
			part.Recordings = append(part.Recordings, Recording{
				Number: r.Number, Stored: true, Map: r.Map, StartTime: r.StartTime, EndTime: r.EndTime,
				DurationMS: r.DurationMS, Frames: r.Frames, Gaps: r.Gaps, Games: r.Games,
			})
		}
	}
	return part
}

// allPartGames returns the games of each part that the match knows of, with its own in their place.
func (m *Match) allPartGames() []PartGames {
	parts := append(slices.Clone(m.OtherParts), m.partGames())
	m.sortParts(parts)
	return parts
}

func (m *Match) sortParts(parts []PartGames) {
	place := func(p PartGames) int { return slices.IndexFunc(m.Parts, func(q Part) bool { return q.Key == p.Key }) }
	slices.SortStableFunc(parts, func(a, b PartGames) int { return place(a) - place(b) })
}

// Share takes in the games and the scorebooks of the claim's other parts, and reports whether that changed anything.
// It keeps its copy of a part that is not among them, since a rebuild adds the parts one by one.
func (m *Match) Share(parts []*Match) (changed bool) {
	others, book := slices.Clone(m.OtherParts), m.Scorebook
	for _, part := range parts {
		if part.Key != m.Key {
			others = append(slices.DeleteFunc(others, func(p PartGames) bool { return p.Key == part.Key }), part.partGames())
			book = book.With(part.Scorebook)
		}
	}
	m.sortParts(others)
	changed = len(book) != len(m.Scorebook) || !reflect.DeepEqual(others, m.OtherParts)
	m.OtherParts, m.Scorebook = others, book
	return changed
}

// ForgetPart takes the games of a part that has been deleted out of the series.
func (m *Match) ForgetPart(key string) {
	if m.OtherParts = slices.DeleteFunc(slices.Clone(m.OtherParts), func(p PartGames) bool { return p.Key == key }); len(m.OtherParts) == 0 {
		m.OtherParts = nil
	}
}

// partsAsOf returns the parts without anything that happened after t.
func partsAsOf(parts []PartGames, t time.Time) (then []PartGames) {
	for _, part := range parts {
		if part.StartTime.After(t) {
			continue
		}
		if !part.Final || part.EndTime.After(t) {
			part.Final, part.EndTime, part.ServerLost = false, time.Time{}, false
			part.Recordings = slices.DeleteFunc(slices.Clone(part.Recordings), func(r Recording) bool { return r.EndTime.After(t) })
		}
		then = append(then, part)
	}
	return then
}
