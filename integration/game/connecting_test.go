package game

import (
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed/game"
)

// The recording starts while the real game client is connecting. The player appears on entering the game.
func TestPlayerWhoIsConnectingAppearsOnEntering(t *testing.T) {
	t.Parallel()
	s := startService(t)
	g := game.Start(t, game.Options{Addr: s.GRPC, Listen: true, Map: "oa_dm1"})
	player := g.Join("Latecomer")
	g.AwaitLine("ClientConnect: 0")
	player.Freeze()
	if strings.Contains(g.Command("sv_mvdrecord m"), "ClientBegin") || strings.Contains(g.Log(), "ClientBegin") {
		t.Fatal("the player entered before it could be held")
	}
	g.RunFrames(5)
	player.Thaw()
	g.AwaitLine("ClientBegin: 0")
	player.Kill()
	for _, command := range []string{"echo", "clientkick 0"} {
		g.Command(command)
		g.RunFrames(5)
	}
	g.Command("sv_mvdstop")

	r := s.recording("m")
	r.wantEveryFrame(t)
	r.wantPlayers(t, []string{"Latecomer"})
	var presence []bool
	r.each(t, func(f *demo.Frame) {
		presence = append(presence, f.Player(0) != nil)
		if (f.Player(0) != nil) != (f.Entity(0) != nil) {
			t.Errorf("frame %d has only one of the player and its entity", f.Number)
		}
	})
	if presence = slices.Compact(presence); !slices.Equal(presence, []bool{false, true, false}) {
		t.Errorf("the player's presence went %v", presence)
	}
}
