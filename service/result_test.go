package service

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage/local"
)

func TestResultAndCorrectionsOverHTTP(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.LiveDelay = time.Nanosecond })
	admin := n.admin()
	must(admin.Import(t.Context(), "final.mvd", nil, bytes.NewReader(testbed.Game(t, "warm-up"))))
	m := new(mvdv1.Match)
	admin.json(m, http.MethodPatch, matchPath("final"), `{"teams": {"red": "Alpha", "blue": "Beta"}}`)
	game := m.GetResult().GetGames()[0]
	merman := game.GetPlayers()[slices.IndexFunc(game.GetPlayers(), func(p *mvdv1.GamePlayer) bool { return p.GetName() == "Merman" })]
	if m.GetResult().GetWinner() != "Beta" || game.GetSides()[0].GetScore() != 18 || game.GetSides()[1].GetScore() != 27 ||
		merman.GetKills() != 10 || merman.GetDeaths() != 12 || merman.GetSide() == "" || merman.Shots == nil {
		t.Errorf("got %v", m.GetResult())
	}

	const correction = `{"correction": {"kind": "CORRECTION_KIND_FORFEIT", "game": 1, "winner": "Alpha", "reason": "a ringer", "by": "somebody else"}}`
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	for _, u := range []*user{reader, admin.invite(mvdv1.Role_ROLE_REFEREE)} {
		wantReply(t, u.http(http.MethodPatch, matchPath("final"), correction), http.StatusForbidden, "")
	}
	wantReply(t, admin.http(http.MethodPatch, matchPath("final"), strings.Replace(correction, "Alpha", "Gamma", 1)), http.StatusBadRequest, "the sides are")
	admin.json(m, http.MethodPatch, matchPath("final"), correction)
	r := reader.match("final").GetResult()
	if made := r.GetCorrections()[0]; r.GetWinner() != "Alpha" || !r.GetGames()[0].GetCorrected() || made.GetBy() != "first" || made.GetTime() == nil {
		t.Errorf("got %v", r)
	}
}

func TestASecondStartDoesNotDropItsTeams(t *testing.T) {
	t.Parallel()
	bot := startNode(t).as("")
	start := func(teams string) reply {
		return bot.http("POST", "/v1/matches", `{"serverId": "one", "matchId": "m", "teams": {`+teams+`}}`)
	}
	const owls = `"red": "Owls ", "blue": "Bats"`
	wantReply(t, start(""), http.StatusOK, `"m"`)
	wantReply(t, start(owls), http.StatusOK, `"Owls"`)
	wantReply(t, start(`"red": "Cows", "blue": "Pigs"`), http.StatusConflict, "not with these teams")
	bot.http("PATCH", "/v1/matches/m", `{"teams": {"red": "Night Owls", "blue": "Bats"}}`)
	wantReply(t, start(owls), http.StatusOK, `"Night Owls"`)
}

func TestReadersSeeNamesAndCorrectionsOnlyAfterTheDelay(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.LiveDelay = time.Hour })
	admin := n.admin()
	reader := admin.invite(mvdv1.Role_ROLE_READER)
	admin.importOld("old", nil)
	admin.record("fresh", duel)
	wantReply(t, admin.http(http.MethodPost, "/v1/matches", `{"serverId": "two", "matchId": "next", "teams": {"red": "Early", "blue": "Birds"}}`), http.StatusOK, "Early")
	for _, id := range []string{"old", "fresh", "next"} {
		const update = `{"teams": {"red": "Secret", "blue": "Other"}, "redSides": [{"map": "q3dm6", "team": "Secret"}],
			"correction": {"kind": "CORRECTION_KIND_FORFEIT", "add": true, "winner": "Secret"}}`
		wantReply(t, admin.http(http.MethodPatch, matchPath(id), update), http.StatusOK, "Secret")
	}
	if r := reader.get("/v1/matches"); r.says("Secret") || r.says("FORFEIT") || !r.says("Early") {
		t.Errorf("a reader's list is %s", r.body)
	}
	if fresh := reader.match("fresh"); fresh.GetResult() != nil || fresh.GetDuration().AsDuration() != 0 || len(fresh.GetRecordings()[0].GetPlayers()) > 0 {
		t.Errorf("a reader gets %v", fresh)
	}
	if games := reader.match("old").GetResult().GetGames(); len(games) != 1 || games[0].GetStatus() != mvdv1.GameStatus_GAME_STATUS_UNFINISHED {
		t.Errorf("a reader gets %v", games)
	}
}

