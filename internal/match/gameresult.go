package match

import (
	"cmp"
	"math"
	"slices"
)

// resultOf describes a game as it was recorded, and then applies its corrections.
func (s *series) resultOf(g *played) GameResult {
	r := GameResult{
		Map: g.mapName, Sides: s.sidesOf(g), Draw: g.Draw, Forfeited: g.Forfeited, Corrected: len(g.corrections) > 0, Partial: g.partial,
		MatchID: g.matchID, Recording: g.refs[0].Recording, RecordingGame: g.refs[0].Number, StartTime: g.start, DurationMS: g.EndClockMS,
	}
	switch {
	case !g.Finished:
		r.Status = GameUnfinished
	case g.tooEarly || g.hasTeams() != s.teams:
		r.Status = GameOutside
	case g.sides == nil || !g.Draw && !slices.ContainsFunc(r.Sides, func(side GameSide) bool { return side.Won }):
		r.Status = GameUnclear
	default:
		r.Status = GameCounted
	}
	for _, e := range g.corrections {
		s.correct(&r, e)
	}
	r.Draw = r.Draw && r.Counted()
	for i := range r.Sides {
		if r.Sides[i].Won = r.Sides[i].Won && r.Counted() && r.Sides[i].side != nobody; r.Sides[i].Won {
			r.Winner = r.Sides[i].Name
		}
	}
	r.Players = s.playersOf(g, r.Winner)
	if len(r.Sides) > 2 {
		slices.SortStableFunc(r.Sides, func(a, b GameSide) int { return byScore(a.Score, b.Score) })
	} else {
		slices.SortStableFunc(r.Sides, func(a, b GameSide) int { return cmp.Compare(a.side, b.side) })
	}
	return r
}

// byScore puts the higher score first, and one that is not known last.
func byScore(a, b *int) int {
	lowest := new(math.MinInt)
	return cmp.Compare(*cmp.Or(b, lowest), *cmp.Or(a, lowest))
}

func (s *series) sidesOf(g *played) []GameSide {
	sides := []GameSide{}
	for colour, t := range g.Teams {
		sides = append(sides, GameSide{Name: colourNames[colour], Team: red + colour, Score: new(t.Score), Won: t.Won, side: nobody})
	}
	if !g.hasTeams() {
		for _, p := range g.Players {
			sides = append(sides, GameSide{Name: p.Name, Score: p.Score, Won: p.Won, side: nobody})
		}
	}
	for i, side := range g.sides {
		if side != nobody {
			sides[i].Name, sides[i].side = s.sides[side].Name, side
		}
	}
	return sides
}

func (s *series) playersOf(g *played, winner string) []GamePlayer {
	players := slices.Clone(g.Players)
	for i := range players {
		p, side := &players[i], nobody
		if g.sides != nil && !g.hasTeams() {
			side = g.sides[i]
		} else if g.sides != nil && (p.Team == red || p.Team == blue) {
			side = g.sides[p.Team-red]
		}
		if p.Won = false; side != nobody {
			p.Side, p.Won = s.sides[side].Name, s.sides[side].Name == winner
		}
	}
	slices.SortStableFunc(players, func(a, b GamePlayer) int { return byScore(a.Score, b.Score) })
	return players
}

// correct applies one correction to a game.
func (s *series) correct(r *GameResult, e *Entry) {
	c := e.Correction
	if c.Kind == Void {
		r.Status = GameVoid
		return
	}
	r.Sides = slices.DeleteFunc(r.Sides, func(side GameSide) bool { return side.side == nobody })
	place := func(side int) *GameSide {
		i := slices.IndexFunc(r.Sides, func(other GameSide) bool { return other.side == side })
		if i < 0 {
			i, r.Sides = len(r.Sides), append(r.Sides, GameSide{Name: s.sides[side].Name, side: side})
		}
		return &r.Sides[i]
	}
	if len(s.sides) == 2 {
		place(0)
		place(1)
	}
	r.Status, r.Forfeited, r.Draw = GameCounted, c.Kind == Forfeit, false
	winner := nobody
	for _, name := range c.names() {
		side := s.sideNamed(e, name)
		switch {
		case side == nobody:
			r.Status = GameUnclear
		case c.Kind == Forfeit:
			winner = place(side).side
		default:
			place(side).Score = new(c.Scores[name])
		}
	}
	if c.Kind == Score && r.Counted() {
		ranked := slices.SortedStableFunc(slices.Values(r.Sides), func(a, b GameSide) int { return byScore(a.Score, b.Score) })
		switch {
		case len(ranked) < 2 || ranked[len(ranked)-1].Score == nil:
			r.Status = GameUnclear
		case *ranked[0].Score == *ranked[1].Score:
			r.Draw = true
		default:
			winner = ranked[0].side
		}
	}
	for i := range r.Sides {
		r.Sides[i].Won = r.Sides[i].side == winner
	}
}
