package match

import (
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo/stats"
)

// A result lists a game once its recording is stored. This file is for those who cannot wait for that.

// WithGames returns a copy of the match whose [Match.Result] goes only as far as a recording that is being read,
// and has the games of that which have finished so far.
func (m *Match) WithGames(number int, soFar *stats.Stats) *Match {
	listed := m.Recording(number)
	if listed == nil {
		return m
	}
	out := *m
	out.Recordings = mapEach(m.Recordings, func(r *Recording) {
		if r.Number == number || r.StartTime.After(listed.StartTime) {
			r.Games = nil
		}
	})
	finished := slices.DeleteFunc(gamesOf(soFar), func(g Game) bool { return !g.Finished })
	return out.plus(Recording{Number: number, Map: soFar.Map, StartTime: listed.StartTime, Games: finished})
}

// plus returns a copy of the match whose result has the games of one more recording.
func (m *Match) plus(r Recording) *Match {
	out := *m
	out.OtherParts = append(slices.Clone(m.OtherParts), PartGames{Part: Part{m.ID, m.Key}, StartTime: m.StartTime, Recordings: []Recording{r}})
	return &out
}

// SidesIn says who plays in a game that is under way, from its players and from the names that the mod shows. It
// returns a side of the series for red and for blue, or without teams for each player. One that is not known is zero.
func (m *Match) SidesIn(recording int, mapName string, game Game) []Side {
	// As a draw at the end of the series, the game is placed as any other, and adds to no score.
	game.Number, game.StartMS, game.Finished, game.Draw = maxListed+1, 1, true, true
	sides := make([]Side, len(game.Teams))
	if len(game.Teams) == 0 {
		sides = make([]Side, len(game.Players))
	}
	result := m.plus(Recording{Number: recording, Map: mapName, StartTime: Now().Add(time.Hour), Games: []Game{game}}).Result()
	if result == nil || result.Teams != (len(game.Teams) > 0) {
		return sides
	}
	named := func(name string) Side {
		if i := slices.IndexFunc(result.Sides, func(s Side) bool { return s.Name == name }); i >= 0 {
			return result.Sides[i]
		}
		return Side{}
	}
	placed := result.Games[len(result.Games)-1]
	if !result.Teams {
		for i, p := range placed.Players { // with no scores, they have kept their order
			sides[i] = named(p.Side)
		}
		return sides
	}
	for _, s := range placed.Sides {
		if s.side != nobody {
			sides[s.Team-red] = named(s.Name)
		}
	}
	return sides
}
