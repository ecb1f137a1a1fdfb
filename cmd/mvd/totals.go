package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/q3mvd/mvd/internal/league"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func totalsCommand() *cobra.Command {
	var table string
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "totals",
		Short: "Add up players and teams over the matches that a search finds",
		Long: `Add up players and teams over the matches that a search finds, or over all.

Void and unfinished games count for nothing. With --map, only the games on that map
count. "mvd names merge" makes one person of several names.`,
		Example: "  mvd totals --label season=4\n  mvd totals --label season=4 --table teams --csv > teams.csv",
		Args:    cobra.NoArgs,
	}
	search, flags, tables := addSearch(cmd), cmd.Flags(), []string{league.TablePlayers, league.TableTeams}
	flags.StringVar(&search.request.Player, "player", "", playerFilterUsage)
	flags.StringVar(&table, "table", "", "print one `table`: players or teams")
	flags.BoolVar(&asCSV, "csv", false, "print a table as CSV (players, unless --table names the other)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("table", cobra.FixedCompletions(tables, cobra.ShellCompDirectiveNoFileComp)))

	remote(cmd, func(ctx context.Context, c *call, _ []string) error {
		if table != "" && !slices.Contains(tables, table) {
			return usagef("--table is %q, not players or teams", table)
		}
		f, err := search.filter()
		if err != nil {
			return err
		}
		totals, err := c.GetTotals(ctx, &mvdv1.GetTotalsRequest{
			ServerId: f.GetServerId(), State: f.GetState(), Map: f.GetMap(), Player: f.GetPlayer(), Label: f.GetLabel(),
			Search: f.GetSearch(), Since: f.GetSince(), Until: f.GetUntil(),
		}, grpc.MaxCallRecvMsgSize(math.MaxInt32)) // years of public servers have many names
		switch {
		case err != nil:
			return err
		case c.json:
			return c.jsonLine(totals)
		case asCSV:
			return league.WriteTotals(c.out, totals, cmp.Or(table, league.TablePlayers))
		}
		return c.printTotals(totals, table)
	})
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	cmd.MarkFlagsMutuallyExclusive("json", "table")
	return cmd
}

func (c *call) printTotals(totals *mvdv1.GetTotalsResponse, table string) error {
	if totals.GetGames() == 0 {
		c.notef("the search finds no game that counts")
		return nil
	}
	var rows [][]string
	if table == league.TableTeams || table == "" && len(totals.GetTeams()) > 0 {
		rows = totalsRows("TEAM", totals.GetTeams())
	}
	if table == "" && rows != nil {
		rows = append(rows, nil)
	}
	if table != league.TableTeams {
		rows = append(rows, totalsRows("PLAYER", totals.GetPlayers())...)
	}
	if err := c.table(rows...); err != nil {
		return err
	}
	c.notef("games: %d, matches: %d", totals.GetGames(), totals.GetMatches())
	if slices.ContainsFunc(rows, func(row []string) bool {
		return len(row) > 0 && slices.ContainsFunc(row[1:len(row)-1], func(cell string) bool { return strings.HasSuffix(cell, incomplete) })
	}) {
		c.notef("%s covers only some of the play: the rest was not played, not recorded, or does not show it", incomplete)
	}
	return nil
}

// incomplete follows a figure that does not cover all of its row's games.
const incomplete = "*"

func totalsRows(title string, all []*mvdv1.Totals) [][]string {
	rows := [][]string{{title, "MATCHES", "WON", "GAMES", "WINS", "DRAWS", "KILLS", "DEATHS", "DAMAGE", "ACCURACY", ""}}
	for _, t := range all {
		figure := func(known bool, value any, games uint32) string {
			switch {
			case !known:
				return "-"
			case games < t.GetGames() || t.GetPartialGames() > 0:
				return fmt.Sprint(value) + incomplete
			}
			return fmt.Sprint(value)
		}
		also := ""
		if names := t.GetOtherNames(); len(names) > 0 {
			also = "also " + strings.Join(names, ", ")
		}
		rows = append(rows, []string{
			t.GetName(), fmt.Sprint(t.GetMatches()), fmt.Sprint(t.GetMatchWins()),
			fmt.Sprint(t.GetGames()), fmt.Sprint(t.GetWins()), fmt.Sprint(t.GetDraws()),
			figure(t.Kills != nil, t.GetKills(), t.GetGamesWithKills()), figure(t.Deaths != nil, t.GetDeaths(), t.GetGamesWithKills()),
			figure(t.Damage != nil, t.GetDamage(), t.GetGamesWithDamage()),
			figure(t.Accuracy != nil, fmt.Sprintf("%.1f%%", 100*t.GetAccuracy()), t.GetGamesWithAccuracy()), also,
		})
	}
	return rows
}
