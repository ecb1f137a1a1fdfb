package match

import (
	"cmp"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/text"
)

// Recording describes one file of a match. Until it is stored, only its
// number, map, sv_fps and start time are known, and what [Match.SoFar] adds.
type Recording struct {
	Number     int       `json:"number"`
	Stored     bool      `json:"stored"`
	Map        string    `json:"map"`
	Mod        string    `json:"mod,omitempty"`
	FPS        int       `json:"svFps"`
	StartTime  time.Time `json:"startTime"`
	EndTime    time.Time `json:"endTime,omitzero"`
	DurationMS int64     `json:"durationMs"`
	Frames     int       `json:"frames"`
	Size       int64     `json:"sizeBytes"`
	SHA256     string    `json:"sha256,omitempty"`
	Gaps       []Gap     `json:"gaps,omitempty"`
	Players    []Player  `json:"players,omitempty"`
	Teams      []Team    `json:"teams,omitempty"`
	// Games has all that were played in it, finished or not. It is empty for a mod that is not known.
	Games []Game `json:"games,omitempty"`
	// Finished says that the result is that of a finished game, and Forfeited that one side gave it up.
	Finished  bool `json:"finished,omitempty"`
	Forfeited bool `json:"forfeited,omitempty"`
	// ResultVersion says by which rules Players and Teams were worked out. With 0 they are
	// those of the file's trailer, which are wrong after a rematch and for some mods. Games begins with 2.
	ResultVersion int `json:"resultVersion,omitempty"`
	// OneView says that it comes from a client's demo, and holds only what one player saw.
	OneView bool `json:"oneView,omitempty"`
	// Compact is set once the store has a compact file of it. Size and SHA256 stay those of the .mvd, which is then removed.
	Compact Compact `json:"compact,omitzero"`

	// Open says that a log is still writing it.
	Open bool `json:"open,omitempty"`
}

// Compact describes a recording's .mvdz file.
type Compact struct {
	Size int64 `json:"sizeBytes"`
	// Time is when presigned links to the .mvd were last given out.
	Time time.Time `json:"time"`
}

// IsCompact reports whether the recording is to be read from its compact file.
func (r Recording) IsCompact() bool { return r.Compact.Size > 0 }

// Gap is a declared loss of frames. What is unknown is zero.
type Gap struct {
	Frame      int   `json:"frame"`
	ElapsedMS  int64 `json:"elapsedMs"`
	LostFrames int   `json:"lostFrames,omitempty"`
	DurationMS int64 `json:"durationMs,omitempty"`
	// Cause is its name in the API, in lower case.
	Cause string `json:"cause"`
}

// Player is someone who took a slot.
type Player struct {
	Slot int `json:"slot"`
	// Name is valid UTF-8 without colour codes, and RawName the game's bytes.
	Name    string `json:"name"`
	RawName []byte `json:"rawName"`
	// ColoredName is set only if RawName has colour codes of the mod's own. See [Player.Colored].
	ColoredName string `json:"coloredName,omitempty"`
	Team        int    `json:"team"`
	Bot         bool   `json:"bot,omitempty"`
	Score       int    `json:"score"`
	// OutsideResult says that the score is no part of the recording's result. See [stats.Entrant].
	OutsideResult bool `json:"outsideResult,omitempty"`
	// Won marks the winner of a finished game without teams.
	Won bool `json:"won,omitempty"`
}

// Team is a side's result.
type Team struct {
	Team  int `json:"team"`
	Score int `json:"score"`
	// Won marks the winner of a finished game. After a forfeit it can have the lower score.
	Won bool `json:"won,omitempty"`
}

// A description lists this many players and gaps at most. The file has them all.
const maxListed = 512

// maxName is how many bytes of a name are listed. The games allow 35.
const maxName = 128

// NewPlayer describes a player whose mod is not known.
func NewPlayer(p demo.Player) Player { return PlayerOf(mod.Of(nil), p) }

// PlayerOf describes a player of a mod.
func PlayerOf(m *mod.Mod, p demo.Player) Player {
	name := p.Name[:min(len(p.Name), maxName)]
	player := Player{Slot: p.Slot, Name: m.Plain(name), RawName: []byte(name), Team: int(p.Team), Bot: p.Bot, Score: p.Score}
	if colored := m.Colored(name); colored != text.UTF8(name) {
		player.ColoredName = colored
	}
	return player
}

// Colored returns the name as valid UTF-8, with the colour codes that every mod has.
func (p *Player) Colored() string { return cmp.Or(p.ColoredName, text.UTF8(p.RawName)) }

// Describe marks the recording as stored, with what its file's trailer says. [Recording.SetResult] must follow.
// A file with no wall-clock times keeps the recording's start time.
func (r *Recording) Describe(s demo.Summary, size int64, sha256 string) {
	start, end := s.StartTime(), s.EndTime()
	if start.IsZero() {
		start, end = r.StartTime, r.StartTime.Add(s.Duration)
	}
	*r = Recording{
		Number: r.Number, Stored: true, Map: text.UTF8(s.Map), Mod: text.UTF8(s.Mod), FPS: s.FPS,
		StartTime: start.UTC(), EndTime: end.UTC(), DurationMS: s.Duration.Milliseconds(),
		Frames: s.Frames, Size: size, SHA256: sha256, OneView: s.OneView,
	}
	for _, g := range s.Gaps[:min(len(s.Gaps), maxListed)] {
		r.Gaps = append(r.Gaps, Gap{
			Frame: g.Frame, ElapsedMS: g.Elapsed.Milliseconds(), LostFrames: g.Lost,
			DurationMS: g.Duration.Milliseconds(), Cause: strings.ReplaceAll(g.Cause.String(), " ", "_"),
		})
	}
	teams := false
	for _, p := range s.Players[:min(len(s.Players), maxListed)] {
		r.Players = append(r.Players, NewPlayer(p))
		teams = teams || p.Team == demo.TeamRed || p.Team == demo.TeamBlue
	}
	if teams {
		r.Teams = []Team{{Team: int(demo.TeamRed), Score: s.RedScore}, {Team: int(demo.TeamBlue), Score: s.BlueScore}}
	}
}
