package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func resultCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "result MATCH", Short: "Show a match's games, its series score and its winner", Args: cobra.ExactArgs(1)}
	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		reply, err := c.GetMatch(ctx, &mvdv1.GetMatchRequest{MatchId: args[0]})
		if err != nil {
			return err
		}
		if c.json {
			return c.jsonLine(reply)
		}
		return c.printResult(reply.GetMatch())
	})
}

// printResult prints the series, a table of its games, and the corrections.
func (c *call) printResult(m *mvdv1.Match) error {
	r := m.GetResult()
	if r == nil {
		return c.table([]string{fmt.Sprintf("no result: the match is %s, and has no stored game", stateWord(m))})
	}
	games := [][]string{{}, {"GAME", "MAP", "SCORE", "WINNER", "NOTE"}}
	for _, g := range r.GetGames() {
		winner := g.GetWinner()
		if g.GetDraw() {
			winner = "draw"
		}
		games = append(games, []string{fmt.Sprint(g.GetNumber()), cmp.Or(g.GetMap(), "-"), gameScore(g), cmp.Or(winner, "-"), gameNote(g)})
	}
	corrections := [][]string{{}, {"CORRECTED", "BY", "GAME", "HOW", "REASON"}}
	for _, made := range r.GetCorrections() {
		game := "-"
		if made.GetGame() != 0 {
			game = fmt.Sprint(made.GetGame())
		}
		corrections = append(corrections, []string{localTime(made.GetTime()), cmp.Or(made.GetBy(), "-"), game, correctionText(made), made.GetReason()})
	}
	rows := [][]string{{seriesText(r)}}
	for _, table := range [][][]string{games, corrections} {
		if len(table) > 2 {
			rows = append(rows, table...)
		}
	}
	return c.table(rows...)
}

// seriesText is as in "Alpha 2, Beta 1: Alpha wins". It is empty for nil.
func seriesText(r *mvdv1.MatchResult) string {
	var scores []string
	for _, side := range r.GetSides() {
		if side.GetScore() > 0 || len(r.GetSides()) <= 2 {
			scores = append(scores, fmt.Sprint(side.GetName(), " ", side.GetScore()))
		}
	}
	score := cmp.Or(strings.Join(scores, ", "), "no game won")
	switch {
	case r == nil:
		return ""
	case r.GetWinner() != "":
		return score + ": " + r.GetWinner() + " wins"
	case r.GetDraw():
		return score + ": a draw"
	case r.GetNote() != "":
		return score + ": no winner, since " + r.GetNote()
	}
	return score + " so far"
}

// gameScore names the first few sides of a free-for-all.
func gameScore(g *mvdv1.GameResult) string {
	const most = 3
	var scores []string
	for i, side := range g.GetSides() {
		if i == most {
			scores = append(scores, fmt.Sprintf("%d more", len(g.GetSides())-most))
			break
		}
		score := side.GetName()
		if colour := map[uint32]string{1: "red", 2: "blue"}[side.GetTeam()]; colour != "" && !strings.EqualFold(colour, score) {
			score += " (" + colour + ")"
		}
		if side.Score != nil {
			scores = append(scores, fmt.Sprint(score, " ", side.GetScore()))
		}
	}
	return cmp.Or(strings.Join(scores, ", "), "-")
}

func gameNote(g *mvdv1.GameResult) string {
	var notes []string
	if g.GetStatus() != mvdv1.GameStatus_GAME_STATUS_COUNTED {
		notes = append(notes, "not counted: "+enumWord(g.GetStatus(), "GAME_STATUS_"))
	}
	if g.GetForfeited() {
		notes = append(notes, "forfeit")
	}
	if g.GetCorrected() {
		notes = append(notes, "corrected")
	}
	return strings.Join(notes, ", ")
}

func correctionText(c *mvdv1.Correction) string {
	how := enumWord(c.GetKind(), "CORRECTION_KIND_")
	if c.GetWinner() != "" {
		how += " to " + c.GetWinner()
	}
	for _, name := range slices.Sorted(maps.Keys(c.GetScores())) {
		how += fmt.Sprintf(" %s=%d", name, c.GetScores()[name])
	}
	if c.GetAdd() {
		how = "added, " + how
	}
	return how
}
