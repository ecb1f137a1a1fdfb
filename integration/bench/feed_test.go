package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// BenchmarkFeed times the feed with no delay, from the C client's capture of a frame to its arrival at a viewer.
func BenchmarkFeed(b *testing.B) {
	const fps, settling = 30, 3 * time.Second
	service := mvdtest.StartServer(b, mvdtest.Options{})
	api := mvdtest.Connect(b, service.GRPC)
	cclient.Start(b, cclient.Options{
		Addr: service.GRPC, Match: "m", File: testbed.Capture(b, "restarts.q3raw.zst"), Speed: 1, Frames: int(short.Seconds() * fps),
	})
	api.Await("m", "to begin", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
	stream, err := api.FollowMatch(b.Context(), &mvdv1.FollowMatchRequest{MatchId: "m", OmitFrames: true})
	must(b, err)

	var gaps, ages []time.Duration
	for began, last := time.Now(), time.Now(); ; last = time.Now() {
		r, err := stream.Recv()
		if err != nil {
			break
		}
		if r.GetCaptureTime() != nil && time.Since(began) > settling {
			gaps, ages = append(gaps, time.Since(last)), append(ages, time.Since(r.GetCaptureTime().AsTime()))
		}
	}
	if len(gaps) == 0 {
		b.Fatal("no message was timed")
	}
	spread := func(d []time.Duration) string {
		slices.Sort(d)
		return fmt.Sprintf("median %d ms, 99%% %d ms, longest %d ms", d[len(d)/2].Milliseconds(), d[len(d)*99/100].Milliseconds(), d[len(d)-1].Milliseconds())
	}
	fmt.Printf("%d messages\n  between two: %s\n  age of the newest frame: %s\n", len(gaps), spread(gaps), spread(ages))
}
