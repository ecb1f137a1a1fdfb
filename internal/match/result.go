package match

import (
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
)

// resultVersion grows when a release would give stored recordings other results. They are then read again.
const resultVersion = 2

// ResultOutdated reports whether the recording is stored, and lacks the result that this release would give it.
func (r Recording) ResultOutdated() bool { return r.Stored && r.ResultVersion < resultVersion }

// SetResult replaces the players, the teams and the games. The outcome must be from [stats.ReadFullOutcome].
func (r *Recording) SetResult(o *stats.Outcome) {
	r.ResultVersion, r.Finished, r.Forfeited, r.Players, r.Teams = resultVersion, o.Ended, o.Forfeited, nil, nil
	r.Games = gamesOf(o.Stats)
	winner := stats.Winner{Player: stats.Nobody}
	if o.Ended && o.Winner != nil {
		winner = *o.Winner
	}
	surplus := len(o.Players) - maxListed
	for i, entrant := range o.Players {
		if entrant.OutsideResult && surplus > 0 { // of too many, these are left out first
			surplus--
		} else if len(r.Players) < maxListed {
			player := PlayerOf(o.Mod, entrant.Player)
			player.OutsideResult, player.Won = entrant.OutsideResult, i == winner.Player
			r.Players = append(r.Players, player)
		}
	}
	if o.Teams {
		r.Teams = []Team{
			{int(demo.TeamRed), o.Red, winner.Team == demo.TeamRed.String()},
			{int(demo.TeamBlue), o.Blue, winner.Team == demo.TeamBlue.String()},
		}
	}
}

// SameScores reports whether two descriptions list the same teams and players, with the same scores.
func (r *Recording) SameScores(other *Recording) bool {
	return slices.EqualFunc(r.Teams, other.Teams, func(a, b Team) bool { return a.Score == b.Score }) &&
		slices.EqualFunc(r.Players, other.Players, func(a, b Player) bool { return a.Name == b.Name && a.Team == b.Team && a.Score == b.Score })
}
