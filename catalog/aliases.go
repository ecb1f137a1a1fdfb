package catalog

import (
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/match"
)

// These names stay for programs that use them. Package match defines and describes them.

//revive:disable:exported
type (
	Match     = match.Match
	Progress  = match.Progress
	State     = match.State
	Origin    = match.Origin
	EndReason = match.EndReason
	Recording = match.Recording
	Gap       = match.Gap
	Player    = match.Player
	Team      = match.Team

	Statement  = match.Statement
	RedSide    = match.RedSide
	Correction = match.Correction
)

const (
	StatePending    = match.StatePending
	StateRecording  = match.StateRecording
	StateFinalizing = match.StateFinalizing
	StateStored     = match.StateStored
	StateCancelled  = match.StateCancelled
	StateFailed     = match.StateFailed

	OriginBot       = match.OriginBot
	OriginConsole   = match.OriginConsole
	OriginAutomatic = match.OriginAutomatic
	OriginExact     = match.OriginExact
	OriginImport    = match.OriginImport

	EndStopped      = match.EndStopped
	EndDiscarded    = match.EndDiscarded
	EndMapEnded     = match.EndMapEnded
	EndTakenOver    = match.EndTakenOver
	EndServerQuit   = match.EndServerQuit
	EndServerLost   = match.EndServerLost
	EndIdleLimit    = match.EndIdleLimit
	EndWaitLimit    = match.EndWaitLimit
	EndLengthLimit  = match.EndLengthLimit
	EndTooFewHumans = match.EndTooFewHumans

	MaxID               = match.MaxID
	MaxLabels           = match.MaxLabels
	MaxLabelKey         = match.MaxLabelKey
	MaxLabelValue       = match.MaxLabelValue
	LabelContinues      = match.LabelContinues
	LabelLostRecordings = match.LabelLostRecordings
	StorePrefix         = match.StorePrefix
)

func NewMatch(id, serverID string, origin Origin, labels map[string]string, start time.Time) *Match {
	return match.New(id, serverID, origin, labels, start)
}

func NewPlayer(p demo.Player) Player             { return match.NewPlayer(p) }
func ParseManifest(text []byte) (*Match, error)  { return match.ParseManifest(text) }
func CheckID(what, id string) error              { return match.CheckID(what, id) }
func CheckLabels(labels map[string]string) error { return match.CheckLabels(labels) }
func MakeID(text, suffix string) string          { return match.MakeID(text, suffix) }
func Slug(text string) string                    { return match.Slug(text) }
func Folder(key string) string                   { return match.Folder(key) }
func ManifestPrefix(key string) string           { return match.ManifestPrefix(key) }
func Now() time.Time                             { return match.Now() }
