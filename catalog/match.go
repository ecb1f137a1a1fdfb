package catalog

import (
	"maps"
	"slices"
	"time"
)

// State is how far a match has come. It only moves forward.
type State string

// The states, in order. The last three are final.
const (
	StatePending    State = "pending"
	StateRecording  State = "recording"
	StateFinalizing State = "finalizing"
	StateStored     State = "stored"
	StateCancelled  State = "cancelled"
	StateFailed     State = "failed"
)

// Final reports whether nothing more will happen to a match in this state.
func (s State) Final() bool { return s == StateStored || s == StateCancelled || s == StateFailed }

// Origin says who began a match.
type Origin string

// The origins. Each is its name in the API, in lower case.
const (
	OriginBot       Origin = "bot"
	OriginConsole   Origin = "console"
	OriginAutomatic Origin = "automatic"
	OriginExact     Origin = "exact"
	OriginImport    Origin = "import"
)

// EndReason says why a match ended.
type EndReason string

// The reasons. Each is its name in the API, in lower case.
const (
	EndStopped      EndReason = "stopped"
	EndDiscarded    EndReason = "discarded"
	EndMapEnded     EndReason = "map_ended"
	EndTakenOver    EndReason = "taken_over"
	EndServerQuit   EndReason = "server_quit"
	EndServerLost   EndReason = "server_lost"
	EndIdleLimit    EndReason = "idle_limit"
	EndWaitLimit    EndReason = "wait_limit"
	EndLengthLimit  EndReason = "length_limit"
	EndTooFewHumans EndReason = "too_few_humans"
)

// Match is a match as the catalog and the manifest have it.
type Match struct {
	ID string `json:"matchId"`
	// Key names the match in the store and the spool. It is safe on any file
	// system, and is never used again, as an id can be.
	Key       string            `json:"key"`
	ServerID  string            `json:"serverId"`
	Origin    Origin            `json:"origin"`
	State     State             `json:"state"`
	Labels    map[string]string `json:"labels,omitempty"`
	StartTime time.Time         `json:"startTime"`
	EndTime   time.Time         `json:"endTime,omitzero"`
	EndReason EndReason         `json:"endReason,omitempty"`
	LastError string            `json:"lastError,omitempty"`
	Hold      bool              `json:"hold,omitempty"`
	// Revision numbers the manifest. It grows with each update.
	Revision int `json:"revision"`
	// Recordings are in the order played.
	Recordings []Recording `json:"recordings,omitempty"`

	Progress Progress `json:"progress,omitzero"`
}

// Progress is what the recorder notes about a match. It is not in the manifest.
type Progress struct {
	PreRoll time.Duration `json:"preRoll,omitempty"`
	// Until is the capture time after which frames are not this match's. It
	// stays zero when the server is lost, since its frames are still wanted.
	Until time.Time `json:"until,omitzero"`
	// Sealed says that no recording will be added.
	Sealed bool `json:"sealed,omitempty"`
	// Next is the key of the match that took the frames that came too late for
	// this one, and Late marks such a match.
	Next string `json:"next,omitempty"`
	Late bool   `json:"late,omitempty"`
	// Numbered is the highest recording number given out.
	Numbered int `json:"numbered,omitempty"`
	// Written is the revision of the latest manifest in the store.
	Written int `json:"written,omitempty"`
	// Labelled says when each label that the match did not begin with got its value.
	Labelled map[string]time.Time `json:"labelled,omitempty"`
}

// NewMatch returns a pending match with a key of its own.
func NewMatch(id, serverID string, origin Origin, labels map[string]string, start time.Time) *Match {
	return &Match{
		ID: id, Key: newKey(id), ServerID: serverID, Origin: origin, State: StatePending,
		Labels: maps.Clone(labels), StartTime: start, Revision: 1,
	}
}

// Ended reports whether the match is past recording.
func (m *Match) Ended() bool { return m.State != StatePending && m.State != StateRecording }

// SetLabel adds or replaces a label.
func (m *Match) SetLabel(key, value string) {
	if old, set := m.Labels[key]; set && old == value {
		return
	}
	if m.Labels == nil {
		m.Labels = map[string]string{}
	}
	labelled := map[string]time.Time{key: Now()}
	for other, when := range m.Progress.Labelled {
		if _, kept := m.Labels[other]; kept && other != key {
			labelled[other] = when
		}
	}
	m.Labels[key], m.Progress.Labelled = value, labelled
}

// Recording returns the recording with this number, or nil.
func (m *Match) Recording(number int) *Recording {
	i := slices.IndexFunc(m.Recordings, func(r Recording) bool { return r.Number == number })
	if i < 0 {
		return nil
	}
	return &m.Recordings[i]
}

// AddRecording puts r in its place by start time.
func (m *Match) AddRecording(r Recording) {
	m.Progress.Numbered = max(m.Progress.Numbered, r.Number)
	m.Recordings = append(m.Recordings, r)
	slices.SortStableFunc(m.Recordings, func(a, b Recording) int { return a.StartTime.Compare(b.StartTime) })
}

// Size is the total of the match's stored files, in bytes.
func (m *Match) Size() (total int64) {
	for _, r := range m.Recordings {
		total += r.Size
	}
	return total
}
