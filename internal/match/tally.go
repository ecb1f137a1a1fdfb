package match

import (
	"cmp"
	"slices"
	"time"
)

// Unknown stands in a [Line] for a figure that is not known.
const Unknown = -1

// Tally is what a series adds to totals: its games that count.
type Tally struct {
	// Series is the [Match.SeriesKey].
	Series string
	Games  []TalliedGame
}

// TalliedGame is a game that counts.
type TalliedGame struct {
	Map string
	// Partial says that some of the play is in no recording.
	Partial bool
	// Teams leaves out those that nobody has named.
	Players, Teams []Line
}

// Line is how a player or a team did in one game.
type Line struct {
	// Name is the same for a person throughout a series: the last that they had. PlayedAs is set if they had another in this game.
	Name, PlayedAs            string
	Bot, Won, Drew, WonSeries bool
	// Each of these may be [Unknown]. Kills and deaths are known together, and so are shots and hits.
	Kills, Deaths, Damage, Shots, Hits int
}

// Tally returns what the match and its continuations add to totals.
func (m *Match) Tally() *Tally {
	t, r := &Tally{Series: m.SeriesKey()}, m.Result()
	if r == nil {
		return t
	}
	names, who := r.People()
	playerOf := map[string]string{} // by side, without teams
	for i, g := range r.Games {
		for j, p := range g.Players {
			if g.Counted() {
				playerOf[p.Side] = names[who[i][j]]
			}
		}
	}
	for i := range r.Games {
		g := &r.Games[i]
		if !g.Counted() {
			continue
		}
		tallied := TalliedGame{Map: g.Map, Partial: g.Partial}
		for j, p := range g.Players {
			line := r.lineOf(g, p.Side, g.Players[j:j+1])
			if line.Name, line.Bot = names[who[i][j]], p.Bot; line.Name != p.Name {
				line.PlayedAs = p.Name
			}
			tallied.Players = append(tallied.Players, line)
		}
		for _, side := range g.Sides {
			players := slices.DeleteFunc(slices.Clone(g.Players), func(p GamePlayer) bool { return p.Side != side.Name })
			line := r.lineOf(g, side.Name, players)
			if r.Teams && slices.ContainsFunc(r.Sides, func(s Side) bool { return s.Name == side.Name && s.Named }) {
				tallied.Teams = append(tallied.Teams, line)
			} else if !r.Teams && len(players) == 0 { // a duel that was never played
				line.Name = cmp.Or(playerOf[side.Name], side.Name)
				tallied.Players = append(tallied.Players, line)
			}
		}
		t.Games = append(t.Games, tallied)
	}
	return t
}

// LastNews returns the time from which [Match.AsOf] hides nothing of a final match's series.
func (m *Match) LastNews() time.Time {
	times := []time.Time{m.StartTime, m.EndTime, m.Progress.Until}
	for _, e := range m.Scorebook {
		times = append(times, e.Time)
	}
	for _, part := range m.allPartGames() {
		times = append(times, part.StartTime, part.EndTime)
		for _, r := range part.Recordings {
			times = append(times, r.EndTime)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// lineOf adds up some players of a side. A sum is known only if it is for each of them.
func (r *Result) lineOf(g *GameResult, side string, players []GamePlayer) Line {
	sum := func(figure func(*GamePlayer) *int) (total int) {
		for i := range players {
			n := figure(&players[i])
			if n == nil {
				return Unknown
			}
			total += max(*n, 0)
		}
		if len(players) == 0 {
			return Unknown
		}
		return total
	}
	return Line{
		Name: side, Won: side != "" && side == g.Winner, Drew: g.drew(side), WonSeries: side != "" && side == r.Winner,
		Kills:  sum(func(p *GamePlayer) *int { return &p.Kills }),
		Deaths: sum(func(p *GamePlayer) *int { return &p.Deaths }),
		Damage: sum(func(p *GamePlayer) *int { return p.DamageGiven }),
		Shots:  sum(func(p *GamePlayer) *int { return p.Shots }),
		Hits:   sum(func(p *GamePlayer) *int { return p.Hits }),
	}
}

// drew reports whether a side shares the first place.
func (g *GameResult) drew(name string) bool {
	return g.Draw && slices.ContainsFunc(g.Sides, func(side GameSide) bool {
		return side.Name == name && byScore(side.Score, g.Sides[0].Score) == 0
	})
}
