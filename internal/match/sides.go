package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
)

// This file works out who played whom: which team was red in each game, or without teams which side each player is.

const red, blue = int(demo.TeamRed), int(demo.TeamBlue)

// flipped reports whether a pair of names has changed places since it was as before.
func flipped(before, now [2]string) bool {
	return sameName(before[0], now[1]) || sameName(before[1], now[0])
}

// placeTeams decides which team is red in each team game. What somebody has said comes first, then where the
// players are, then the names that the mod shows. Those stay with a colour when the players change sides.
func (s *series) placeTeams() {
	games := slices.DeleteFunc(slices.Clone(s.games), func(g *played) bool { return !g.hasTeams() })
	s.names = s.given
	statements := s.book.redSides()
	for _, g := range games {
		if team, leads := s.saidRed(g, games, statements); leads {
			g.setRed(team)
		}
	}
	if first := leadingGame(games); first != nil && first.sides == nil {
		if !s.placeByModNames(first) {
			first.setRed(0)
		}
	}
	for again := true; again; { // a game that has been placed can be the link to another
		again = false
		for i, g := range games {
			if g.sides == nil && placeByPlayers(games, i) {
				again = true
			}
		}
	}
	s.takeModNames(games)
	for _, g := range games {
		if team, _ := s.saidRed(g, games, statements); g.sides == nil && team != nobody {
			g.setRed(team)
		} else if g.sides == nil {
			s.placeByModNames(g)
		}
	}
	for team, name := range s.names {
		s.sides = append(s.sides, Side{Name: name, Named: name != ""})
		if name == "" {
			s.sides[team].Name = madeUpName(games, team)
		}
	}
}

func (p *played) setRed(team int) { p.sides = []int{team, 1 - team} }

// leadingGame returns the one of these games that a statement about their colours is taken to mean.
func leadingGame(games []*played) *played {
	if i := slices.IndexFunc(games, func(g *played) bool { return g.Finished && !g.tooEarly }); i >= 0 {
		return games[i]
	}
	if len(games) == 0 {
		return nil
	}
	return games[len(games)-1]
}

// saidRed returns the team that was last said to be red in a game, or [nobody]. A recording or a map can have several
// games with a change of sides between them, so the statement is sure only for the leading one.
func (s *series) saidRed(g *played, games []*played, statements []saidSide) (team int, leads bool) {
	for _, said := range slices.Backward(statements) {
		if said.covers(g) {
			covered := slices.DeleteFunc(slices.Clone(games), func(other *played) bool { return !said.covers(other) })
			team = said.entry.position(said.Team, s.given)
			return team, team != nobody && leadingGame(covered) == g
		}
	}
	return nobody, false
}

// placeByPlayers looks for a game's players in the nearest games that have been placed. It decides only
// if more than two thirds of those that it finds agree, so a substitute does no harm and a shuffle gives no answer.
func placeByPlayers(games []*played, at int) bool {
	g := games[at]
	var votes [2]int // for each team to be red
	voted := make([]bool, len(g.Players))
	ask := func(other *played) {
		for i, j := range pairUp(g.Players, namesOf(other.Players)) {
			if j == nobody || voted[i] || g.Players[i].Name == unnamed || g.Players[i].Team == 0 || other.Players[j].Team == 0 {
				continue
			}
			if voted[i] = true; g.Players[i].Team == other.Players[j].Team {
				votes[other.sides[0]]++
			} else {
				votes[other.sides[1]]++
			}
		}
	}
	// People are on any team in a warm-up, so an unfinished game is asked only while none has finished.
	onlyFinished := leadingGame(games).Finished
	for distance := 1; distance < len(games) && slices.Contains(voted, false); distance++ {
		for _, i := range []int{at - distance, at + distance} {
			if i >= 0 && i < len(games) && games[i].sides != nil && (games[i].Finished && !games[i].tooEarly || !onlyFinished) {
				ask(games[i])
			}
		}
	}
	for team := range votes {
		if votes[team] > 2*votes[1-team] {
			g.setRed(team)
		}
	}
	return g.sides != nil
}

// modNames returns the names that red and blue gave themselves. A colour is no name.
func (p *played) modNames() (names [2]string) {
	for i, t := range p.Teams {
		if name := strings.TrimSpace(t.Name); !hasName([]string{"red", "blue", "red team", "blue team"}, name) {
			names[i] = name
		}
	}
	return names
}

