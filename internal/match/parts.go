package match

import (
	"slices"
	"time"
)

// Part names one of the matches that share a claim.
type Part struct {
	ID  string `json:"matchId"`
	Key string `json:"key"`
}

// Continues returns the id of the first part, or "" if that is this match.
func (m *Match) Continues() string {
	if m.place() > 0 {
		return m.Parts[0].ID
	}
	return ""
}

// ContinuedBy returns the parts after this one.
func (m *Match) ContinuedBy() []Part { return m.Parts[m.place()+1:] }

// place returns the match's index in Parts, or -1.
func (m *Match) place() int {
	return slices.IndexFunc(m.Parts, func(p Part) bool { return p.Key == m.Key })
}

// SharesClaim reports whether key is that of this match, or of another of its parts.
func (m *Match) SharesClaim(key string) bool {
	return m.Key == key || slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Key == key })
}

// AllParts is Parts, but it also lists a match that stands alone.
func (m *Match) AllParts() []Part {
	if len(m.Parts) == 0 {
		return []Part{{m.ID, m.Key}}
	}
	return slices.Clone(m.Parts)
}

// SetParts replaces the list of parts.
func (m *Match) SetParts(parts []Part) {
	m.Parts, m.Progress.Next = parts, ""
	m.Progress.Late = m.Continues() != ""
	if later := m.ContinuedBy(); len(later) > 0 {
		m.Progress.Next = later[0].Key
	}
}

// AddParts lists those of these parts that the match does not know yet.
func (m *Match) AddParts(parts []Part) {
	for _, part := range parts {
		if !m.SharesClaim(part.Key) {
			m.SetParts(append(m.AllParts(), part))
		}
	}
}

// Continuation returns a new match for the rest of this one's claim. The caller
// adds a suffix to its id, and then lists it in every part.
func (m *Match) Continuation(start time.Time) *Match {
	first := m.AllParts()[0].ID
	next := New(first, m.ServerID, m.Origin, m.Labels, start)
	next.Hold, next.Progress.From, next.Progress.PreRoll = m.Hold, m.ClaimStart(), m.Progress.PreRoll
	next.Progress.Labelled, next.Scorebook = m.Progress.Labelled, m.Scorebook
	next.SetLabel(LabelContinues, first)
	return next
}

// Current returns the part that the claim's next frames go into or continue:
// the one that still takes recordings, or else the last. parts must not be empty.
func Current(parts []*Match) *Match {
	if i := slices.IndexFunc(parts, (*Match).TakesRecordings); i >= 0 {
		return parts[i]
	}
	return parts[len(parts)-1]
}
