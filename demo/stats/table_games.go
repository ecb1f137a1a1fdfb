package stats

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/demo/text"
)

// known returns the cell for a figure that may not be known.
func known(n *int) any {
	if n == nil {
		return nil
	}
	return *n
}

func (s *Stats) gameTable() Table {
	t := newTable("game startMs endMs playedMs ended forfeited overtimes timeOuts rounds red blue winner")
	for _, g := range s.Games {
		var red, blue, winner any
		if len(g.Teams) == 2 {
			red, blue = g.Teams[0].Score, g.Teams[1].Score
		}
		if g.Winner != nil && g.Winner.Draw {
			winner = "draw"
		} else if g.Winner != nil {
			winner = g.Winner.Team + g.Winner.Name
		}
		t.add(g.Number, elapsed(g.StartMS), elapsed(g.EndMS), elapsed(g.EndClockMS), g.Ended, g.Forfeited,
			g.Overtimes, len(g.TimeOuts), len(g.Rounds), red, blue, winner)
	}
	return t
}

func (s *Stats) resultTable() Table {
	t := newTable("game slot name team bot score kills deaths suicides teamKills captures damageGiven damageTaken damageSource shots hits accuracySource drops left")
	for _, g := range s.Games {
		for _, p := range g.Players {
			var shots, hits any
			if fired, landed, ok := p.Accuracy(); ok {
				shots, hits = fired, landed
			}
			t.add(g.Number, p.Slot, p.Name, p.Team, p.Bot, known(p.Score), p.Kills, p.Deaths, p.Suicides, p.TeamKills, known(p.Captures),
				known(p.DamageGiven), known(p.DamageTaken), p.DamageSource, shots, hits, p.AccuracySource, len(p.Drops), p.Left)
		}
	}
	return t
}

func (s *Stats) weaponTable() Table {
	t := newTable("game slot name weapon shots hits kills accuracySource")
	for _, g := range s.Games {
		for _, p := range g.Players {
			for _, w := range p.Weapons {
				t.add(g.Number, p.Slot, p.Name, w.Weapon, known(w.Shots), known(w.Hits), w.Kills, p.AccuracySource)
			}
		}
	}
	return t
}

func clockOf(ms int64) string { return text.Clock(time.Duration(ms) * time.Millisecond) }