func TestARefereeCutsAClipFromARunningMatch(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.LiveDelay = time.Hour })
	admin := n.admin()
	referee, reader := admin.invite(mvdv1.Role_ROLE_REFEREE), admin.invite(mvdv1.Role_ROLE_READER)
	duel.Serve(t, admin.Client, "one")
	wantReply(t, admin.start("one", "final"), http.StatusOK, "")
	m := referee.await("final", recording)
	if len(m.GetRecordings()[0].GetPlayers()) != 2 || m.GetDuration().AsDuration() <= 0 || len(referee.list("player=sarge")) != 1 || len(reader.list("player=sarge")) > 0 {
		t.Errorf("got %v, and a reader finds %q", m, reader.list("player=sarge"))
	}

	const route = "/v1/matches/final/recordings/1"
	testbed.Eventually(t, "a second of play", func() bool { return referee.get(route+"?from=1s").code == http.StatusOK })
	clips := map[string][]byte{}
	for _, query := range []string{"format=mvd", "public", "format=tvd", "format=dm_68&player=sarge", "format=dm_71&player=0", "format=urtdemo&player=0", "format=csv&player=doom"} {
		query = route + "?from=0.2s&to=0.8s&" + query
		r := referee.get(query)
		wantReply(t, r, http.StatusOK, "")
		wantReply(t, reader.get(query), http.StatusConflict, "not released")
		clips[query] = r.body
	}
	wantReply(t, referee.get(route), http.StatusConflict, "not stored yet")
	wantReply(t, referee.get(route+"?from=1h"), http.StatusBadRequest, "the recording lasts")
	soFar := referee.get(route + "?from=0").body
	if must(demo.Verify(bytes.NewReader(soFar), int64(len(soFar)))).Summary.Frames <= 20 || !strings.Contains(toygame.Said(t, soFar), toygame.TeamChat) {
		t.Error("the recording so far is not whole")
	}

	must(admin.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "final"}))
	admin.await("final", stored)
	// An .mvd also has times of day, which are rounded by what comes after the clip. So compare only its frames.
	frames := func(file []byte) []byte {
		if !bytes.HasPrefix(file, []byte("MVD1")) {
			return file
		}
		var tvd bytes.Buffer
		must(0, export.Write(t.Context(), &tvd, bytes.NewReader(file), int64(len(file)), export.Options{Format: export.TVD}))
		return tvd.Bytes()
	}
	for query, early := range clips {
		if !bytes.Equal(frames(early), frames(referee.get(query).body)) {
			t.Errorf("%s differs once the recording is stored", query)
		}
	}
}

func TestARunningMatchOnAnotherNode(t *testing.T) {
	t.Parallel()
	database, store := pgtest.Database(t), must(local.New(t.TempDir()))
	shared := func(s *setup) { s.database, s.store = database, store }
	here, there := startNode(t, shared).as(""), startNode(t, shared).as("")
	wantReply(t, there.start("one", "final"), http.StatusOK, "")
	toygame.Game{Map: "q3dm6", Players: duel.Players, Renames: "Major"}.Serve(t, here.Client, "one")
	testbed.Eventually(t, "the new name", func() bool { return len(there.list("player=major")) == 1 })
	if players := there.match("final").GetRecordings()[0].GetPlayers(); len(players) != 2 || players[0].GetName() != "Major" {
		t.Errorf("the players are %v", players)
	}
	testbed.Eventually(t, "a clip", func() bool {
		return there.get("/v1/matches/final/recordings/1?from=0.5s&format=dm_68&player=major").code == http.StatusOK
	})
}
