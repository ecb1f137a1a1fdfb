package match

import (
	"cmp"
	"slices"
	"strings"
)

// This file works out which players of different games are one person.

// nobody is an index that names no side and no player.
const nobody = -1

func sameName(a, b string) bool { return a != "" && strings.EqualFold(a, b) }

func namesOf(players []GamePlayer) (names [][]string) {
	for i := range players {
		names = append(names, players[i].names())
	}
	return names
}

// pairUp returns for each player the index of the known person who they are, or [nobody]. Each person is a list of
// names with the last first. Last names are compared first, so that borrowing another's name for a while misleads nobody.
func pairUp(players []GamePlayer, known [][]string) []int {
	pairs := slices.Repeat([]int{nobody}, len(players))
	for _, fits := range []func(*GamePlayer, []string) bool{
		func(p *GamePlayer, names []string) bool { return p.Name == names[0] },
		func(p *GamePlayer, names []string) bool { return hasName(names, p.Name) },
		func(p *GamePlayer, names []string) bool {
			return slices.ContainsFunc(p.OtherNames, func(other string) bool { return hasName(names, other) })
		},
	} {
		for i := range players {
			for j, names := range known {
				if pairs[i] == nobody && fits(&players[i], names) && !slices.Contains(pairs, j) {
					pairs[i] = j
				}
			}
		}
	}
	return pairs
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return sameName(name, other) })
}

// roster has the people of a series, each as a list of names. The first is the last that they had in a game that counts.
type roster [][]string

// follow returns who each player of the next game is, and notes their names. A game that does not count, such as a
// crashed one, adds no person, but it may be the only one that shows a rename.
func (r *roster) follow(players []GamePlayer, counts bool) []int {
	who := pairUp(players, *r)
	for i := range players {
		if who[i] == nobody && counts {
			who[i], *r = len(*r), append(*r, nil)
		}
		if who[i] == nobody {
			continue
		}
		first, rest := (*r)[who[i]], players[i].names()
		if counts {
			first, rest = rest, first
		}
		(*r)[who[i]] = append(first, slices.DeleteFunc(rest, func(name string) bool { return hasName(first, name) })...)
	}
	return who
}

func (r roster) lastNames() (names []string) {
	for _, person := range r {
		names = append(names, cmp.Or(person[0], unnamed))
	}
	return names
}

// People follows the players of the games that count through their renames. It returns each person's last name,
// and for each player of each game an index in those. In a game that does not count, an index may be negative.
func (r *Result) People() (names []string, who [][]int) {
	var people roster
	for i := range r.Games {
		who = append(who, people.follow(r.Games[i].Players, r.Games[i].Counted()))
	}
	return people.lastNames(), who
}
