package league

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/q3mvd/mvd/demo/text"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// The tables of totals.
const (
	TablePlayers = "players"
	TableTeams   = "teams"
)

// WriteTotals writes one of the tables as CSV. A figure that is not known is an empty cell.
func WriteTotals(w io.Writer, totals *mvdv1.GetTotalsResponse, table string) error {
	rows := totals.GetPlayers()
	if table == TableTeams {
		rows = totals.GetTeams()
	}
	lines := [][]string{{
		"name", "matches", "matchWins", "games", "wins", "draws", "kills", "deaths", "damage", "accuracy", "shots", "hits",
		"gamesWithKills", "gamesWithDamage", "gamesWithAccuracy", "partialGames", "bot", "otherNames",
	}}
	for _, t := range rows {
		accuracy := ""
		if t.Accuracy != nil {
			accuracy = strconv.FormatFloat(t.GetAccuracy(), 'f', 4, 64)
		}
		lines = append(lines, cells(
			t.GetName(), t.GetMatches(), t.GetMatchWins(), t.GetGames(), t.GetWins(), t.GetDraws(),
			known(t.Kills), known(t.Deaths), known(t.Damage), accuracy, known(t.Shots), known(t.Hits),
			t.GetGamesWithKills(), t.GetGamesWithDamage(), t.GetGamesWithAccuracy(), t.GetPartialGames(),
			t.GetBot(), strings.Join(t.GetOtherNames(), ", "),
		))
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// cells makes a line of CSV that is safe in a spreadsheet. nil is an empty cell.
func cells(values ...any) []string {
	line := make([]string, len(values))
	for i, value := range values {
		if s, isText := value.(string); isText {
			line[i] = text.Cell(s)
		} else if value != nil {
			line[i] = fmt.Sprint(value)
		}
	}
	return line
}

func known[T any](figure *T) any {
	if figure == nil {
		return nil
	}
	return *figure
}
