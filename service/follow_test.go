package service

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/catalog"
	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func TestFeedFollowsTheTeamsThroughAChangeOfSides(t *testing.T) {
	t.Parallel()
	bot := startNode(t).as("")
	must(bot.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "one", MatchId: "m", Teams: &mvdv1.TeamNames{Red: "Owls", Blue: "Bats"}}))
	stream := must(bot.FollowMatch(t.Context(), &mvdv1.FollowMatchRequest{MatchId: "m", OmitFrames: true}))
	must(stream.Recv())
	log := must(bot.OpenLog(t.Context(), "one", mvdclient.LogOptions{Wait: true}))
	play := func(game toygame.Game, frames int, ends bool, want string) {
		t.Helper()
		must(0, log.BeginMap(game.Header()))
		for n := range frames {
			f := game.Frame(n)
			if ends && n == frames-10 {
				f.Configstrings = []demo.Configstring{{Index: demo.ConfigIntermission, Value: []byte("1")}}
			}
			must(0, log.WriteFrame(f))
		}
		var r *mvdv1.FollowMatchResponse
		for r.GetMap() != game.Map || ends && r.GetPhase() != mvdv1.GamePhase_GAME_PHASE_INTERMISSION {
			r = must(stream.Recv())
		}
		names, series := r.GetTeamNames(), r.GetSeries()
		if got := fmt.Sprint(r.GetPhase(), " ", names.GetRed(), " ", series[0].GetScore(), ":", series[1].GetScore(), " ", names.GetBlue()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	play(toygame.Game{Map: "first", Players: []string{"Ann", "Bob"}}, 100, true, "GAME_PHASE_INTERMISSION Owls 1:0 Bats")
	play(toygame.Game{Map: "second", Players: []string{"Bob", "Ann"}}, 20, false, "GAME_PHASE_PLAYING Bats 0:1 Owls")
}

func TestTheOverlayDoesNotCallAMatchOverWhileItsServerIsLost(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	bot := n.as("")
	must(bot.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "one", MatchId: "m"}))
	must(n.parts.Catalog.Change(t.Context(), must(n.parts.Catalog.Match(t.Context(), "m")), func(tx *catalog.Tx, m *catalog.Match) error {
		return tx.Apply(t.Context(), m, func(m *catalog.Match) { m.Lapse(catalog.EndServerLost, catalog.Now()) })
	}))
	wantReply(t, bot.get("/viewer/matches/m/scoreboard"), http.StatusOK, `"waiting"`)
	must(bot.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "m"}))
	wantReply(t, bot.get("/viewer/matches/m/scoreboard"), http.StatusOK, `"over"`)
}

func TestOverlaysDelayCanOnlyBeLengthened(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, time.Hour })
	admin, browser := n.admin(), n.as("")
	admin.record("fresh", duel)
	board := func(delay time.Duration, query string) string {
		_, secret, _ := strings.Cut(admin.link(&mvdv1.CreateLinkRequest{MatchId: "fresh", Overlay: true, Delay: durationpb.New(delay)}).GetUrl(), "link=")
		return must(bufio.NewReader(openStream(browser, "/guest/"+secret+"/viewer/matches/fresh/scoreboard"+query)).ReadString('\n'))
	}
	for _, c := range []struct {
		link        time.Duration
		query, want string
	}{
		{0, "", `"over"`}, {0, "?delay=600", `"waiting"`}, {0, "?delay=10:00", `"waiting"`}, {time.Hour, "?delay=0s", `"waiting"`},
		{0, "?delay=-1", "up to a day"}, {0, "?delay=NaN", "up to a day"}, {0, "?delay=25h", "up to a day"},
	} {
		if got := board(c.link, c.query); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	wantReply(t, browser.get("/viewer/matches/fresh/scoreboard?delay=2h"), http.StatusForbidden, "needs a link")
}
