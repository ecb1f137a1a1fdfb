package browser

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"testing"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// site is a service with an admin, whose token is called anna.
type site struct {
	*mvdtest.Server
	t      *testing.T
	secret string
	admin  *mvdclient.Client
}

var twoPlayers = toygame.Game{Map: "q3dm17", Players: []string{"^1Sarge", "Doom"}}

// fullServer has 64 players, some with the longest of names.
func fullServer() toygame.Game {
	game := toygame.Game{Map: "oa_Bases7"}
	for slot := range 64 {
		game.Players = append(game.Players, fmt.Sprintf("^%dWanderer%.*s%d", slot%8, slot%4*7, "WWWWWWWWWWWWWWWWWWWWW", slot))
	}
	return game
}

func startSite(t *testing.T, flags ...string) *site {
	s := &site{Server: mvdtest.StartServer(t, mvdtest.Options{Flags: flags}), t: t}
	first := &mvdv1.CreateTokenRequest{Name: "anna", Role: mvdv1.Role_ROLE_ADMIN}
	s.secret = must(mvdtest.Connect(t, s.GRPC).CreateToken(t.Context(), first)).GetSecret()
	s.admin = must(mvdclient.Dial(s.GRPC, mvdclient.Options{Token: s.secret}))
	t.Cleanup(func() { _ = s.admin.Close() })
	return s
}

// run runs a test in a new tab.
func (s *site) run(name string, test func(*testing.T, *tab)) {
	s.t.Run(name, func(t *testing.T) { test(t, openTab(t, s.URL)) })
}

func (s *site) token(name string, role mvdv1.Role) *mvdv1.CreateTokenResponse {
	return must(s.admin.CreateToken(s.t.Context(), &mvdv1.CreateTokenRequest{Name: name, Role: role}))
}

func (s *site) store(id string, file []byte, labels map[string]string) {
	must(s.admin.Import(s.t.Context(), id+".mvd", labels, bytes.NewReader(file)))
}

// serve plays a game on a game server until the test ends. The function that it returns cuts the server off sooner.
func (s *site) serve(serverID string, game toygame.Game) (lose func()) {
	ctx, quit := context.WithCancel(s.t.Context())
	var server sync.WaitGroup
	s.t.Cleanup(server.Wait)
	server.Go(func() { // it ends by being cancelled
		_, _ = playback.Play(ctx, s.admin, game.Source(1e6), playback.Options{ServerID: serverID, Speed: 1, ConnectLimit: testbed.Patience})
	})
	testbed.Eventually(s.t, "frames from "+serverID, func() bool {
		for _, other := range must(s.admin.ListServers(ctx, &mvdv1.ListServersRequest{})).GetServers() {
			if other.GetServerId() == serverID && other.GetLastFrameAge() != nil {
				return true
			}
		}
		return false
	})
	return quit
}

func (s *site) start(serverID, id string) {
	must(s.admin.StartMatch(s.t.Context(), &mvdv1.StartMatchRequest{ServerId: serverID, MatchId: id}))
}

func (s *site) awaitState(id string, state mvdv1.MatchState) {
	testbed.Eventually(s.t, fmt.Sprint(id, " to be ", state), func() bool {
		return must(s.admin.GetMatch(s.t.Context(), &mvdv1.GetMatchRequest{MatchId: id})).GetMatch().GetState() == state
	})
}
