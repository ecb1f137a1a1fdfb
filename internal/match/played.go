package match

import (
	"cmp"
	"slices"
	"time"
)

// GameRef names a game for good. Its number in the series does not, since frames can come late.
type GameRef struct {
	// Key is that of the match that has the recording.
	Key       string `json:"key,omitempty"`
	Recording int    `json:"recording,omitempty"`
	Number    int    `json:"number,omitempty"`
	// Added is set instead for a game that no recording has: the time when it was entered, in microseconds.
	Added int64 `json:"added,omitempty"`
}

// played is a game on its way into a [Result].
type played struct {
	Game
	// refs has one entry for each recording that holds a piece of the game.
	refs             []GameRef
	matchID, mapName string
	start, end       time.Time
	partial          bool // some of its play is in no recording
	crashed          bool // its recording ends because the server was lost
	tooEarly         bool // the pre-roll caught the end of a game that was over before the start

	corrections []*Entry // those in force, oldest first
	// sides has an index in the series' sides for red and for blue, or else for each player. It is nil while that is not known.
	sides []int
}

const (
	// clockSlack is how much of a game's clock may be missing from a recording that counts as having all of it.
	clockSlack = 2 * time.Second
	// gapSlack is how much the game's clock and the time of day may differ on the length of a gap in one game.
	gapSlack = time.Minute
)

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

func (p *played) isAdded() bool  { return p.refs[0].Added != 0 }
func (p *played) hasTeams() bool { return len(p.Teams) == 2 }

// playedGames returns the games of all parts in the order played. A game that lies in several recordings is listed once.
func playedGames(parts []PartGames, claimStart time.Time) (games []*played) {
	type source struct {
		part *PartGames
		*Recording
	}
	var sources []source
	for i := range parts {
		for j := range parts[i].Recordings {
			sources = append(sources, source{&parts[i], &parts[i].Recordings[j]})
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int { return a.StartTime.Compare(b.StartTime) })

	var cut *played // the game that was under way when the recording before ended
	var cutAt time.Time
	for _, r := range sources {
		var last *played
		for _, g := range r.Games {
			last = newPlayed(r.part, r.Recording, g)
			if cut != nil && cut.goesOnIn(last, r.StartTime.Sub(cutAt)) {
				last = cut.join(last)
			} else {
				games = append(games, last)
			}
			cut = nil
		}
		if cut, cutAt = nil, r.EndTime; last != nil && !last.Finished {
			cut = last
		}
	}
	for _, g := range games {
		g.tooEarly = g.partial && g.end.Before(claimStart)
	}
	// A match often begins or ends on a map where nothing is played. Such a game is none, unless a crash ended it.
	return slices.DeleteFunc(games, func(g *played) bool { return g.isBlank() && !g.crashed })
}

func newPlayed(part *PartGames, r *Recording, g Game) *played {
	g.Players = slices.Clone(g.Players)
	p := &played{
		Game: g, refs: []GameRef{{Key: part.Key, Recording: r.Number, Number: g.Number}}, matchID: part.ID, mapName: r.Map,
		start: r.StartTime.Add(milliseconds(g.StartMS)), end: r.StartTime.Add(milliseconds(g.EndMS)),
		partial: milliseconds(g.StartClockMS) > clockSlack,
	}
	for _, gap := range r.Gaps {
		if gap.Frame >= r.Frames {
			p.crashed = !g.Finished && milliseconds(r.DurationMS-g.EndMS) < clockSlack
		} else if gap.ElapsedMS >= g.StartMS && gap.ElapsedMS < g.EndMS {
			p.partial = true
		}
	}
	return p
}

// goesOnIn reports whether the first game of the next recording, which begins after a pause, is the rest of this one.
// After a crash it is not, since the clock begins again.
func (p *played) goesOnIn(next *played, pause time.Duration) bool {
	missed := milliseconds(next.StartClockMS - p.EndClockMS)
	return next.mapName == p.mapName && next.hasTeams() == p.hasTeams() && next.StartMS == 0 &&
		missed >= 0 && (pause-missed).Abs() <= gapSlack && (!p.crashed || milliseconds(next.StartClockMS) > clockSlack)
}

// join adds the rest of a game to it. The scores are the game's own, so the later ones hold. The counts add up.
func (p *played) join(rest *played) *played {
	before := p.Players
	p.partial = p.partial || milliseconds(rest.StartClockMS-p.EndClockMS) > clockSlack
	rest.StartClockMS = p.StartClockMS
	p.Game, p.refs, p.end, p.crashed = rest.Game, append(p.refs, rest.refs...), rest.end, rest.crashed
	for i, j := range pairUp(p.Players, namesOf(before)) {
		if j != nobody {
			p.Players[i].addEarlier(&before[j])
			before[j].Team = nobody
		}
	}
	p.Players = append(p.Players, slices.DeleteFunc(before, func(b GamePlayer) bool { return b.Team == nobody })...)
	return p
}

// addEarlier adds what a player did in an earlier piece of the game.
func (p *GamePlayer) addEarlier(earlier *GamePlayer) {
	sum := func(a, b *int) *int {
		if a == nil || b == nil {
			return nil
		}
		return new(*a + *b)
	}
	p.Score, p.Kills, p.Deaths = cmp.Or(p.Score, earlier.Score), p.Kills+earlier.Kills, p.Deaths+earlier.Deaths
	if !p.DamageReported {
		p.DamageGiven, p.DamageTaken = sum(p.DamageGiven, earlier.DamageGiven), sum(p.DamageTaken, earlier.DamageTaken)
	}
	if !p.AccuracyReported {
		p.Shots, p.Hits = sum(p.Shots, earlier.Shots), sum(p.Hits, earlier.Hits)
	}
	for _, name := range earlier.names() {
		p.addName(name)
	}
}
