package game

import (
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed/game"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// wantUnbroken checks that each match begins no later than the frame after the
// one before it, and that none has a gap.
func (s *service) wantUnbroken(ids ...string) {
	s.t.Helper()
	var last int32
	for i, id := range ids {
		var times []int32
		r := s.recording(id)
		r.each(s.t, func(f *demo.Frame) { times = append(times, f.ServerTime) })
		if len(r.Gaps) > 0 || i > 0 && times[0] > last+1000/game.FPS {
			s.t.Errorf("%q begins at %d ms with the gaps %v, and the match before it ends at %d ms", id, times[0], r.Gaps, last)
		}
		last = times[len(times)-1]
	}
}

func TestAutomaticRecordingGoesOnBetweenABotsMatches(t *testing.T) {
	t.Parallel()
	s := startService(t)
	g := game.Start(t, game.Options{Addr: s.GRPC, Cvars: map[string]string{"sv_mvdauto": "1"}})
	g.AddBots(2)
	awaitAutomatic := func(count int) {
		g.Await("an automatic match began", func() bool { return len(s.matchIDs()) == count })
		s.awaitRecording(s.matchIDs()[count-1])
	}
	awaitAutomatic(1)
	for i, id := range []string{"semi-final", "final"} {
		_, err := s.api.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "arena", MatchId: id})
		must(t, err)
		g.RunFrames(10)
		_, err = s.api.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: id})
		must(t, err)
		awaitAutomatic(3 + 2*i)
	}
	g.Command("sv_mvdstop")
	s.wantUnbroken(s.matchIDs()...)
}
