package mvdclient_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// These tests need a service that misbehaves. integration/record has the client with the real one.

var (
	errAway = status.Error(codes.Unavailable, "away")
	file    = []byte("0123456789")
)

type unreliable struct {
	mvdv1.UnimplementedRecorderServiceServer
	calls    atomic.Int32
	imported atomic.Int32
	open     chan struct{} // StreamFrames reads nothing until it is closed
	entries  []*mvdv1.Entry
	hellos   chan *mvdv1.Hello
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, options mvdclient.Options) (*unreliable, *mvdclient.Client) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	u, server := &unreliable{open: make(chan struct{}), hellos: make(chan *mvdv1.Hello, 9)}, grpc.NewServer()
	mvdv1.RegisterRecorderServiceServer(server, u)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	client, err := mvdclient.Dial(testbed.FreeAddr(t)+","+listener.Addr().String(), options)
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	return u, client
}

// DownloadRecording breaks off after every four bytes.
func (*unreliable) DownloadRecording(r *mvdv1.DownloadRecordingRequest, s mvdv1.RecorderService_DownloadRecordingServer) error {
	piece := &mvdv1.DownloadRecordingResponse{
		Data: file[r.GetOffset():min(r.GetOffset()+4, 10)], FileName: "a.mvd", SizeBytes: 10, Sha256: fmt.Sprintf("%x", sha256.Sum256(file)),
	}
	switch r.GetMatchId() {
	case "flipped":
		piece.Data = bytes.ReplaceAll(piece.GetData(), []byte("5"), []byte("x"))
	case "short":
		return s.Send(piece)
	case "refused":
		return errAway
	}
	if err := s.Send(piece); err != nil || r.GetOffset() == 8 {
		return err
	}
	return errAway
}

func TestDownload(t *testing.T) {
	_, client := connect(t, mvdclient.Options{})
	for id, want := range map[string]error{"good": nil, "flipped": mvdclient.ErrDamaged, "short": mvdclient.ErrDamaged, "refused": errAway} {
		var got bytes.Buffer
		name, err := client.Download(t.Context(), &mvdv1.DownloadRecordingRequest{MatchId: id}, &got)
		if !errors.Is(err, want) || err == nil && (name != "a.mvd" || !bytes.Equal(got.Bytes(), file)) {
			t.Errorf("%s: got %q as %q, %v", id, &got, name, err)
		}
	}
}

// WatchMatches breaks off after every event.
func (*unreliable) WatchMatches(r *mvdv1.WatchMatchesRequest, s mvdv1.RecorderService_WatchMatchesServer) error {
	cursor, _ := strconv.Atoi(r.GetCursor())
	if cursor == 3 {
		return status.Error(codes.OutOfRange, "pruned")
	}
	_ = s.Send(&mvdv1.WatchMatchesResponse{Cursor: fmt.Sprint(cursor)})
	_ = s.Send(&mvdv1.WatchMatchesResponse{Cursor: fmt.Sprint(cursor + 1), Event: mvdv1.MatchEvent_MATCH_EVENT_STORED})
	return errAway
}

func TestWatchResumes(t *testing.T) {
	_, client := connect(t, mvdclient.Options{})
	var got []string
	for e, err := range client.Watch(t.Context(), nil) {
		got = append(got, e.GetCursor()+" "+status.Code(err).String())
	}
	if want := []string{"0 OK", "1 OK", "2 OK", "3 OK", " OutOfRange"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// ListMatches has two pages, whose matches are named after the caller's token.
func (*unreliable) ListMatches(ctx context.Context, r *mvdv1.ListMatchesRequest) (*mvdv1.ListMatchesResponse, error) {
	id := strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ",")
	return &mvdv1.ListMatchesResponse{Matches: []*mvdv1.Match{{MatchId: id}}, NextPageToken: map[string]string{"": "2"}[r.GetPageToken()]}, nil
}

func TestPagesAndAFreshToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(path, []byte("\ufeffold\r\n"), 0o600))
	_, client := connect(t, mvdclient.Options{TokenFile: path})
	var got []string
	for m, err := range client.Matches(t.Context(), nil) {
		must(t, errors.Join(err, os.WriteFile(path, []byte("new"), 0o600)))
		got = append(got, m.GetMatchId())
	}
	if want := []string{"Bearer old", "Bearer new"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// GetMatch is away, then finalizing, and then has the state that the id names.
func (u *unreliable) GetMatch(_ context.Context, r *mvdv1.GetMatchRequest) (*mvdv1.GetMatchResponse, error) {
	state := mvdv1.MatchState(mvdv1.MatchState_value["MATCH_STATE_"+r.GetMatchId()])
	switch u.calls.Add(1) % 3 {
	case 1:
		return nil, errAway
	case 2:
		state = mvdv1.MatchState_MATCH_STATE_FINALIZING
	}
	return &mvdv1.GetMatchResponse{Match: &mvdv1.Match{State: state}}, nil
}

func TestWaitStored(t *testing.T) {
	_, client := connect(t, mvdclient.Options{})
	for id, want := range map[string]error{"STORED": nil, "CANCELLED": mvdclient.ErrNotStored, "FAILED": mvdclient.ErrNotStored} {
		if m, err := client.WaitStored(t.Context(), id); !errors.Is(err, want) || m.GetState().String() != "MATCH_STATE_"+id {
			t.Errorf("%s: got %v, %v", id, m, err)
		}
	}
}

func (u *unreliable) ImportMatch(s mvdv1.RecorderService_ImportMatchServer) error {
	var all []byte
	for {
		piece, err := s.Recv()
		if errors.Is(err, io.EOF) {
			u.imported.Add(1)
			return s.SendAndClose(&mvdv1.ImportMatchResponse{Match: &mvdv1.Match{MatchId: string(all)}})
		} else if err != nil {
			return err
		}
		all = append(append(all, piece.GetFileName()...), piece.GetData()...)
	}
}

func TestImportNeverPassesOffHalfAFile(t *testing.T) {
	u, client := connect(t, mvdclient.Options{})
	if _, err := client.Import(t.Context(), "a:", nil, iotest.TimeoutReader(bytes.NewReader(file))); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %v", err)
	}
	reply, err := client.Import(t.Context(), "a:", nil, iotest.HalfReader(bytes.NewReader(file)))
	if err != nil || reply.GetMatch().GetMatchId() != "a:"+string(file) || u.imported.Load() != 1 {
		t.Errorf("got %v, %v, after %d imports", reply, err, u.imported.Load())
	}
}

