package catalog

import (
	"encoding/json"
	"fmt"
)

// manifestVersion changes only when an older reader would misread a manifest.
const manifestVersion = 1

type manifest struct {
	Version int `json:"version"`
	Match
}

// Manifest returns the match as the store keeps it. The same revision always
// gives the same bytes.
func (m *Match) Manifest() ([]byte, error) {
	content := manifest{Version: manifestVersion, Match: *m}
	content.Progress = Progress{}
	if m.State != StateFailed {
		content.LastError = ""
	}
	text, err := json.MarshalIndent(content, "", "  ")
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
	case content.Version != manifestVersion:
		return nil, fmt.Errorf("%w manifest: it has version %d, and this release reads %d", ErrInvalid, content.Version, manifestVersion)
	case m.Key == "" || m.Revision < 1 || !m.State.Final():
		return nil, fmt.Errorf("%w manifest: it lacks a key, a revision or a final state", ErrInvalid)
	}
	if err := CheckID("match id in a manifest", m.ID); err != nil {
		return nil, err
	}
	m.Progress = Progress{Until: m.EndTime, Sealed: true, Written: m.Revision}
	return m, CheckLabels(m.Labels)
}
