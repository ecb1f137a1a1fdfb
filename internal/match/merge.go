package match

import (
	"slices"
	"time"
)

// Merge updates the match from a manifest that the catalog did not know of, as after a restore. The manifest
// wins, but no recording, part, stop, hold or correction is dropped. If the result differs from the manifest, it gets the
// next revision.
func (m *Match) Merge(stored *Match) {
	if m.Revision > stored.Revision || !stored.accountsFor(m) {
		m.addFrom(stored)
		return
	}
	own := *m
	*m = *stored
	m.ID, m.Progress.PreRoll = own.ID, own.Progress.PreRoll
	m.Progress.Numbered, m.Progress.Labelled = own.Progress.Numbered, own.Progress.Labelled
	m.Progress.Sightings = own.Progress.Sightings
	m.AddParts(own.Parts)
	m.Scorebook = m.Scorebook.With(own.Scorebook)
	if !own.Progress.Until.IsZero() {
		m.Stop(own.StopReason(), own.Progress.Until)
	}
	if edited := own.Phase() == PhaseFinal && own.Revision > own.Progress.Written; edited && own.Hold {
		m.Hold = true
	}
	if len(m.Parts) != len(stored.Parts) || len(m.Scorebook) != len(stored.Scorebook) ||
		m.Hold != stored.Hold || !m.Progress.Until.Equal(stored.Progress.Until) {
		m.Revision++
	}
}

// addFrom adds what only the manifest has, and changes nothing else.
func (m *Match) addFrom(stored *Match) {
	for _, r := range stored.Recordings {
		if own := m.Recording(r.Number); own == nil && !m.Unwanted() {
			m.Record(r)
		} else if own != nil && own.SHA256 == r.SHA256 && r.IsCompact() {
			own.Compact = r.Compact
		}
	}
	m.AddParts(stored.Parts)
	m.Scorebook = m.Scorebook.With(stored.Scorebook)
	m.Revision, m.Progress.Written = max(m.Revision, stored.Revision+1), stored.Revision
}

// accountsFor reports whether a final match says what became of each of other's recordings.
func (m *Match) accountsFor(other *Match) bool {
	return m.Unwanted() || !slices.ContainsFunc(other.Recordings, func(r Recording) bool {
		same := m.Recording(r.Number)
		if same == nil {
			return !slices.Contains(m.Lost, r.Number)
		}
		return !r.Stored && same.StartTime.Sub(r.StartTime).Abs() > time.Second
	})
}