// StreamFrames breaks off after a withdrawal and at the end of a map.
func (u *unreliable) StreamFrames(s mvdv1.RecorderService_StreamFramesServer) error {
	select {
	case <-u.open:
	case <-s.Context().Done():
		return nil
	}
	for {
		request, err := s.Recv()
		if err != nil {
			return nil
		}
		if hello := request.GetHello(); hello != nil {
			u.hellos <- hello
		}
		for _, e := range request.GetEntries() {
			if e.GetSequence() > uint64(len(u.entries)) {
				u.entries = append(u.entries, e)
			}
			_ = s.Send(&mvdv1.StreamFramesResponse{Durable: e.GetSequence(), Received: e.GetSequence()})
			if e.GetMapEnd() != nil || e.GetStart().GetWithdraw() {
				return errAway
			}
		}
	}
}

func TestDroppedFramesLeaveNoWrongState(t *testing.T) {
	u, client := connect(t, mvdclient.Options{})
	log, err := client.OpenLog(t.Context(), "s1", mvdclient.LogOptions{BufferSize: 500})
	must(t, err)
	var f demo.Frame
	if err := log.WriteFrame(&f); !errors.Is(err, mvdclient.ErrNoMap) {
		t.Errorf("a frame before the map: %v", err)
	}
	must(t, log.BeginMap(demo.Header{FPS: 30, MaxClients: 8, Map: "q3dm6"}))
	write := func(n int) {
		f.AddEntity(n).State[1] = uint32(n)
		f.Configstrings = []demo.Configstring{{Index: n, Value: []byte("set")}}
		must(t, log.WriteFrame(&f))
	}
	for n := range 20 {
		write(n)
	}
	close(u.open)
	testbed.Eventually(t, "the backlog to go", func() bool { return log.Status().Backlog == 0 })
	write(20)
	must(t, log.Close(t.Context()))

	var state wire.State
	var lost int
	for _, e := range u.entries {
		must(t, state.Fold(e))
		lost += int(e.GetLostFrames())
	}
	var last demo.Frame
	must(t, wire.Apply(&last, state.Base().GetFrame()))
	if kept := len(u.entries) - 1; lost == 0 || kept+lost != 21 || lost != log.Status().LostFrames {
		t.Errorf("%d frames kept and %d declared lost", kept, lost)
	}
	if entities, set := last.EntityCount(), len(state.Base().GetGameState().GetConfigstrings()); entities != 21 || set != 21 {
		t.Errorf("the service ends with %d entities and %d configstrings", entities, set)
	}
}

func TestResumedStreamBringsTheStartsThatAreInForce(t *testing.T) {
	u, client := connect(t, mvdclient.Options{})
	close(u.open)
	log, err := client.OpenLog(t.Context(), "s1", mvdclient.LogOptions{})
	must(t, err)
	must(t, errors.Join(log.BeginMap(demo.Header{FPS: 30, MaxClients: 8, Map: "q3dm6"}),
		log.Start(mvdv1.StartKind_START_KIND_AUTOMATIC, "", nil),
		log.Start(mvdv1.StartKind_START_KIND_CONSOLE, "final", map[string]string{"cup": "1"}),
		log.WithdrawAutomatic(), log.EndMap()))
	<-u.hellos
	withdrawn, ended := (<-u.hellos).GetOpenStarts(), (<-u.hellos).GetOpenStarts()
	must(t, log.Close(t.Context()))
	if len(withdrawn) != 1 || !proto.Equal(withdrawn[0], u.entries[2]) || len(ended) != 0 {
		t.Errorf("the open starts were %v, and after the map %v", withdrawn, ended)
	}
}

func TestDialChecksItsSettings(t *testing.T) {
	for _, addr := range []string{"", "localhost:", ":1", "localhost:99999", "http://localhost:1", "localhost,,localhost"} {
		if _, err := mvdclient.Dial(addr, mvdclient.Options{}); err == nil {
			t.Errorf("%q was accepted", addr)
		}
	}
	if _, err := mvdclient.Dial("localhost", mvdclient.Options{CAFile: os.DevNull}); err == nil {
		t.Error("an empty CA file was accepted")
	}
}
