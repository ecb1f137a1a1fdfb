package game

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed/game"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const resultInLog = "red:%d  blue:%d"

var (
	loggedResult = regexp.MustCompile(`red:-?\d+  blue:-?\d+`)
	loggedKill   = regexp.MustCompile(`Kill: \d+ \d+ \d+:`)
)

// Two games are played to different limits on one map, and a third is cut short by the stop.
func TestARematchHasTheResultInTheGamesLog(t *testing.T) {
	t.Parallel()
	s := startService(t)
	g := game.Start(t, game.Options{Addr: s.GRPC, Cvars: map[string]string{
		"g_gametype": "3", "fraglimit": "1", "g_doWarmup": "0", "g_rockets": "1", "nextmap": "", "sv_mvdpreroll": "0",
	}})
	_, err := s.api.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "arena", MatchId: "final"})
	must(t, err)
	s.awaitRecording("final")
	g.AddBots(6)
	for games := 1; games <= 2; games++ {
		g.FastForward("a game ended", func() bool { return len(loggedResult.FindAllString(g.Log(), -1)) >= games })
		g.RunFrames(5)
		g.Command(fmt.Sprintf("set fraglimit %d; map_restart 0", 3*games*games))
	}
	g.RunFrames(10)
	_, err = s.api.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "final"})
	must(t, err)
	teams := s.awaitState("final", mvdv1.MatchState_MATCH_STATE_STORED).GetRecordings()[0].GetTeams()

	levels := strings.Split(g.Log(), "InitGame:")[1:]
	for i, level := range levels[:2] {
		var got stats.Stats
		code, body := s.Get(fmt.Sprint("/v1/matches/final/recordings/1/stats?game=", i+1))
		if code != http.StatusOK {
			t.Fatalf("%d %s", code, body)
		}
		must(t, json.Unmarshal(body, &got))
		result, kills := fmt.Sprintf(resultInLog, got.Teams[0].Score, got.Teams[1].Score), len(loggedKill.FindAllString(level, -1))
		if !got.Ended || !strings.Contains(level, result) || len(got.Kills) != kills {
			t.Errorf("game %d has %q and %d kills, and the log has %q and %d", i+1, result, len(got.Kills), loggedResult.FindString(level), kills)
		}
	}
	if got := fmt.Sprintf(resultInLog, teams[0].GetScore(), teams[1].GetScore()); got != loggedResult.FindString(levels[1]) {
		t.Errorf("the match has %q, and the log has %q", got, loggedResult.FindAllString(g.Log(), -1))
	}
}
