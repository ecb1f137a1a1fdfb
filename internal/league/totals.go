// Package league publishes many matches at once: it adds up their totals, keeps the
// names that an admin has merged, and packs their files and results into a zip archive.
package league

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/internal/match"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// Totals adds up players and teams.
type Totals struct {
	onlyMap        string
	players, teams ledger
	series         map[string]bool // those that have been added
	games          int
}

// NewTotals returns empty totals. With a map's name, only the games on that map count.
func NewTotals(people People, onlyMap string) *Totals {
	return &Totals{onlyMap: onlyMap, players: newLedger(people), teams: newLedger(nil), series: map[string]bool{}}
}

// Add adds a series, unless it has been added already. A name is spelled as in the first series that has it.
func (t *Totals) Add(tally *match.Tally) {
	if t.series[tally.Series] {
		return
	}
	for _, g := range tally.Games {
		if t.onlyMap != "" && !strings.EqualFold(g.Map, t.onlyMap) {
			continue
		}
		t.series[tally.Series] = true
		t.games++
		at := place{series: len(t.series), game: t.games}
		for i := range g.Players {
			t.players.add(&g.Players[i], at, g.Partial)
		}
		for i := range g.Teams {
			t.teams.add(&g.Teams[i], at, g.Partial)
		}
	}
}

// Response returns the totals, with each name as show gives it.
func (t *Totals) Response(show func(name string) string) *mvdv1.GetTotalsResponse {
	return &mvdv1.GetTotalsResponse{
		Players: t.players.ranking(show), Teams: t.teams.ranking(show), Matches: count(len(t.series)), Games: count(t.games),
	}
}

// place numbers a game and its series, from 1.
type place struct{ series, game int }

// counter counts games or series. Two names of one person in a game, as after a reconnect, count it once.
type counter struct{ n, last int }

func (c *counter) count(number int, counts bool) {
	if counts && c.last != number {
		c.n, c.last = c.n+1, number
	}
}

// figure is a sum over the games in which it is known.
type figure struct {
	sum   int
	games counter
}

func (f *figure) add(n, game int) {
	if n != match.Unknown {
		f.sum += n
		f.games.count(game, true)
	}
}

func (f *figure) ifKnown() *uint32 {
	if f.games.n == 0 {
		return nil
	}
	return new(count(f.sum))
}

// account is one person's or one team's.
type account struct {
	name                               string
	otherNames                         map[string]string // by their folded form
	human                              bool
	series, seriesWins                 counter
	games, wins, draws, partial        counter
	kills, deaths, damage, shots, hits figure
}

func (a *account) noteName(name string) {
	if folded := fold(name); folded != fold(a.name) && a.otherNames[folded] == "" {
		a.otherNames[folded] = name
	}
}

type ledger struct {
	merged     map[string]string // a person's name, by each of their folded names
	byFolded   map[string]*account
	bySpelling map[string]*account // spares folding a name again
}

func newLedger(people People) ledger {
	return ledger{people.shownNames(), map[string]*account{}, map[string]*account{}}
}

func (l ledger) accountOf(name string) *account {
	a := l.bySpelling[name]
	if a != nil {
		return a
	}
	shown := cmp.Or(l.merged[fold(name)], name)
	if a = l.byFolded[fold(shown)]; a == nil {
		a = &account{name: shown, otherNames: map[string]string{}}
		l.byFolded[fold(shown)] = a
	}
	l.bySpelling[name] = a
	a.noteName(name)
	return a
}

func (l ledger) add(line *match.Line, at place, partial bool) {
	a := l.accountOf(line.Name)
	if line.PlayedAs != "" {
		a.noteName(line.PlayedAs)
	}
	a.human = a.human || !line.Bot
	a.series.count(at.series, true)
	a.seriesWins.count(at.series, line.WonSeries)
	a.games.count(at.game, true)
	a.wins.count(at.game, line.Won)
	a.draws.count(at.game, line.Drew)
	a.partial.count(at.game, partial)
	a.kills.add(line.Kills, at.game)
	a.deaths.add(line.Deaths, at.game)
	a.damage.add(line.Damage, at.game)
	a.shots.add(line.Shots, at.game)
	a.hits.add(line.Hits, at.game)
}

func (l ledger) ranking(show func(string) string) (ranking []*mvdv1.Totals) {
	accounts := slices.SortedFunc(maps.Values(l.byFolded), func(a, b *account) int {
		return cmp.Or(cmp.Compare(b.wins.n, a.wins.n), cmp.Compare(b.kills.sum, a.kills.sum), cmp.Compare(a.name, b.name))
	})
	for _, a := range accounts {
		ranking = append(ranking, a.totals(show))
	}
	return ranking
}

func (a *account) totals(show func(string) string) *mvdv1.Totals {
	t := &mvdv1.Totals{
		Name: show(a.name), Bot: !a.human, Matches: count(a.series.n), MatchWins: count(a.seriesWins.n),
		Games: count(a.games.n), Wins: count(a.wins.n), Draws: count(a.draws.n), PartialGames: count(a.partial.n),
		Kills: a.kills.ifKnown(), Deaths: a.deaths.ifKnown(), Damage: a.damage.ifKnown(), Shots: a.shots.ifKnown(), Hits: a.hits.ifKnown(),
		GamesWithKills: count(a.kills.games.n), GamesWithDamage: count(a.damage.games.n), GamesWithAccuracy: count(a.shots.games.n),
	}
	for _, folded := range slices.Sorted(maps.Keys(a.otherNames)) {
		t.OtherNames = append(t.OtherNames, show(a.otherNames[folded]))
	}
	if a.shots.sum > 0 {
		t.Accuracy = new(float64(a.hits.sum) / float64(a.shots.sum))
	}
	return t
}

// count holds a number within the type of its field.
func count(n int) uint32 { return uint32(min(uint64(max(n, 0)), math.MaxUint32)) }
