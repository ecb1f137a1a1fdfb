package game

import (
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/game"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// crowded is a service that takes a log up to its first start, and no further until it has room.
type crowded struct {
	room     atomic.Bool
	refusals atomic.Int32
	taken    atomic.Uint64
	skipped  atomic.Bool // a stream left an entry out
}

func (c *crowded) stream(_ int32, call stream) error {
	for {
		request, err := call.Recv()
		if err != nil {
			return nil
		}
		refused := false
		for _, e := range request.GetEntries() {
			if refused = e.GetStart() != nil && !c.room.Load(); refused {
				break
			}
			if e.GetSequence() > c.taken.Load()+1 {
				c.skipped.Store(true)
			}
			c.taken.Store(max(c.taken.Load(), e.GetSequence()))
		}
		if err := call.Send(&mvdv1.StreamFramesResponse{Durable: c.taken.Load(), Received: c.taken.Load()}); err != nil {
			return err
		}
		if refused {
			c.refusals.Add(1)
			return status.Error(codes.ResourceExhausted, "too many matches")
		}
	}
}

func consoleLines(g *game.Server) []string {
	return regexp.MustCompile(`(?m)^mvd: .*`).FindAllString(g.Log(), -1)
}

func TestStartThatWaitsForRoomIsKeptAndReportedOnce(t *testing.T) {
	t.Parallel()
	var service crowded
	addr := startScripted(t, service.stream)
	g := game.Start(t, game.Options{Addr: addr})
	g.AwaitLine("mvd: connected")
	g.Command("sv_mvdrecord final")
	g.Await("it asked again and again", func() bool { return service.refusals.Load() >= 5 })
	g.RunFrames(2)
	connected := "mvd: connected to " + addr + " as arena"
	want := []string{connected, "mvd: waiting for room at " + addr + ": too many matches; the frames are kept"}
	if got := consoleLines(g); !slices.Equal(got, want) {
		t.Errorf("the console has %q, want %q", got, want)
	}
	if status := g.Command("sv_mvdstatus"); !strings.Contains(status, "too many matches") || !strings.Contains(status, "match: unknown") {
		t.Errorf("the status is\n%s", status)
	}

	start := service.taken.Load()
	service.room.Store(true)
	g.Await("it said that the wait is over", func() bool { return strings.Count(g.Log(), connected) == 2 })
	if service.taken.Load() <= start || service.skipped.Load() {
		t.Errorf("the service has %d entries after %d, and some were left out: %v", service.taken.Load(), start, service.skipped.Load())
	}
}

func TestStartThatWaitsForRoomIsRecordedFromItsBeginning(t *testing.T) {
	t.Parallel()
	s := startService(t, "--max-matches", "1")
	_, err := s.api.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "elsewhere", MatchId: "rival"})
	must(t, err)
	g := game.Start(t, game.Options{Addr: s.GRPC})
	g.Command("sv_mvdrecord final")
	g.AwaitLine("mvd: waiting for room")
	g.RunFrames(5)
	// The whole match is played while there is no room.
	g.AddBots(2)
	g.RunFrames(20)
	g.Command("sv_mvdstop")

	_, err = s.api.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "rival"})
	must(t, err)
	r := s.recording("final")
	r.wantEveryFrame(t)
	r.wantPlayers(t, game.Bots[:2])
	if r.Players[0].Joined == 0 {
		t.Errorf("it begins after the first bot joined: %+v", r.Players)
	}
}

// After its refusal the service answers and takes nothing, so a flush that waited for it would never end.
func TestEndOfAMapDoesNotWaitForRoom(t *testing.T) {
	t.Parallel()
	var service crowded
	addr := startScripted(t, func(number int32, call stream) error {
		if number == 1 {
			return service.stream(number, call)
		}
		return answer(call, func(*mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse { return &mvdv1.StreamFramesResponse{} })
	})
	player := cclient.Start(t, cclient.Options{Addr: addr, File: capture(t, "duel"), Frames: 5, Match: "m", Spill: t.TempDir(), Flush: true})
	awaitLog(player, "flushed: 7 entries wait in")
}

func TestEarlierRunIsDeliveredWhileTheLiveOneWaitsForItsRoom(t *testing.T) {
	t.Parallel()
	s := startService(t, "--max-matches", "1")
	spill := quitDuringOutage(t, s, cclient.Options{}, cclient.ExitSpilled)
	cclient.Play(t, cclient.Options{Addr: s.GRPC, Spill: spill, File: capture(t, "edges"), Match: "next"})
	s.recording("m").wantEngineBytes(t, "restarts")
	s.recording("next").wantEngineBytes(t, "edges")
}

func TestConsoleSaysWhenTheServiceComesBackWithoutTheMatch(t *testing.T) {
	t.Parallel()
	addr := startScripted(t, func(number int32, call stream) error {
		if number > 1 {
			return answer(call, func(*mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse { return &mvdv1.StreamFramesResponse{} })
		}
		if _, err := call.Recv(); err != nil {
			return err
		}
		_ = call.Send(&mvdv1.StreamFramesResponse{MatchId: "final", Notices: []string{`recording "final"`}})
		return status.Error(codes.Unavailable, "stopping")
	})
	g := game.Start(t, game.Options{Addr: addr})
	g.AwaitLine(`mvd: "final" is no longer being recorded`)
	if status := g.Command("sv_mvdstatus"); !strings.Contains(status, "match: none") {
		t.Errorf("the status is\n%s", status)
	}
}
