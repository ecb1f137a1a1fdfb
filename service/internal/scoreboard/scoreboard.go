// Package scoreboard makes what the overlay shows of a match. It has nothing else, and above all no player's
// position, since a link to an overlay may have no delay and is easily seen on a stream.
package scoreboard

import (
	"encoding/json"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/match"
)

// Board is the overlay at one moment.
type Board struct {
	// Phase is one of the game's, or else "waiting" before the first frame or "over" after the last.
	Phase   string `json:"phase"`
	Map     string `json:"map"`
	ClockMS *int64 `json:"clockMs,omitempty"`
	// Sides are red and blue, or the two players of a duel. A game of more has none.
	Sides   []Side   `json:"sides"`
	Players []Player `json:"players"`
	// Kills are those since the board before.
	Kills []Kill `json:"kills"`
}

// Side is a team, or a player in a duel.
type Side struct {
	Name string `json:"name"`
	// Team is 1 for red and 2 for blue, or else 0.
	Team int `json:"team"`
	// Score is that of the game, or while none is shown that of the series.
	Score int `json:"score"`
	// Series is the number of games won, if it is known which side of the series this is.
	Series *int `json:"series,omitempty"`
	Won    bool `json:"won,omitempty"`
}

// Player is someone in the game.
type Player struct {
	Slot   int    `json:"slot"`
	Name   string `json:"name"`
	Team   int    `json:"team"`
	Health int    `json:"health"`
	Armor  int    `json:"armor"`
	Score  int    `json:"score"`
	Kills  int    `json:"kills"`
	Deaths int    `json:"deaths"`
}

// Kill names its players by their slots.
type Kill struct {
	Attacker int    `json:"attacker"`
	Victim   int    `json:"victim"`
	Weapon   string `json:"weapon"`
}

// Idle returns the board of a match that has no frame to show, with the score of its series.
func Idle(m *match.Match, over bool) Board {
	b := Board{Phase: "waiting", Sides: []Side{}, Players: []Player{}, Kills: []Kill{}}
	if over {
		b.Phase = "over"
	}
	if result := m.Result(); result != nil && len(result.Sides) == 2 {
		for _, side := range result.Sides {
			b.Sides = append(b.Sides, Side{Name: side.Name, Score: side.Score, Won: side.Won})
		}
	}
	return b
}

// Live is the form in which the overlay gets a running match: each batch is a [Board] as a line of JSON.
var Live = &live.Format{WarmUp: live.FromTheStart, NeedsStanding: true, New: func(p *live.Progress) live.Batcher { return &batcher{progress: p} }}

type batcher struct {
	progress  *live.Progress
	collector *stats.Collector // of the next batch, or nil while that is empty
}

func (*batcher) WarmUp(*demo.Frame) {}

func (b *batcher) Add(f *demo.Frame) int {
	if b.collector == nil {
		b.collector = b.progress.Collector()
	}
	b.collector.Add(f)
	const perFrame = 256
	return perFrame
}

func (b *batcher) Cut() live.Batch {
	board := boardOf(b.progress)
	for _, k := range b.collector.Stats().Kills {
		board.Kills = append(board.Kills, Kill{k.Attacker, k.Victim, k.Weapon})
	}
	b.collector = nil
	return board.line()
}

func (b *batcher) Opening() live.Batch { return boardOf(b.progress).line() }

func (b *Board) line() []byte {
	line, _ := json.Marshal(b) // text and numbers cannot fail
	return append(line, '\n')
}

func boardOf(p *live.Progress) *Board {
	now, standing, table := p.Tracker.Moment(), p.Standing(), stats.ReadBoard(p.Header.Configstrings)
	b := &Board{Phase: string(now.Phase), Map: text.UTF8(p.Header.Map), Sides: []Side{}, Players: []Player{}, Kills: []Kill{}}
	if !now.ClockUnsure {
		b.ClockMS = new(now.Clock.Milliseconds())
	}
	for s := range table.Playing(&p.Last) {
		player := Player{Slot: s.Slot, Name: p.Tracker.Mod().Plain(s.Name), Team: int(s.Team), Health: s.Health, Armor: s.Armor, Score: s.Score}
		if game := standing.Game; game != nil {
			if i := slices.IndexFunc(game.Players, func(g stats.GamePlayer) bool { return g.Slot == s.Slot && !g.Left }); i >= 0 {
				player.Kills, player.Deaths = game.Players[i].Kills, game.Players[i].Deaths
			}
		}
		b.Players = append(b.Players, player)
	}
	switch {
	case now.Teams:
		b.addSide(Side{Name: "Red", Team: int(demo.TeamRed), Score: now.Red}, standing.Teams[0])
		b.addSide(Side{Name: "Blue", Team: int(demo.TeamBlue), Score: now.Blue}, standing.Teams[1])
	case len(b.Players) == 2:
		for _, player := range b.Players {
			b.addSide(Side{Name: player.Name, Score: player.Score}, standing.Players[player.Slot])
		}
	}
	return b
}

// addSide adds what the series knows of a side.
func (b *Board) addSide(side Side, known match.Side) {
	if known.Named {
		side.Name = known.Name
	}
	if known.Name != "" {
		side.Series = &known.Score
	}
	b.Sides = append(b.Sides, side)
}
