package demo

import (
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/q3mvd/mvd/demo/text"
)

// Summary is what a list of recordings needs to know of one. It holds no GUID
// and no address. Its strings are game text: any bytes, with colour codes.
type Summary struct {
	Frames    int
	Keyframes int
	Duration  time.Duration // the elapsed time of the last frame
	FPS       int
	Map       string
	Mod       string // fs_game, or else the server info's gamename
	GameType  int    // g_gametype
	OneView   bool   // it comes from a client's demo; see [Configstrings.ViewOf]
	Bounds    Bounds
	Gaps      []Gap
	Anchors   []Anchor // empty if no frame had a wall-clock time

	// Ended says that configstring 22 was set. Scores and teams are then those of the
	// last time that it changed to 1, and otherwise those of the last frame. That is
	// wrong after a rematch, and for some mods: package stats has the real result.
	Ended     bool
	Players   []Player // in the order in which they appeared
	RedScore  int      // first place in a game without teams
	BlueScore int      // second place in a game without teams
}

// Game returns what a summary has as [Summary.Mod] and [Summary.GameType].
func (t *Configstrings) Game() (mod string, gameType int) {
	server := t.Get(ConfigServerInfo)
	mod = cmp.Or(text.InfoValue(t.Get(ConfigSystemInfo), "fs_game"), text.InfoValue(server, "fs_game"), text.InfoValue(server, "gamename"))
	return mod, text.Int(text.InfoValue(server, "g_gametype"))
}

// Bounds is a box around every position that a player had, rounded outward to
// multiples of 64 units. It is zero if there was no player.
type Bounds struct {
	Min, Max [3]float32
}

// Player is one client's time in a slot, from joining to leaving. A client who reconnects is a new Player.
type Player struct {
	Slot   int
	Name   string // the last one used
	Team   Team
	Bot    bool
	Score  int
	Joined time.Duration // elapsed time
	Left   time.Duration // elapsed time; the duration for one who stayed
}

// SetInfo takes the name, the team and whether it is a bot from a player's configstring.
func (p *Player) SetInfo(info []byte) {
	p.Name = text.InfoValue(info, "n")
	p.Team = Team(text.Int(text.InfoValue(info, "t")))
	p.Bot = text.InfoValue(info, "skill") != ""
}

// Team is the side that a player is on.
type Team int

// The teams of baseq3 and OpenArena.
const (
	TeamFree Team = iota
	TeamRed
	TeamBlue
	TeamSpectator
)

// String returns "free", "red", "blue" or "spectator", or "team N" for a mod's own.
func (t Team) String() string {
	if t < TeamFree || t > TeamSpectator {
		return fmt.Sprintf("team %d", int(t))
	}
	return [...]string{"free", "red", "blue", "spectator"}[t]
}

// Gap declares that frames are missing from a recording.
type Gap struct {
	// Frame is the number of the first frame after the gap, or the number of
	// frames for a gap at the end. Elapsed is the time of the last frame before
	// it. Writers work both out.
	Frame   int
	Elapsed time.Duration

	Lost     int           // frames, or 0 if unknown
	Duration time.Duration // or 0 if unknown; kept in milliseconds
	Cause    GapCause
}

// GapCause says why frames are missing.
type GapCause uint8

// The causes of a gap. Files store these numbers.
const (
	GapUnknown    GapCause = iota
	GapDropped             // the game server's client had no room for the frames
	GapServerLost          // the game server went away before it had sent them
	GapDamaged             // the stored frames were damaged or cut off
)

// String returns "dropped", "server lost", "damaged" or "unknown".
func (c GapCause) String() string {
	if c > GapDamaged {
		c = GapUnknown
	}
	return [...]string{"unknown", "dropped", "server lost", "damaged"}[c]
}

// Anchor ties a frame to the wall clock. Between two anchors, elapsed time and
// wall-clock time both advance evenly, so a pause has an anchor at each end.
type Anchor struct {
	Frame   int
	Elapsed time.Duration
	Wall    time.Time
}

// StartTime returns when the first frame was captured, or zero if unknown.
func (s *Summary) StartTime() time.Time { return s.WallTime(0) }

// EndTime returns when the last frame was captured, or zero if unknown.
func (s *Summary) EndTime() time.Time {
	if len(s.Anchors) == 0 {
		return time.Time{}
	}
	last := s.Anchors[len(s.Anchors)-1]
	return last.Wall.Add(s.Duration - last.Elapsed)
}

// WallTime returns when the recording first reached an elapsed time, to about
// a tenth of a second, or zero if unknown.
func (s *Summary) WallTime(elapsed time.Duration) time.Time {
	return wallTime(s.Anchors, elapsed, func(a Anchor) time.Duration { return a.Elapsed }, elapsed)
}

// wallTime interpolates between the anchors on either side of at, which is a frame number or an
// elapsed time; position returns the same of an anchor. Outside the anchors it counts elapsed
// time from the nearest one.
func wallTime[T ~int | ~int64](anchors []Anchor, at T, position func(Anchor) T, elapsed time.Duration) time.Time {
	if len(anchors) == 0 {
		return time.Time{}
	}
	i := sort.Search(len(anchors), func(i int) bool { return position(anchors[i]) >= at })
	if i == 0 || i == len(anchors) {
		nearest := anchors[max(i-1, 0)]
		return nearest.Wall.Add(elapsed - nearest.Elapsed)
	}
	a, b := anchors[i-1], anchors[i]
	part := float64(at-position(a)) / float64(position(b)-position(a))
	return a.Wall.Add(time.Duration(part * float64(b.Wall.Sub(a.Wall))).Round(time.Millisecond))
}

// Step returns the elapsed time between two frames with these server times.
// It is 0 when time stands still or jumps back.
func Step(from, to int32) time.Duration {
	const longestWrap = 60_000
	step := to - from
	if step < 0 || to < from && step > longestWrap {
		return 0
	}
	return time.Duration(step) * time.Millisecond
}
