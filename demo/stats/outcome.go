package stats

import (
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
)

// Outcome is a recording's result, for a list of recordings to show: that of its last
// finished game, or with none, how things stand in its last frame.
type Outcome struct {
	Mod       *mod.Mod
	Ended     bool
	Forfeited bool
	// Winner is [Stats.Winner]: who leads, if no game has ended. It is nil if that is not known.
	Winner *Winner
	// Words says who has won or leads, as in "red wins by forfeit". It is empty if that is not known.
	Words string
	// Teams says that Red and Blue are the teams' scores. Otherwise they are those of the
	// first and the second place, or for a mod that is not known, 0.
	Teams     bool
	Red, Blue int
	// Players has the same entries as [Stats.Players].
	Players []Entrant
	// Stats is what [Results] gives. [ReadOutcome] leaves it nil.
	Stats *Stats
}

// Entrant is one client's time in a slot. The name is game text.
type Entrant struct {
	demo.Player
	// OutsideResult marks a player whose score is no part of the result. They did not play in the game that
	// gave the result, or they reconnected and a later entry stands for them, or their score is not known.
	OutsideResult bool
	// ScoreUnknown says that a client's demo does not show this player's score.
	ScoreUnknown bool
}

// ReadOutcome reads a source to its end. It is quicker than [Results], since it counts no kills, shots or pickups.
func ReadOutcome(src demo.Source) (*Outcome, error) { return readOutcome(src, false) }

// ReadFullOutcome is [ReadOutcome] and [Results] in one reading.
func ReadFullOutcome(src demo.Source) (*Outcome, error) { return readOutcome(src, true) }

func readOutcome(src demo.Source, full bool) (*Outcome, error) {
	c := NewResultCollector(src.Header())
	// A client's demo lacks the other players' states, so there the kills are needed for their scores.
	c.scoresOnly = !c.oneView && !full
	if err := demo.Each(src, func(f *demo.Frame) error { c.Add(f); return nil }); err != nil {
		return nil, err
	}
	o := c.Outcome()
	if !full {
		o.Stats = nil
	}
	return o, nil
}

// Outcome describes the frames so far.
func (c *Collector) Outcome() *Outcome {
	s := c.Stats()
	o := &Outcome{Mod: c.mod(), Ended: s.Ended, Winner: s.Winner, Words: s.verdict(), Teams: len(s.Teams) > 0, Stats: s}
	if decisive := c.decisive(); decisive != nil && o.Mod.Known() {
		o.Red, o.Blue = decisive.red, decisive.blue
	} else if o.Mod.Known() {
		o.Red, o.Blue = c.state.Red, c.state.Blue
	}
	game := LastFinished(s.Games)
	for i, p := range s.Players {
		who, unknown := c.stays[i].seat.Player, slices.Contains(p.Omitted, "score")
		who.Team, who.Score = c.stays[i].team(), p.Score
		who.Joined, who.Left = time.Duration(p.JoinedMS)*time.Millisecond, time.Duration(p.LeftMS)*time.Millisecond
		o.Players = append(o.Players, Entrant{
			Player: who, OutsideResult: unknown || game != nil && who.Team != demo.TeamSpectator, ScoreUnknown: unknown,
		})
	}
	if game != nil {
		o.Forfeited = game.Forfeited
		for _, row := range game.Players {
			last := &o.Players[slices.Max(row.Stays)]
			last.OutsideResult = last.ScoreUnknown
		}
	}
	return o
}
