package match

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var evening = time.Date(2030, 1, 31, 20, 0, 0, 0, time.UTC)

// night is a bot's match whose games a test makes up. Each recording takes ten minutes.
type night struct {
	*Match
	t   testing.TB
	now time.Time
}

func newNight(t testing.TB, teams ...string) *night {
	n := &night{New("final", "eu-1", OriginBot, nil, evening), t, evening}
	if len(teams) > 0 {
		if err := n.Say(Statement{Teams: (*[2]string)(teams)}, time.Time{}); err != nil {
			t.Fatal(err)
		}
	}
	return n
}

// people reads names such as "ann bob/robert", where Bob has also been Robert.
func people(names string, team int) (players []GamePlayer) {
	for person := range strings.FieldsSeq(names) {
		all := strings.Split(person, "/")
		players = append(players, GamePlayer{Name: all[0], OtherNames: all[1:], Team: team, Score: new(1), Kills: 1, Deaths: 1})
	}
	return players
}

func teamGame(reds string, redScore, blueScore int, blues string) Game {
	return Game{
		Finished: true, Draw: redScore == blueScore, Players: append(people(reds, red), people(blues, blue)...),
		Teams: []GameTeam{{Score: redScore, Won: redScore > blueScore}, {Score: blueScore, Won: blueScore > redScore}},
	}
}

// frags is a game without teams, which the first player wins.
func frags(names string, scores ...int) Game {
	g := Game{Finished: true, Players: people(names, 0)}
	for i := range g.Players {
		g.Players[i].Score, g.Players[i].Won = &scores[i], i == 0
	}
	return g
}

func unfinished(g Game) Game {
	g.Finished, g.Draw = false, false
	g.Teams = mapEach(g.Teams, func(t *GameTeam) { t.Won = false })
	g.Players = mapEach(g.Players, func(p *GamePlayer) { p.Won = false })
	return g
}

func withModNames(g Game, red, blue string) Game {
	g.Teams[0].Name, g.Teams[1].Name = red, blue
	return g
}

func (n *night) play(mapName string, games ...Game) *night {
	r := Recording{
		Number: n.Progress.Numbered + 1, Stored: true, Map: mapName, ResultVersion: resultVersion, Frames: 12000,
		StartTime: n.now, EndTime: n.now.Add(10 * time.Minute), DurationMS: 600_000,
	}
	for i, g := range games {
		length := r.DurationMS / int64(len(games))
		g.Number, g.StartMS, g.EndMS, g.EndClockMS = i+1, int64(i)*length, int64(i+1)*length, g.StartClockMS+length
		r.Games = append(r.Games, g)
	}
	n.Record(r)
	n.now = r.EndTime
	return n
}

func (n *night) stop() *night {
	n.Stop(EndStopped, n.now)
	n.Seal()
	n.Conclude()
	return n
}

func (n *night) try(said Statement) error {
	n.now, said.By = n.now.Add(time.Second), "anna"
	return n.Say(said, n.now)
}

func (n *night) say(said Statement) *night {
	n.t.Helper()
	if err := n.try(said); err != nil {
		n.t.Fatal(err)
	}
	return n
}

func (n *night) correct(c Correction) *night {
	n.t.Helper()
	return n.say(Statement{Correction: &c})
}

func (n *night) name(red, blue string) *night {
	n.t.Helper()
	return n.say(Statement{Teams: &[2]string{red, blue}})
}

func (n *night) want(text string) *night {
	n.t.Helper()
	wantResult(n.t, n.Match, text)
	return n
}

// wantResult compares a result with text such as "A 1*, B 0 | A 5*, B 3 | A 0, B 1 unfinished":
// the series and then each game. A star marks a winner.
func wantResult(t testing.TB, m *Match, want string) {
	t.Helper()
	r := m.Result()
	if r == nil {
		r = new(Result)
	}
	star := map[bool]string{true: "*"}
	var sides []string
	for _, side := range r.Sides {
		sides = append(sides, fmt.Sprint(side.Name, " ", side.Score, star[side.Won && side.Name == r.Winner]))
	}
	got := strings.Join(sides, ", ") + map[bool]string{true: " draw"}[r.Draw]
	for _, g := range r.Games {
		sides = nil
		for _, side := range g.Sides {
			score := "-"
			if side.Score != nil {
				score = fmt.Sprint(*side.Score)
			}
			sides = append(sides, side.Name+" "+score+star[side.Won && side.Name == g.Winner])
		}
		if got += " | " + strings.Join(sides, ", "); !g.Counted() {
			got += " " + string(g.Status)
		}
	}
	if got != want {
		t.Errorf("the result is\n%s, want\n%s\n%s", got, want, r.Note)
	}
}