// WriteText writes the result and each game's scoreboard. Then come the players of the whole recording
// and, for up to 16 of them, who killed whom.
func (s *Stats) WriteText(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %s, %s\n", text.Printable(s.Map), text.Printable(cmp.Or(s.Mod, "unknown mod")), clockOf(s.DurationMS))
	if result := s.Result(); result != "" {
		fmt.Fprintln(&b, text.Printable(result))
	}
	if len(s.Omitted) > 0 {
		fmt.Fprintf(&b, "Left out, since this mod is unknown: %s\n", strings.Join(s.Omitted, ", "))
	}
	write := func(t Table) { _ = t.WriteText(&b) } // a Builder never fails
	derived := false
	for _, g := range s.Games {
		fmt.Fprintf(&b, "\nGame %d, %s\n", g.Number, text.Printable(g.Describe()))
		write(g.scoreboard())
		derived = derived || slices.ContainsFunc(g.Players, func(p GamePlayer) bool { return p.DamageSource == Derived || p.AccuracySource == Derived })
	}
	if derived {
		b.WriteString("\nA figure with ~ is derived from the players' states, since the mod did not report it.\n")
	}
	if b.WriteByte('\n'); len(s.Games) > 0 {
		b.WriteString("The whole recording, with its warm-ups\n")
	}
	board := s.playerTable()
	const score, widest = 4, 16
	slices.SortStableFunc(board.rows, func(a, b []any) int {
		first, _ := a[score].(int) // a score that is not known sorts as 0
		second, _ := b[score].(int)
		return cmp.Compare(second, first)
	})
	if write(board); len(s.Matrix) > 0 && len(s.Players) <= widest {
		b.WriteByte('\n')
		write(s.matrixTable())
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Result puts the recording's result in words, such as "red 5, blue 2: red wins". It is empty if nothing is known.
func (s *Stats) Result() string { return joined(scoresInWords(s.Teams), s.verdict()) }

func (s *Stats) verdict() string {
	if g := LastFinished(s.Games); g != nil {
		return g.verdict()
	}
	switch {
	case s.Winner == nil:
		return ""
	case s.Ended:
		return winnerInWords(s.Winner)
	case s.Winner.Draw:
		return "level at the end of the recording"
	}
	return s.Winner.Team + s.Winner.Name + " leads at the end of the recording"
}

// Describe puts the game in words, such as "0:15 to 10:15, 1 overtime: red 5, blue 2: red wins".
func (g *Game) Describe() string {
	words := clockOf(g.StartMS) + " to " + clockOf(g.EndMS)
	if g.StartClockMS >= settle {
		words += ", recorded from " + clockOf(g.StartClockMS) + " on its clock"
	}
	for _, part := range []struct {
		count int
		noun  string
	}{{len(g.Rounds), "round"}, {len(g.TimeOuts), "time-out"}, {g.Overtimes, "overtime"}} {
		if part.count > 0 {
			words += ", " + counted(part.count, part.noun)
		}
	}
	return joined(words, joined(scoresInWords(g.Teams), g.verdict()))
}

func (g *Game) verdict() string {
	switch {
	case !g.Ended:
		return "not finished"
	case g.Winner != nil && g.Forfeited:
		return winnerInWords(g.Winner) + " by forfeit"
	case g.Winner != nil:
		return winnerInWords(g.Winner)
	case g.Forfeited:
		return "forfeited"
	}
	return "finished"
}

func winnerInWords(w *Winner) string {
	if w.Draw {
		return "a draw"
	}
	return w.Team + w.Name + " wins"
}

func scoresInWords(teams []Team) string {
	var sides []string
	for _, t := range teams {
		if t.Name != "" {
			t.Team += " (" + t.Name + ")"
		}
		sides = append(sides, fmt.Sprint(t.Team, " ", t.Score))
	}
	return strings.Join(sides, ", ")
}

// joined puts a colon between two phrases, unless the first is empty.
func joined(first, second string) string {
	if first == "" {
		return second
	}
	return first + ": " + second
}

// scoreboard is the game's table for reading, with red first and then the best.
func (g *Game) scoreboard() Table {
	scoreOf := func(p GamePlayer) int { return *cmp.Or(p.Score, new(int)) }
	t := newTable("slot name team score kills deaths suicides given taken accuracy notes")
	for _, p := range slices.SortedStableFunc(slices.Values(g.Players), func(a, b GamePlayer) int {
		return cmp.Or(cmp.Compare(b.Team, a.Team), cmp.Compare(scoreOf(b), scoreOf(a)))
	}) {
		var accuracy any
		if shots, hits, _ := p.Accuracy(); shots > 0 {
			accuracy = fmt.Sprint(marked(new((100*hits+shots/2)/shots), p.AccuracySource), "%")
		}
		t.add(p.Slot, p.Name, p.Team, known(p.Score), p.Kills, p.Deaths, p.Suicides,
			marked(p.DamageGiven, p.DamageSource), marked(p.DamageTaken, p.DamageSource), accuracy, g.notes(&p))
	}
	return t
}

func marked(n *int, source Source) any {
	if n != nil && source == Derived {
		return fmt.Sprint("~", *n)
	}
	return known(n)
}

func (g *Game) notes(p *GamePlayer) string {
	var notes []string
	for _, drop := range p.Drops {
		if drop.EndMS < g.EndMS {
			notes = append(notes, "dropped from "+clockOf(drop.StartMS)+" to "+clockOf(drop.EndMS))
		}
	}
	if p.Left {
		notes = append(notes, "left")
	}
	return strings.Join(notes, ", ")
}
