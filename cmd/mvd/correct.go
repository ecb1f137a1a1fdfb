package main

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func correctCommand() *cobra.Command {
	correction := &mvdv1.Correction{Scores: map[string]int32{}}
	var void, undo bool
	var red string
	cmd := &cobra.Command{
		Use:   "correct MATCH (--game N | --add)",
		Short: "Void a game, enter a forfeit, correct a score, or undo that",
		Long: `Void a game, enter a forfeit, correct a score, or undo that.

"mvd result MATCH" shows the games' numbers and the sides' names. The match keeps
every correction, with the name of the token that made it and the time.`,
		Example: `  mvd correct final --game 2 --void --reason "wrong config"
  mvd correct final --game 3 --score Alpha=12 --score Beta=11
  mvd correct final --add --map q3dm7 --forfeit-to Alpha
  mvd correct final --game 2 --undo`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.Uint32Var(&correction.Game, "game", 0, "the game's `number` in the result")
	flags.BoolVar(&correction.Add, "add", false, "add a game that no recording has")
	flags.StringVar(&correction.Map, "map", "", "the `map` of a game that is added")
	flags.BoolVar(&void, "void", false, "the game does not count")
	flags.StringVar(&correction.Winner, "forfeit-to", "", "give the game to this `side`, whatever its score")
	flags.Func("score", "a side's right score, as `SIDE=N`; may be repeated", func(value string) error {
		at := strings.LastIndex(value, "=") // a name can have one too
		score, err := strconv.ParseInt(strings.TrimSpace(value[at+1:]), 10, 32)
		if at <= 0 || err != nil {
			return errors.New("a score is SIDE=N, such as Alpha=12")
		}
		if _, twice := correction.GetScores()[value[:at]]; twice {
			return errors.New("that side has a score already")
		}
		correction.Scores[value[:at]] = int32(score)
		return nil
	})
	flags.BoolVar(&undo, "undo", false, "take back all of the game's corrections")
	flags.StringVar(&red, "red", "", "the `team` that played red in the game; empty takes that back")
	flags.StringVar(&correction.Reason, "reason", "", "why, as `text` that everyone who sees the match can read")
	cmd.MarkFlagsOneRequired("game", "add")
	cmd.MarkFlagsOneRequired("void", "forfeit-to", "score", "undo", "red")
	cmd.MarkFlagsMutuallyExclusive("void", "forfeit-to", "score", "undo", "red")
	for _, other := range []string{"add", "map", "reason"} {
		cmd.MarkFlagsMutuallyExclusive("red", other)
	}

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		request := &mvdv1.UpdateMatchRequest{MatchId: args[0], Correction: correction}
		switch {
		case void:
			correction.Kind = mvdv1.CorrectionKind_CORRECTION_KIND_VOID
		case undo:
			correction.Kind = mvdv1.CorrectionKind_CORRECTION_KIND_UNDO
		case flags.Changed("forfeit-to"):
			correction.Kind = mvdv1.CorrectionKind_CORRECTION_KIND_FORFEIT
		case flags.Changed("score"):
			correction.Kind = mvdv1.CorrectionKind_CORRECTION_KIND_SCORE
		case flags.Changed("red"):
			request.Correction, request.RedSides = nil, []*mvdv1.RedSide{{Team: red, Game: correction.GetGame()}}
		}
		reply, err := c.UpdateMatch(ctx, request)
		if err != nil {
			return err
		}
		if c.json {
			return c.jsonLine(reply)
		}
		return c.printResult(reply.GetMatch())
	})
}

// teamFlags are the flags of start and update that name the teams.
type teamFlags struct {
	cmd      *cobra.Command
	names    mvdv1.TeamNames
	redSides []*mvdv1.RedSide
}

func addTeams(cmd *cobra.Command) *teamFlags {
	t, flags := &teamFlags{cmd: cmd}, cmd.Flags()
	flags.StringVar(&t.names.Red, "red", "", "the `name` of the team that plays red in the first game")
	flags.StringVar(&t.names.Blue, "blue", "", "the `name` of the other team")
	flags.Func("red-on", "who plays red on a recording or a map, as `2=TEAM` or q3dm7=TEAM; may be repeated", func(value string) error {
		where, team, found := strings.Cut(value, "=")
		if !found || where == "" {
			return errors.New("give a recording's number or a map, and a team, as in 2=Beta or q3dm7=Beta")
		}
		side := &mvdv1.RedSide{Team: team, Map: where}
		if number, err := strconv.ParseUint(where, 10, 32); err == nil {
			side.Map, side.Recording = "", uint32(number)
		}
		t.redSides = append(t.redSides, side)
		return nil
	})
	cmd.MarkFlagsRequiredTogether("red", "blue")
	return t
}

// given returns nil for names that were not given.
func (t *teamFlags) given() (*mvdv1.TeamNames, []*mvdv1.RedSide) {
	if !t.cmd.Flags().Changed("red") {
		return nil, t.redSides
	}
	return &t.names, t.redSides
}
