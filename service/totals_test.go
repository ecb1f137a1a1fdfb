package service

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage/local"
)

var databases = map[string]func(testing.TB) string{
	"sqlite":   func(t testing.TB) string { return filepath.Join(t.TempDir(), "catalog.db") },
	"postgres": pgtest.Database,
}

// madeUpGame is a finished team game of ten minutes, as a recording describes it. The first half of the players are red.
// Each has their team's score in kills, the other's in deaths, 100 damage a kill, and hits one shot in four.
func madeUpGame(mapName string, red, blue int, players ...string) match.Recording {
	r := match.Recording{Stored: true, Map: mapName, DurationMS: 600_000}
	r.SetResult(&stats.Outcome{Stats: new(stats.Stats)}) // for its version
	g := match.Game{
		Number: 1, EndMS: r.DurationMS, EndClockMS: r.DurationMS, Finished: true, Draw: red == blue,
		Teams: []match.GameTeam{{Score: red, Won: red > blue}, {Score: blue, Won: blue > red}},
	}
	for i, name := range players {
		team := 2 * i / len(players)
		kills, deaths := g.Teams[team].Score, g.Teams[1-team].Score
		g.Players = append(g.Players, match.GamePlayer{
			Name: name, Team: 1 + team, Score: &kills, Kills: kills, Deaths: deaths,
			DamageGiven: new(100 * kills), DamageTaken: new(100 * deaths), Shots: new(40), Hits: new(10),
		})
		r.Players = append(r.Players, match.Player{Slot: i, Name: name, RawName: []byte(name), Team: 1 + team, Score: kills})
	}
	r.Games = []match.Game{g}
	return r
}

// madeUpMatch is a stored match of season 4 between two teams, whose last recording ends at a time.
func madeUpMatch(id string, teams [2]string, end time.Time, recordings ...match.Recording) *match.Match {
	const length = 10 * time.Minute
	m := match.New(id, "one", match.OriginBot, map[string]string{"season": "4"}, end.Add(-time.Duration(len(recordings))*length))
	for i, r := range recordings {
		r.Number, r.StartTime = i+1, m.StartTime.Add(time.Duration(i)*length)
		r.EndTime = r.StartTime.Add(length)
		m.AddRecording(r)
	}
	m.State, m.EndTime, m.EndReason = match.StateStored, end, match.EndStopped
	m.Progress.Until, m.Progress.Sealed, m.Progress.Written = end, true, m.Revision
	return must(m, m.Say(match.Statement{Teams: &teams}, time.Time{}))
}

// linked makes one match the continuation of another.
func linked(first, rest *match.Match) []*match.Match {
	parts := append(first.AllParts(), rest.AllParts()...)
	first.SetParts(parts)
	rest.SetParts(parts)
	return []*match.Match{first, rest}
}