func (s *series) placeByModNames(g *played) bool {
	names := g.modNames()
	straight, crossed := flipped([2]string{names[1], names[0]}, s.names), flipped(names, s.names)
	if straight && !crossed {
		g.setRed(0)
	} else if crossed && !straight {
		g.setRed(1)
	}
	return g.sides != nil
}

// takeModNames gives a team that nobody has named the first name that it gave itself, in a finished game if it has.
func (s *series) takeModNames(games []*played) {
	for _, finished := range []bool{true, false} {
		for _, g := range games {
			for colour, team := range g.sides {
				name := g.modNames()[colour]
				if g.Finished == finished && !g.tooEarly && s.names[team] == "" && !sameName(name, s.names[1-team]) {
					s.names[team] = name
				}
			}
		}
	}
}

var colourNames = [2]string{"Red", "Blue"}

// madeUpName calls a team by its colour as long as it has had only one, and otherwise after one of its players.
func madeUpName(games []*played, team int) string {
	if !slices.ContainsFunc(games, func(g *played) bool { return g.Finished && !g.tooEarly && (g.sides == nil || g.sides[0] != 0) }) {
		return colourNames[team]
	}
	first := leadingGame(games)
	for _, p := range first.Players {
		if p.Team != 0 && first.sides[p.Team-red] == team {
			return p.Name + "'s team"
		}
	}
	return fmt.Sprint("Team ", team+1)
}

// placePlayers makes a side of each person who plays in the series' games, and follows them through their renames.
func (s *series) placePlayers() {
	games := slices.DeleteFunc(slices.Clone(s.games), func(g *played) bool { return g.hasTeams() || g.isAdded() })
	someCount := slices.ContainsFunc(games, (*played).mayCount)
	for _, g := range games {
		g.sides = s.people.follow(g.Players, g.mayCount() || !someCount)
	}
	for _, g := range games {
		if slices.Contains(g.sides, nobody) { // they may have played a game that counts since
			g.sides = pairUp(g.Players, s.people)
		}
	}
	for _, name := range s.people.lastNames() {
		s.sides = append(s.sides, Side{Name: name, Named: true})
	}
	s.findGivenPlayers()
}

// findGivenPlayers looks for the players that the given names stand for. A name in the game often has a clan's tag too.
func (s *series) findGivenPlayers() {
	for i, given := range s.given {
		s.givenSides[i] = s.onlyPerson(func(name string) bool { return sameName(name, given) })
		if s.givenSides[i] == nobody && given != "" {
			s.givenSides[i] = s.onlyPerson(func(name string) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(given)) })
		}
	}
	if s.givenSides[0] == s.givenSides[1] {
		s.givenSides = [2]int{nobody, nobody}
	}
	for i, given := range s.given {
		if other := s.givenSides[1-i]; s.givenSides[i] == nobody && other != nobody && len(s.people) == 2 {
			s.givenSides[i] = 1 - other
		}
		if s.givenSides[i] != nobody {
			s.sides[s.givenSides[i]].Name = given
		}
	}
}

// onlyPerson returns the one person who has a name that fits, or [nobody] if none has or several have.
func (s *series) onlyPerson(fits func(string) bool) int {
	found := nobody
	for i, names := range s.people {
		if slices.ContainsFunc(names, fits) {
			if found != nobody {
				return nobody
			}
			found = i
		}
	}
	return found
}

// tellSidesApart numbers sides that have the same name, since a result names them.
func (s *series) tellSidesApart() {
	taken := map[string]bool{}
	for i := range s.sides {
		side := &s.sides[i]
		for name, n := side.Name, 2; taken[strings.ToLower(side.Name)]; n++ {
			side.Name = fmt.Sprintf("%s (%d)", name, n)
		}
		taken[strings.ToLower(side.Name)] = true
	}
}

// sideNamed returns the side that an entry meant by a name, or [nobody]. The side may have been renamed since.
func (s *series) sideNamed(e *Entry, name string) int {
	if s.teams {
		return e.position(name, [2]string{s.sides[0].Name, s.sides[1].Name})
	}
	if i := slices.IndexFunc(s.sides, func(side Side) bool { return sameName(side.Name, name) }); i >= 0 {
		return i
	}
	if i := s.onlyPerson(func(other string) bool { return sameName(other, name) }); i != nobody {
		return i
	}
	if i := e.position(name, s.given); i != nobody {
		return s.givenSides[i]
	}
	return nobody
}
