// Package match describes a match: its fields, its phases, its manifest and its
// keys in the store. Nothing here does any I/O.
//
// A start makes a claim on a game server's play, from a moment until a stop.
// Usually one match holds all of it. If that match is stored while the claim is
// still open, or before all its frames have come, the rest goes into a
// continuation. The first match and its continuations are the claim's parts.
package match

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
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
	// Lost has the numbers of recordings of which no frame arrived, or could be read back.
	Lost []int `json:"lostRecordings,omitempty"`
	// Parts lists the first match and its continuations, this one among them.
	// It is empty for a match that stands alone.
	Parts []Part `json:"parts,omitempty"`
	// Original is set for a match that was imported from a client's demo.
	Original *Original `json:"original,omitempty"`
	// Scorebook and OtherParts give, with the recordings' games, the [Match.Result].
	Scorebook  Scorebook   `json:"scorebook,omitempty"`
	OtherParts []PartGames `json:"otherParts,omitempty"`

	Progress Progress `json:"progress,omitzero"`
}

// Original describes a client's demo, which the store keeps beside the recordings that were made from it.
type Original struct {
	// Format is its extension, such as "dm_68".
	Format string `json:"format"`
	Size   int64  `json:"sizeBytes"`
	SHA256 string `json:"sha256"`
}

// Progress is what the recorder notes about a match. Of this, the manifest has only the claim.
type Progress struct {
	// From is when the claim begins, if that is not the match's start time.
	From    time.Time     `json:"from,omitzero"`
	PreRoll time.Duration `json:"preRoll,omitempty"`
	// Until is the capture time at which the claim ends, and Reason says why.
	// They are empty while the claim is open.
	Until  time.Time `json:"until,omitzero"`
	Reason EndReason `json:"reason,omitempty"`
	// Sealed tells [PhaseSealed] from [PhaseEnding], which have the same state.
	Sealed bool `json:"sealed,omitempty"`
	// Next is the key of the next part, and Late marks a continuation. Both repeat what Parts says.
	Next string `json:"next,omitempty"`
	Late bool   `json:"late,omitempty"`
	// Numbered is the highest recording number given out.
	Numbered int `json:"numbered,omitempty"`
	// Written is the revision of the latest manifest in the store.
	Written int `json:"written,omitempty"`
	// Labelled says when each label that the match did not begin with got its value.
	Labelled map[string]time.Time `json:"labelled,omitempty"`
	// Sightings says who was in the recordings from when, oldest first.
	Sightings []Sighting `json:"sightings,omitempty"`
}

// Start is a game server's own request for a match.
type Start struct {
	Origin Origin `json:"origin"`
	// ID is made from the server's id and the time when it is empty.
	ID     string            `json:"id,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
}

// WaitingStart is a start that was refused for want of room. Its client keeps its frames, and tries again.
type WaitingStart struct {
	Start
	// Captured is the start's capture time, and Handled the last entry before its frames.
	Captured time.Time `json:"captured"`
	Handled  uint64    `json:"handled"`
	Refused  time.Time `json:"refused"`
}

// New returns a pending match with a key of its own. It does not take the label
// [LabelLostRecordings], which only a real loss sets.
func New(id, serverID string, origin Origin, labels map[string]string, start time.Time) *Match {
	labels = maps.Clone(labels)
	delete(labels, LabelLostRecordings)
	return &Match{
		ID: id, Key: newKey(id), ServerID: serverID, Origin: origin, State: StatePending,
		Labels: labels, StartTime: start, Revision: 1,
	}
}

// Now returns the time as a match keeps it: in UTC, to the microsecond.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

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

// EditLabels removes some labels and sets others. The labels that repeat a loss
// or a continuation stay as they are.
func (m *Match) EditLabels(set map[string]string, remove []string) error {
	fixed := func(key string) bool {
		return key == LabelLostRecordings || key == LabelContinues && m.Continues() != ""
	}
	for _, key := range remove {
		if !fixed(key) {
			delete(m.Labels, key)
		}
	}
	for key, value := range set {
		if !fixed(key) {
			m.SetLabel(key, value)
		}
	}
	return CheckLabels(m.Labels)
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

// RemoveRecording takes a recording out of the list.
func (m *Match) RemoveRecording(number int) {
	m.Recordings = slices.DeleteFunc(m.Recordings, func(r Recording) bool { return r.Number == number })
}

// MarkLost names a recording as lost.
func (m *Match) MarkLost(number int) {
	m.RemoveRecording(number)
	m.Lost = append(m.Lost, number)
	m.SetLabel(LabelLostRecordings, strings.Trim(fmt.Sprint(m.Lost), "[]"))
}

// Humans counts the people who played in the stored recordings. It counts names, so
// that someone who reconnects counts once, and slots, so that two with one name do not.
func (m *Match) Humans() int {
	names, slots := map[string]bool{}, map[int]bool{}
	for _, recording := range m.Recordings {
		for _, p := range recording.Players {
			if !p.Bot && (p.Team != int(demo.TeamSpectator) || p.Score != 0) {
				names[p.Name], slots[p.Slot] = true, true
			}
		}
	}
	return max(len(names), len(slots))
}

// Duration is the total length of the match's recordings.
func (m *Match) Duration() (total time.Duration) {
	for _, r := range m.Recordings {
		total += milliseconds(r.DurationMS)
	}
	return total
}

// Size is the total of the match's stored files, in bytes.
func (m *Match) Size() (total int64) {
	for _, r := range m.Recordings {
		total += r.Size
	}
	if m.Original != nil {
		total += m.Original.Size
	}
	return total
}
