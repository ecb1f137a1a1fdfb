package cluster

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/clustertest"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// The viewer's node never records the match, and the one that does is killed.
func TestFollowingFromAnotherNodeThroughAFailover(t *testing.T) {
	t.Parallel()
	const delay = 2 * time.Second
	cluster := clustertest.New(t, 3, "--live-delay", delay.String()).Start()
	viewer := mvdtest.Connect(t, cluster.Node("c").GRPC)
	ctx, cancel := context.WithTimeout(t.Context(), 2*testbed.Patience)
	defer cancel()
	_, err := viewer.StartMatch(ctx, &mvdv1.StartMatchRequest{ServerId: "s1", MatchId: "final"})
	check(t, err)
	stream, err := viewer.FollowMatch(ctx, &mvdv1.FollowMatchRequest{MatchId: "final", Public: true})
	check(t, err)
	_, err = stream.Recv()
	check(t, err)

	var seen []int32
	receive := func() error {
		reply, err := stream.Recv()
		if lag := time.Since(reply.GetCaptureTime().AsTime()); lag < delay {
			t.Errorf("a frame came after %v", lag)
		}
		for _, f := range reply.GetFrames() {
			seen = append(seen, f.GetFrame().GetServerTime())
		}
		return err
	}
	game := mvdtest.Connect(t, cluster.Node("a").GRPC+","+cluster.Node("b").GRPC).Walker("s1")
	for game.Play(200); len(seen) == 0; {
		check(t, receive())
	}
	game.Play(100)
	fleet, err := viewer.ListServers(ctx, &mvdv1.ListServersRequest{})
	check(t, err)
	cluster.Node(fleet.GetServers()[0].GetNode()).Kill()
	game.Play(100)
	game.Quit() // first, as a stop is placed only to within a message's delay
	_, err = viewer.StopMatch(ctx, &mvdv1.StopMatchRequest{MatchId: "final"})
	check(t, err)

	for err == nil {
		err = receive()
	}
	_, files := viewer.Stored("final")
	if want := mvdtest.ServerTimes(t, files[0]); !errors.Is(err, io.EOF) || len(want) != 400 || !slices.Equal(seen, want) {
		t.Errorf("the viewer got %d frames of the file's %d, and then %v", len(seen), len(want), err)
	}
}
