package match

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A manifest has the lowest version that no reader would misread.
const (
	manifestVersion = 1
	compactVersion  = 2 // a recording may have no .mvd
)

type manifest struct {
	Version int `json:"version"`
	Match
	// Claim is left out when it began and ended with the match.
	Claim *manifestClaim `json:"claim,omitempty"`
}

// writtenManifest also has the result, for other programs. This one works it out from the games and the scorebook.
type writtenManifest struct {
	manifest
	Result *Result `json:"result,omitempty"`
}

type manifestClaim struct {
	From   time.Time `json:"from"`
	Until  time.Time `json:"until,omitzero"`
	Reason EndReason `json:"reason,omitempty"`
}

// Manifest returns the match as the store keeps it. The same revision always
// gives the same bytes.
func (m *Match) Manifest() ([]byte, error) {
	content := manifest{Version: manifestVersion, Match: *m}
	if slices.ContainsFunc(m.Recordings, Recording.IsCompact) {
		content.Version = compactVersion
	}
	content.Progress = Progress{}
	if m.State != StateFailed {
		content.LastError = ""
	}
	if m.Lapsed() || !m.Progress.From.IsZero() {
		content.Claim = &manifestClaim{m.ClaimStart(), m.Progress.Until, m.Progress.Reason}
	}
	text, err := json.MarshalIndent(writtenManifest{content, m.Result()}, "", "  ")
	return append(text, '\n'), err
}

// ParseManifest returns the final match that a manifest describes.
func ParseManifest(text []byte) (*Match, error) {
	var content manifest
	if err := json.Unmarshal(text, &content); err != nil {
		return nil, fmt.Errorf("%w manifest: %w", ErrInvalid, err)
	}
	m := &content.Match
	switch {
	case content.Version != manifestVersion && content.Version != compactVersion:
		return nil, fmt.Errorf("%w manifest: it has version %d, and this release reads up to %d", ErrInvalid, content.Version, compactVersion)
	case m.Key == "" || m.Revision < 1 || !m.State.Final():
		return nil, fmt.Errorf("%w manifest: it lacks a key, a revision or a final state", ErrInvalid)
	}
	if err := CheckID("match id in a manifest", m.ID); err != nil {
		return nil, err
	}
	m.Progress = Progress{Until: m.EndTime, Sealed: true, Written: m.Revision}
	if c := content.Claim; c != nil {
		m.Progress.From, m.Progress.Until, m.Progress.Reason = c.From, c.Until, c.Reason
	}
	m.SetParts(m.Parts)
	m.ReadLostLabel()
	return m, CheckLabels(m.Labels)
}

// ReadLostLabel fills in Lost for a match that was stored with the label alone.
func (m *Match) ReadLostLabel() {
	if m.Lost != nil {
		return
	}
	for word := range strings.FieldsSeq(m.Labels[LabelLostRecordings]) {
		if number, err := strconv.Atoi(word); err == nil && number > 0 && m.Recording(number) == nil {
			m.Lost = append(m.Lost, number)
		}
	}
}
