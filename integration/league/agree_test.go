package league

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed/discordtest"
)

// Each check here words the game's log and what the service says in the same way, and compares the lines.
// The service never got the last moments of the crashed game, so that game's figures are left out.

func (f *final) agree(what string, got, want []string) {
	f.t.Helper()
	if !slices.Equal(got, want) {
		f.t.Errorf("%s has\n\t%s\nand the game's log has\n\t%s", what, strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func words(values ...any) string { return strings.TrimSpace(fmt.Sprintln(values...)) }

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

func (f *final) checkResult(log *gameLog) {
	type side struct {
		Name        string
		Team, Score int
	}
	var m struct {
		Result struct {
			Winner string
			Sides  [2]side
			Games  []struct {
				Map, Status, Winner string
				Corrected           bool
				Sides               [2]side
				Players             []struct {
					Name, Side           string
					Score, Kills, Deaths int
				}
			}
		}
	}
	f.referee.call(&m, "GET", "/v1/matches/final", "")
	r := m.Result
	got := []string{words(r.Sides[0].Name, r.Sides[0].Score, r.Sides[1].Name, r.Sides[1].Score, r.Winner)}
	for _, g := range r.Games {
		a, b := g.Sides[0], g.Sides[1]
		got = append(got, words(g.Map, g.Status, a.Name, a.Team, b.Name, b.Team, g.Corrected, g.Winner))
		if g.Status == "GAME_STATUS_COUNTED" {
			var players []string
			for _, p := range g.Players {
				players = append(players, words(p.Name, p.Side, p.Score, p.Kills, p.Deaths))
			}
			got = append(got, words(a.Score, b.Score, sorted(players)))
		}
	}

	won := log.series()
	want := []string{words(alpha, won[alpha], beta, won[beta], leader(won))}
	for _, g := range log.games() {
		status := map[bool]string{true: "GAME_STATUS_COUNTED", false: "GAME_STATUS_UNFINISHED"}[g.finished]
		want = append(want, words(g.mapName, status, alpha, g.colours[alpha], beta, g.colours[beta], g.corrected, leader(g.scores)))
		if g.finished {
			var players []string
			for _, p := range g.players {
				players = append(players, words(p.name, p.team, p.score, p.kills, p.deaths))
			}
			want = append(want, words(g.scores[alpha], g.scores[beta], sorted(players)))
		}
	}
	f.agree("the API's result", got, want)
}

var (
	// asShown takes Markdown out of a post, as Discord does when it shows it.
	asShown      = strings.NewReplacer(`\_`, "_", `\[`, "[", `\]`, "]", "**", "", "\u200b", "")
	crashedScore = regexp.MustCompile(`Alpha -?\d+ – -?\d+ Beta · unfinished`)
)

func (f *final) checkPost(log *gameLog, post discordtest.Message) {
	e, won := post.Embeds[0], log.series()
	want := []string{fmt.Sprintf("Alpha %d – %d Beta", won[alpha], won[beta]), "Winner: " + leader(won), ""}
	if leader(won) == "" {
		want[1] = "A draw."
	}
	for i, g := range log.games() {
		result := fmt.Sprintf("Alpha %d – %d Beta", g.scores[alpha], g.scores[beta])
		if !g.finished {
			result = "unfinished, not counted"
		} else if g.corrected {
			result += " · corrected"
		}
		want = append(want, fmt.Sprintf("Game %d · %s · %s", i+1, g.mapName, result))
	}
	got := crashedScore.ReplaceAllString(asShown.Replace(e.Title+"\n"+e.Description), "unfinished")
	f.agree("the post", strings.Split(got, "\n"), append(want, "", "[Replays, statistics and demos]("+e.URL+")"))

	players, _ := log.totals()
	scoreOf := map[string]int{}
	var scores []int
	for name, p := range players {
		scoreOf[fmt.Sprintf("%s (%s) · score %d · kills %d · deaths %d", name, p.team, p.score, p.kills, p.deaths)] = p.score
		scores = append(scores, p.score)
	}
	slices.Sort(scores)
	best := strings.Split(asShown.Replace(e.Fields[0].Value), "\n")
	for i, line := range best {
		if score, logged := scoreOf[line]; !logged || len(best) != 3 || score != scores[len(scores)-1-i] {
			f.t.Errorf("the post's best players are %q, and the game's log has %v", best, scoreOf)
		}
	}

	guest := strings.TrimSuffix(e.URL, "/matches/final")
	for url, want := range map[string]bool{e.URL: true, guest + "/v1/matches/final/recordings/1": true, guest + "/v1/totals": false, "/v1/matches/final": false} {
		if code, _ := f.server.Get(url); (code == http.StatusOK) != want {
			f.t.Errorf("with no token, %s answers %d", url, code)
		}
	}
}

// table returns the rows of a CSV file, each by the titles of its columns.
func (f *final) table(content []byte) (rows []map[string]string) {
	lines, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil {
		f.t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, title := range lines[0] {
			row[title] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func (f *final) checkArchive(log *gameLog) {
	content := f.file("round3.zip")
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		f.t.Fatal(err)
	}
	unpack := func(name string) []byte {
		file, err := fs.ReadFile(archive, name)
		if err != nil {
			f.t.Fatal(err)
		}
		return file
	}
	var got, want []string
	for _, row := range f.table(unpack("results.csv")) {
		file := unpack(row["files"])
		_, err := demo.Verify(bytes.NewReader(file), int64(len(file)))
		if err != nil || !strings.Contains(row["files"], "_alpha-vs-beta_"+strings.ReplaceAll(row["map"], "_", "-")) {
			f.t.Errorf("the archive has %v: %v", row, err)
		}
		if row["game"] == "" { // the warm-up in which the match was stopped
			continue
		}
		got = append(got, words(row["game"], row["map"], row["side1"], row["seriesScore1"], row["side2"], row["seriesScore2"], row["seriesWinner"]))
		if row["status"] != "unfinished" {
			got = append(got, words(row["status"], row["score1"], row["score2"], row["winner"], row["corrected"]))
		}
	}
	won := log.series()
	for i, g := range log.games() {
		want = append(want, words(i+1, g.mapName, alpha, won[alpha], beta, won[beta], leader(won)))
		if g.finished {
			want = append(want, words("counted", g.scores[alpha], g.scores[beta], leader(g.scores), g.corrected))
		}
	}
	f.agree("the archive's table", got, want)
}

func (f *final) checkTotals(log *gameLog) {
	players, teams := log.totals()
	matchWins := map[string]int{leader(log.series()): 1}
	logged := func(all map[string]figures) (lines []string) {
		for name, t := range all {
			lines = append(lines, words(name, 1, matchWins[t.team], t.games, t.wins, t.kills, t.deaths))
		}
		return sorted(lines)
	}
	var totals struct {
		Players []struct {
			Name                                           string
			Matches, MatchWins, Games, Wins, Kills, Deaths int
		}
	}
	f.referee.call(&totals, "GET", "/v1/totals?label=season=4", "")
	var got []string
	for _, t := range totals.Players {
		got = append(got, words(t.Name, t.Matches, t.MatchWins, t.Games, t.Wins, t.Kills, t.Deaths))
	}
	f.agree("the players' totals", sorted(got), logged(players))

	got = nil
	for _, t := range f.table(f.file("teams.csv")) {
		got = append(got, words(t["name"], t["matches"], t["matchWins"], t["games"], t["wins"], t["kills"], t["deaths"]))
	}
	f.agree("the teams' totals", sorted(got), logged(teams))
}
