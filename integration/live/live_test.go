// Package live holds a real mvd-server to its promise that viewers cost a recording nothing.
package live

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strconv"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	delay = 120 * time.Second
	// heapLimit is less than the delay's frames would take in any decoded form.
	heapLimit = 48 << 20
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A match has 64 players, a delay of 120 s, and on each port a viewer that never reads. The service's
// memory stays bounded, and the recording is whole.
func TestViewersThatNeverRead(t *testing.T) {
	service := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--live-delay", delay.String()}})
	dial := func(options ...grpc.DialOption) mvdv1.RecorderServiceClient {
		conn := must(grpc.NewClient(service.GRPC, append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...))
		t.Cleanup(func() { _ = conn.Close() })
		return mvdv1.NewRecorderServiceClient(conn)
	}
	api, request := dial(), &mvdv1.FollowMatchRequest{MatchId: "big", Public: true}
	playing, stop := context.WithCancel(t.Context())
	defer stop()
	caughtUp, sent := make(chan struct{}), make(chan int, 1)
	game := loadGame(t)
	go func() { sent <- game.play(t, playing, must(api.StreamFrames(t.Context())), caughtUp) }()
	<-caughtUp
	testbed.Eventually(t, "the backlog to be recorded", func() bool { return metric(service, "mvd_frames_total") >= game.backlog() })

	deaf := must(dial(grpc.WithStaticStreamWindowSize(64<<10)).FollowMatch(t.Context(), request))
	page := must(service.Client.Get(service.URL + "/viewer/matches/big/live?public")) // its feed reads the match from the start
	defer page.Body.Close()
	keen, heap := must(api.FollowMatch(t.Context(), request)), 0
	for n, begun := 0, time.Now(); n%10 != 0 || metric(service, "mvd_live_dropped_viewers_total") == 0; n++ {
		r := must(keen.Recv())
		if lag := time.Since(r.GetCaptureTime().AsTime()); n > 0 && (lag < delay || len(r.GetPlayers()) != 64) {
			t.Fatalf("%d players came after %v", len(r.GetPlayers()), lag)
		}
		if n%10 == 0 {
			heap = max(heap, metric(service, "go_memstats_heap_alloc_bytes"))
		}
		if time.Since(begun) > testbed.Patience {
			t.Fatal("no viewer was dropped")
		}
	}
	if t.Logf("the heap reached %d MiB", heap>>20); heap > heapLimit {
		t.Errorf("that is over %d MiB", heapLimit>>20)
	}
	var err error
	for err == nil {
		_, err = deaf.Recv()
	}
	if status.Code(err) != codes.ResourceExhausted {
		t.Errorf("the dropped viewer is told: %v", err)
	}

	stop()
	frames, client := <-sent, must(mvdclient.Dial(service.GRPC, mvdclient.Options{}))
	defer client.Close()
	recordings := must(client.WaitStored(t.Context(), "big")).GetRecordings()
	if len(recordings) != 1 || int(recordings[0].GetFrames()) != frames || len(recordings[0].GetGaps()) > 0 {
		t.Errorf("of %d frames, the match has %.500v", frames, recordings)
	}
}

func metric(service *mvdtest.Server, name string) int {
	response := must(service.Client.Get(service.URL + "/metrics"))
	defer response.Body.Close()
	value := regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindSubmatch(must(io.ReadAll(response.Body)))[1]
	return int(must(strconv.ParseFloat(string(value), 64)))
}

// game is one second of a real match, to be played over and over.
type game struct {
	header demo.Header
	frames []*mvdv1.Frame
}

func loadGame(t *testing.T) *game {
	file := must(demo.NewSource(testbed.Content(t, testbed.Capture(t, "ffa-64.q3raw.zst"))))
	g := &game{header: file.Header()}
	var before, now demo.Frame
	for n := range g.header.FPS {
		must(0, file.Next(&now))
		frame := new(mvdv1.Frame)
		if wire.Changes(frame, &before, &now); n == 0 {
			wire.Whole(frame, &now)
		}
		g.frames = append(g.frames, proto.CloneOf(frame))
		before.CopyFrom(&now)
	}
	return g
}

// backlog is the frames of a whole delay.
func (g *game) backlog() int { return g.header.FPS * int(delay/time.Second) }

// play is a game server that began a delay ago, and so first sends a backlog,
// which spares the test the wait. It returns the number of frames once all are durable.
func (g *game) play(t *testing.T, ctx context.Context, stream mvdv1.RecorderService_StreamFramesClient, caughtUp chan<- struct{}) (n int) {
	ended := make(chan error)
	go func() {
		var err error
		for err == nil {
			_, err = stream.Recv()
		}
		ended <- err
	}()
	begun, frameTime := time.Now().Add(-delay), time.Second/time.Duration(g.header.FPS)
	// The clock begins at 1, since 0 stands for no reading.
	request := &mvdv1.StreamFramesRequest{
		Hello: &mvdv1.Hello{ServerId: "one", RunId: "first-run", FirstSequence: 1},
		Entries: []*mvdv1.Entry{
			{Sequence: 1, CapturedUs: 1, Body: &mvdv1.Entry_GameState{GameState: wire.GameState(g.header)}},
			{Sequence: 2, CapturedUs: 1, Body: &mvdv1.Entry_Start{Start: &mvdv1.Start{Kind: mvdv1.StartKind_START_KIND_EXACT, MatchId: []byte("big")}}},
		},
	}
	for ; ctx.Err() == nil; n++ {
		at := time.Duration(n) * frameTime
		time.Sleep(time.Until(begun.Add(at))) // the game's own pace
		frame := &mvdv1.Entry_Frame{Frame: g.frames[n%len(g.frames)]}
		request.Entries = append(request.Entries, &mvdv1.Entry{Sequence: uint64(n + 3), CapturedUs: 1 + at.Microseconds(), Body: frame})
		request.ClockUs = 1 + time.Since(begun).Microseconds()
		if stream.Send(request) != nil {
			break // Recv has the reason
		}
		if request = new(mvdv1.StreamFramesRequest); n == g.backlog() {
			close(caughtUp)
		}
	}
	if err := errors.Join(stream.CloseSend(), <-ended); !errors.Is(err, io.EOF) {
		t.Errorf("the game server's stream: %v", err)
	}
	if n <= g.backlog() {
		close(caughtUp)
	}
	return n
}