func (n *node) insert(matches ...*match.Match) {
	ctx := n.t.Context()
	must(0, n.parts.Catalog.Update(ctx, "one", func(tx *catalog.Tx) error {
		for _, m := range matches {
			if err := tx.Insert(ctx, m); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (u *user) correct(id, correction string) {
	u.node.t.Helper()
	u.json(new(mvdv1.Match), http.MethodPatch, matchPath(id), `{"correction": `+correction+`}`)
}

// columns returns some columns of a CSV file, with a space between cells and "; " between rows.
func columns(file []byte, titles string) string {
	lines := must(csv.NewReader(bytes.NewReader(file)).ReadAll())
	var rows []string
	for _, line := range lines[1:] {
		var cells []string
		for title := range strings.FieldsSeq(titles) {
			cells = append(cells, line[slices.Index(lines[0], title)])
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, "; ")
}

func (u *user) wantTotals(query, titles, want string) {
	u.node.t.Helper()
	r := u.get("/v1/totals.csv?" + query)
	if r.code != http.StatusOK {
		u.node.t.Fatalf("totals of %q: %d %s", query, r.code, r.body)
	}
	if got := columns(r.body, titles); got != want {
		u.node.t.Errorf("totals of %q, as %s:\n got %s\nwant %s", query, titles, got, want)
	}
}

var (
	longAgo    = time.Date(2020, 1, 31, 21, 0, 0, 0, time.UTC)
	alphaBravo = [2]string{"Alpha", "Bravo"}
)

func TestTotalsOfASeason(t *testing.T) {
	t.Parallel()
	for name, database := range databases {
		t.Run(name, func(t *testing.T) {
			n := startNode(t, func(s *setup) { s.database = database(t) })
			admin := n.admin()
			crashed, renamed := madeUpGame("dm3", 9, 0, "Ann", "Bob"), madeUpGame("dm3", 4, 2, "Annie", "Bob")
			crashed.Games[0].Finished, renamed.Games[0].Players[0].OtherNames = false, []string{"Ann"}
			noDamage := madeUpGame("dm1", 1, 1, "annie", "=Cy")
			noDamage.Games[0].Players[1].DamageGiven = nil
			other := madeUpMatch("other", [2]string{"alpha", "Charlie"}, longAgo.Add(-time.Hour), noDamage)
			other.Labels["season"] = "3"
			n.insert(other, madeUpMatch("final", alphaBravo, longAgo,
				madeUpGame("dm1", 5, 3, "Ann", "Bob"), madeUpGame("dm2", 7, 6, "Bob", "Ann"), crashed, renamed))

			const all = "name matches matchWins games wins draws kills deaths damage accuracy"
			admin.wantTotals("label=season=4", all+" otherNames", "Annie 1 1 3 2 0 15 12 1500 0.2500 Ann; Bob 1 0 3 1 0 12 15 1200 0.2500 ")
			admin.wantTotals("table=teams", all, "Alpha 2 1 4 2 1 16 13 1600 0.2500; Bravo 1 0 3 1 0 12 15 1200 0.2500; Charlie 1 0 1 0 1 1 1  0.2500")
			admin.wantTotals("player=cy", "name damage gamesWithDamage", "'=Cy  0; annie 100 1")
			admin.wantTotals("map=DM2", "name games wins kills", "Bob 1 1 7; Annie 1 0 6")
			admin.wantTotals("until=2019-01-01", "name", "")
			if r := admin.get("/v1/totals?player=cy"); bytes.Count(r.body, []byte(`"damage"`)) != 2 || bytes.Count(r.body, []byte(`"kills"`)) != 4 {
				t.Errorf("only one player and one team have a known damage: %s", r.body)
			}

			admin.correct("final", `{"kind": "CORRECTION_KIND_VOID", "game": 1}`)
			admin.correct("final", `{"kind": "CORRECTION_KIND_SCORE", "game": 4, "scores": {"Alpha": 1}}`)
			admin.correct("final", `{"kind": "CORRECTION_KIND_FORFEIT", "add": true, "winner": "Bravo"}`)
			admin.wantTotals("label=season=4&table=teams", "name matchWins games wins kills gamesWithKills", "Bravo 1 3 3 9 2; Alpha 0 3 0 10 2")
			admin.wantTotals("label=season=4", "name games wins kills", "Bob 2 2 9; Annie 2 0 10")

			must(admin.DeleteMatch(t.Context(), &mvdv1.DeleteMatchRequest{MatchId: "other"}))
			admin.wantTotals("", "name games", "Bob 2; Annie 2")
			wantReply(t, admin.get("/v1/totals?lable=x"), http.StatusBadRequest, "unknown parameter")
			wantReply(t, admin.get("/v1/totals.csv?lable=x"), http.StatusBadRequest, "unknown parameter")
			wantReply(t, admin.get("/v1/totals.csv?table=maps"), http.StatusBadRequest, "players or teams")
		})
	}
}

func TestTotalsAgreeWithTheGamesLog(t *testing.T) {
	t.Parallel()
	admin := startNode(t).admin()
	must(admin.Import(t.Context(), "warm-up.mvd", nil, bytes.NewReader(testbed.Game(t, "warm-up"))))
	totals := must(admin.GetTotals(t.Context(), &mvdv1.GetTotalsRequest{}))
	deaths, merman := 0, ""
	for _, p := range totals.GetPlayers() {
		if deaths += int(p.GetDeaths()); p.GetName() == "Merman" {
			merman += fmt.Sprint(p.GetGames(), p.GetKills(), p.GetDeaths())
		}
	}
	if deaths != 54 || merman != "1 10 12" || len(totals.GetTeams()) != 0 {
		t.Errorf("got %d deaths, %q for the player who reconnects, and the teams %v", deaths, merman, totals.GetTeams())
	}
}

func TestAContinuationCountsOnceWithItsMatch(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	first := madeUpMatch("final", alphaBravo, longAgo, madeUpGame("dm1", 5, 3, "Ann", "Bob"))
	rest := madeUpMatch("final-2", alphaBravo, longAgo.Add(time.Hour), madeUpGame("dm2", 2, 1, "Ann", "Bob"))
	rest.Labels["late"] = "yes"
	linked(first, rest)
	n.insert(first)
	n.insert(rest)
	admin := n.admin()
	for _, query := range []string{"", "label=late", "until=2020-01-31T21:00"} {
		admin.wantTotals(query, "name matches games kills", "Ann 1 2 7; Bob 1 2 4")
	}
}

func TestAReadersTotalsAreDelayedAndPublic(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.LiveDelay = 5 * time.Minute })
	admin := n.admin()
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	n.insert(madeUpMatch("final", alphaBravo, match.Now(), madeUpGame("dm1", 5, 3, "Ann", "10.1.2.3"), madeUpGame("dm2", 9, 0, "Ann", "Late")))
	admin.correct("final", `{"kind": "CORRECTION_KIND_VOID", "game": 1}`)

	admin.wantTotals("", "name games matchWins kills", "Ann 1 1 9; Late 1 0 0")
	reader.wantTotals("", "name games matchWins kills", "Ann 1 0 5; *** 1 0 3")
	reader.wantTotals("player=late", "name", "")

	// A correction is delayed too, however old its match is.
	n.insert(madeUpMatch("old", alphaBravo, longAgo, madeUpGame("dm1", 5, 3, "Cy", "Dee")))
	admin.correct("old", `{"kind": "CORRECTION_KIND_FORFEIT", "game": 1, "winner": "Bravo"}`)
	admin.wantTotals("player=dee", "name wins", "Dee 1; Cy 0")
	reader.wantTotals("player=dee", "name wins", "Cy 1; Dee 0")

	// So is a continuation.
	first := madeUpMatch("long", alphaBravo, longAgo, madeUpGame("dm1", 5, 3, "Eve", "Fay"))
	n.insert(linked(first, madeUpMatch("long-2", alphaBravo, match.Now(), madeUpGame("dm2", 2, 1, "Eve", "Fay")))...)
	admin.wantTotals("player=eve&until=2021-01-01", "name games", "Eve 2; Fay 2")
	reader.wantTotals("player=eve&until=2021-01-01", "name games", "Eve 1; Fay 1")

	n.load.behind.Store(true)
	wantReply(t, reader.get("/v1/totals"), http.StatusTooManyRequests, shedMessage)
}

func TestMergedNamesOutliveTheCatalog(t *testing.T) {
	t.Parallel()
	store := must(local.New(t.TempDir()))
	start := func() *user {
		n := startNode(t, func(s *setup) { s.store = store })
		n.insert(madeUpMatch("a", alphaBravo, longAgo, madeUpGame("dm1", 5, 3, "[T]Ann", "Bob")),
			madeUpMatch("b", alphaBravo, longAgo, madeUpGame("dm1", 2, 1, "ann2", "Bob")))
		return n.admin()
	}
	admin := start()
	wantReply(t, admin.http(http.MethodPost, "/v1/names:merge", `{"name": "Ann", "otherNames": ["^1[t]^7ann", "ANN2 "]}`), http.StatusOK, "ANN2")
	admin.wantTotals("", "name games kills otherNames", "Ann 2 7 [T]Ann, ann2; Bob 2 4 ")

	other := start() // with a catalog that has never heard of it
	other.wantTotals("", "name games", "Ann 2; Bob 2")
	wantReply(t, other.get("/v1/names"), http.StatusOK, "[t]ann")
	must(other.SplitName(t.Context(), &mvdv1.SplitNameRequest{Name: "ann2"}))
	admin.wantTotals("", "name games", "Ann 1; ann2 1; Bob 2")

	_, err := admin.SplitName(t.Context(), &mvdv1.SplitNameRequest{Name: "ann2"})
	wantCode(t, err, codes.NotFound, "is not merged")
	_, err = admin.MergeNames(t.Context(), &mvdv1.MergeNamesRequest{Name: "Bob", OtherNames: []string{"^1bob"}})
	wantCode(t, err, codes.InvalidArgument, "needs two")
}
