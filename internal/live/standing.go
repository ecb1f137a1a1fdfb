package live

import (
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/match"
)

// FromTheStart is the warm-up of a format that needs every frame of the match.
const FromTheStart = 365 * 24 * time.Hour

// standingTime is how long a standing is used again, if no frame changes a configstring.
const standingTime = time.Second / 2

// Standing is how the series stands at a feed's last frame.
type Standing struct {
	// Teams has the sides that play red and blue, and Players without teams each slot's side. A side that is not
	// known is zero. Scores count the games that have finished, even if their recording is not stored yet.
	Teams   [2]match.Side
	Players map[int]match.Side
	// Game is the one under way, or in the intermission the one before. Otherwise it is nil.
	Game *stats.Game
}

// scorekeeper follows the games of all the recordings that a feed reads.
type scorekeeper struct {
	match func() *match.Match // as the feed's view has it

	earlier   map[int]*stats.Stats // by recording, since the store can be slow to have their results
	recording int
	collector *stats.Collector
	standing  Standing
	until     time.Time // when standing is too old
}

func (k *scorekeeper) begin(recording int, header demo.Header) {
	if k.collector != nil {
		k.earlier[k.recording] = k.collector.Stats()
	}
	k.recording, k.collector, k.until = recording, stats.NewResultCollector(header), time.Time{}
}

func (k *scorekeeper) add(f *demo.Frame) {
	if k.collector.Add(f); len(f.Configstrings) > 0 {
		k.until = time.Time{}
	}
}

// Standing is only for a format with [Format.NeedsStanding].
func (p *Progress) Standing() Standing {
	k := p.scores
	if time.Now().After(k.until) {
		k.standing, k.until = k.workOut(p), time.Now().Add(standingTime)
	}
	return k.standing
}

func (k *scorekeeper) workOut(p *Progress) (s Standing) {
	m, soFar, now := k.match(), k.collector.Stats(), p.Tracker.Moment()
	for _, r := range m.Recordings {
		if games := k.earlier[r.Number]; games != nil && !r.Stored {
			m = m.WithGames(r.Number, games)
		}
	}
	if n := len(soFar.Games); n > 0 && (soFar.Games[n-1].Number == now.Game || now.Phase == stats.Intermission) {
		s.Game = &soFar.Games[n-1]
	}

	var game match.Game
	var slots []int
	mod, board := p.Tracker.Mod(), stats.ReadBoard(p.Header.Configstrings)
	if state := mod.State(p.Header.Configstrings); now.Teams {
		game.Teams = []match.GameTeam{{Name: mod.Plain(state.RedName)}, {Name: mod.Plain(state.BlueName)}}
	}
	for player := range board.Playing(&p.Last) {
		game.Players, slots = append(game.Players, match.GamePlayer{Name: mod.Plain(player.Name), Team: int(player.Team)}), append(slots, player.Slot)
	}
	sides := m.WithGames(k.recording, soFar).SidesIn(k.recording, soFar.Map, game)
	if now.Teams {
		s.Teams = [2]match.Side(sides)
		return s
	}
	s.Players = map[int]match.Side{}
	for i, slot := range slots {
		s.Players[slot] = sides[i]
	}
	return s
}
