package league

import (
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/internal/match"
)

var resultTitles = []string{
	"match", "startUtc", "map", "files", "game", "status", "side1", "score1", "side2", "score2", "winner", "forfeited", "corrected",
	"seriesScore1", "seriesScore2", "seriesWinner",
}

// End adds the series to the table of results: a row for each game, and one for each recording in which none begins.
func (s *Series) End() {
	type row struct {
		start time.Time
		cells []string
	}
	var rows []row
	add := func(start time.Time, mapName string, r *Recording, game ...any) {
		var files []string
		if r != nil {
			files = r.files
		}
		line := make([]string, len(resultTitles))
		copy(line, cells(append([]any{s.first.ID, start.UTC().Format(time.DateTime), mapName, strings.Join(files, " ")}, game...)...))
		rows = append(rows, row{start, line})
	}
	listed := map[*Recording]bool{}
	for i := range s.result.Games {
		g := &s.result.Games[i]
		r := s.recordingOf(g)
		listed[r] = true
		add(g.StartTime, g.Map, r, s.describe(g)...)
	}
	for _, r := range s.recordings {
		if !listed[r] {
			add(r.StartTime, r.Map, r)
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return a.start.Compare(b.start) })
	for _, row := range rows {
		s.zip.rows = append(s.zip.rows, row.cells)
	}
}

// recordingOf returns the recording in which a game begins, or nil.
func (s *Series) recordingOf(g *match.GameResult) *Recording {
	for _, r := range s.recordings {
		if r.Match.ID == g.MatchID && r.Number == g.Recording {
			return r
		}
	}
	return nil
}

// describe returns a game's values from the column "game" on. Of more than two sides it has the first two.
func (s *Series) describe(g *match.GameResult) []any {
	var names, scores, seriesScores [2]any
	for i, side := range g.Sides[:min(len(g.Sides), 2)] {
		names[i], scores[i] = side.Name, known(side.Score)
		if at := slices.IndexFunc(s.result.Sides, func(other match.Side) bool { return other.Name == side.Name }); at >= 0 {
			seriesScores[i] = s.result.Sides[at].Score
		}
	}
	return []any{
		g.Number, string(g.Status), names[0], scores[0], names[1], scores[1], g.Winner, g.Forfeited, g.Corrected,
		seriesScores[0], seriesScores[1], s.result.Winner,
	}
}
