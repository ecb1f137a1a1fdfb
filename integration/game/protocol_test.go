package game

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

type stream = mvdv1.RecorderService_StreamFramesServer

// scripted answers as no healthy single node does. Its script gets the streams numbered from 1.
type scripted struct {
	mvdv1.UnimplementedRecorderServiceServer
	streams atomic.Int32
	script  func(int32, stream) error
}

func (s *scripted) StreamFrames(call stream) error { return s.script(s.streams.Add(1), call) }

func startScripted(t *testing.T, script func(int32, stream) error) string {
	t.Helper()
	listener, err := net.Listen("tcp", testbed.FreeAddr(t))
	must(t, err)
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	mvdv1.RegisterRecorderServiceServer(server, &scripted{script: script})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

// answer replies to each request until the client closes its side.
func answer(call stream, reply func(*mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse) error {
	for {
		request, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = call.Send(reply(request))
		}
		if err != nil {
			return err
		}
	}
}

func TestFullClientGivesUpReceivedEntriesAndResumesFromTheirState(t *testing.T) {
	t.Parallel()
	var log []*mvdv1.Entry
	logged, resumed := make(chan struct{}), make(chan *mvdv1.Hello, 1)
	addr := startScripted(t, func(number int32, call stream) error {
		if number == 1 {
			defer close(logged)
			// Nothing becomes durable, and the stream ends with OK all the same.
			return answer(call, func(request *mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse {
				for _, entry := range request.GetEntries() {
					if entry.GetHeartbeat() == nil {
						log = append(log, entry)
					}
				}
				return &mvdv1.StreamFramesResponse{Received: uint64(len(log))}
			})
		}
		return answer(call, func(request *mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse {
			if number == 2 && request.GetHello() != nil {
				resumed <- request.GetHello()
			}
			return &mvdv1.StreamFramesResponse{Durable: 1 << 60, Received: 1 << 60} // too eager
		})
	})
	cclient.Play(t, cclient.Options{Addr: addr, File: capture(t, "restarts"), BufferSize: smallestBuffer, Match: "m", Drop: true, Speed: 30, Variant: cclient.Address})

	<-logged
	hello := <-resumed
	if hello.GetFirstSequence() < 100 {
		t.Fatalf("it resumed at entry %d, so it gave nothing up", hello.GetFirstSequence())
	}
	var state wire.State
	for _, entry := range log[:hello.GetFirstSequence()-1] {
		must(t, state.Fold(entry))
	}
	if !proto.Equal(hello.GetBase(), state.Base()) {
		t.Error("the base is not the state after the entries that were given up")
	}
	if open := hello.GetOpenStarts(); len(open) != 1 || !proto.Equal(open[0], log[1]) {
		t.Errorf("the open starts are %v, want %v", open, log[1])
	}
}

func TestClientSendsFewerMessagesWhenAskedButAtLeastTwoASecond(t *testing.T) {
	t.Parallel()
	var messages, spanUS atomic.Int64
	addr := startScripted(t, func(_ int32, call stream) error {
		return answer(call, func(request *mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse {
			if slices.ContainsFunc(request.GetEntries(), func(e *mvdv1.Entry) bool { return e.GetFrame() != nil }) {
				messages.Add(1)
				spanUS.Store(request.GetClockUs())
			}
			return &mvdv1.StreamFramesResponse{Durable: 1 << 60, BatchMs: 60_000}
		})
	})
	cclient.Play(t, cclient.Options{Addr: addr, File: capture(t, "duel"), Frames: 120, Speed: 1, Variant: cclient.Address})
	// A few more go before the first answer and at the end. Heartbeats alone would make it one a second.
	if got, due := messages.Load(), spanUS.Load()/500_000; got > due+4 || got < 7 {
		t.Errorf("%d messages had frames in %d ms", got, spanUS.Load()/1000)
	}
}

func TestRefusalsAreRetriedOrFinalByTheirStatus(t *testing.T) {
	t.Parallel()
	for code, wantStatus := range map[codes.Code]int{
		codes.Unavailable: 0, codes.ResourceExhausted: 0, codes.Internal: 0, codes.Aborted: 0, codes.PermissionDenied: 0,
		codes.InvalidArgument: 1, codes.FailedPrecondition: 1,
	} {
		t.Run(code.String(), func(t *testing.T) {
			t.Parallel()
			addr := startScripted(t, func(number int32, call stream) error {
				if number == 1 {
					return status.Error(code, "100% no\nquit") // trailers only
				}
				return answer(call, func(*mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse {
					return &mvdv1.StreamFramesResponse{Durable: 1 << 60}
				})
			})
			player := cclient.Start(t, cclient.Options{Addr: addr, File: capture(t, "duel"), Frames: 5, Variant: cclient.Address})
			wantExit(t, player, wantStatus)
			awaitLog(player, "100% no quit")
		})
	}
}

func TestLogThatIsRefusedForGoodIsSpilledAndCanBeDeliveredLater(t *testing.T) {
	t.Parallel()
	addr := startScripted(t, func(_ int32, call stream) error {
		for {
			request, err := call.Recv()
			if err != nil {
				return err
			}
			if slices.ContainsFunc(request.GetEntries(), func(e *mvdv1.Entry) bool { return e.GetMapEnd() != nil }) {
				return status.Error(codes.InvalidArgument, "a fault of the service")
			}
			_ = call.Send(&mvdv1.StreamFramesResponse{})
		}
	})
	spill := t.TempDir()
	wantExit(t, cclient.Start(t, cclient.Options{Addr: addr, File: capture(t, "edges"), Match: "m", Spill: spill, Variant: cclient.Address}), 1)

	s := startService(t)
	cclient.Play(t, cclient.Options{Addr: s.GRPC, Spill: spill})
	s.recording("m").wantEngineBytes(t, "edges")
}

func TestGameBeginsANewRunOnceAfterARefusalForGood(t *testing.T) {
	t.Parallel()
	var automaticStarts atomic.Int32
	addr := startScripted(t, func(_ int32, call stream) error {
		for {
			request, err := call.Recv()
			if err != nil {
				return err
			}
			if slices.ContainsFunc(request.GetEntries(), func(e *mvdv1.Entry) bool { return e.GetStart() != nil }) {
				automaticStarts.Add(1)
				return status.Error(codes.InvalidArgument, "a fault of the service")
			}
		}
	})
	g := game.Start(t, game.Options{Addr: addr, Cvars: map[string]string{"sv_mvdauto": "1", "sv_mvdspill": t.TempDir()}})
	awaitRuns := func(n int) {
		g.Await("a run had failed and was spilled", func() bool { return strings.Count(g.Log(), "entries are kept in") >= n })
		g.RunFrames(10)
		if status := g.Command("sv_mvdstatus"); int(automaticStarts.Load()) != n || !strings.Contains(status, "recording is off until") {
			t.Fatalf("%d runs began, want %d, and the status is\n%s", automaticStarts.Load(), n, status)
		}
	}
	awaitRuns(2)
	g.Command("map_restart 0")
	awaitRuns(3)
}

// As when its disk is full. A crash of the game would take all that is only in memory.
func TestSpillsWhileTheServiceAnswersButTakesNothing(t *testing.T) {
	t.Parallel()
	addr := startScripted(t, func(_ int32, call stream) error {
		return answer(call, func(*mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse {
			return &mvdv1.StreamFramesResponse{Durable: 3, Received: 3}
		})
	})
	spill := t.TempDir()
	player, input := startFed(t, cclient.Options{Addr: addr, Spill: spill})
	input.feed(0.01)
	player.Await("it spilled", func() bool { return len(spillFiles(t, spill)) > 0 })
}

func TestIdleClientSendsHeartbeatsThatVouchForTime(t *testing.T) {
	t.Parallel()
	entries := make(chan *mvdv1.Entry, 1000)
	addr := startScripted(t, func(_ int32, call stream) error {
		return answer(call, func(request *mvdv1.StreamFramesRequest) *mvdv1.StreamFramesResponse {
			for _, entry := range request.GetEntries() {
				entries <- entry
			}
			return &mvdv1.StreamFramesResponse{}
		})
	})
	player, input := startFed(t, cclient.Options{Addr: addr})
	input.feed(0.01)
	var last *mvdv1.Entry
	player.Await("a heartbeat with a later time", func() bool {
		for len(entries) > 0 {
			before := last
			if last = <-entries; last.GetHeartbeat() != nil && last.GetCapturedUs() > before.GetCapturedUs() {
				return last.GetSequence() == before.GetSequence()
			}
		}
		return false
	})
}
