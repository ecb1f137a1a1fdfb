package uplink

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/clients/go/internal/dial"
	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// puppet is a service that hands its streams to the test.
type puppet struct {
	mvdv1.UnimplementedRecorderServiceServer
	addr    string
	streams chan *accepted
}

type accepted struct {
	mvdv1.RecorderService_StreamFramesServer
	t     *testing.T
	hello *mvdv1.Hello
	end   chan error
}

func startPuppet(t *testing.T) *puppet {
	p := &puppet{addr: testbed.FreeAddr(t), streams: make(chan *accepted)}
	listener, err := net.Listen("tcp", p.addr)
	must(t, err)
	server := grpc.NewServer()
	mvdv1.RegisterRecorderServiceServer(server, p)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return p
}

func (p *puppet) StreamFrames(stream mvdv1.RecorderService_StreamFramesServer) error {
	s := &accepted{RecorderService_StreamFramesServer: stream, end: make(chan error, 1)}
	select {
	case p.streams <- s:
	case <-stream.Context().Done():
	}
	select {
	case err := <-s.end:
		return err
	case <-stream.Context().Done():
		return nil
	}
}

// accept returns the next stream, which must begin at first.
func (p *puppet) accept(t *testing.T, first uint64) *accepted {
	t.Helper()
	var s *accepted
	testbed.Eventually(t, "a stream", func() bool {
		select {
		case s = <-p.streams:
		default:
		}
		return s != nil
	})
	request, err := s.Recv()
	must(t, err)
	s.t, s.hello = t, request.GetHello()
	if s.hello.GetFirstSequence() != first || s.hello.GetBase().GetGameStateSequence() != first-1 {
		t.Fatalf("got %v, want a stream from entry %d", s.hello, first)
	}
	return s
}

// expect reads entries, apart from heartbeats, which must have these numbers.
func (s *accepted) expect(sequences ...uint64) (entries []*mvdv1.Entry) {
	s.t.Helper()
	var got []uint64
	for len(got) < len(sequences) {
		request, err := s.Recv()
		must(s.t, err)
		for _, e := range request.GetEntries() {
			if e.GetHeartbeat() == nil {
				entries, got = append(entries, e), append(got, e.GetSequence())
			}
		}
	}
	if !slices.Equal(got, sequences) {
		s.t.Fatalf("got entries %v, want %v", got, sequences)
	}
	return entries
}

func (s *accepted) expectEnd() {
	s.t.Helper()
	for {
		_, err := s.Recv()
		if errors.Is(err, io.EOF) {
			return
		}
		must(s.t, err)
	}
}

// ack returns once the log has taken the marks in.
func (s *accepted) ack(l *testLog, durable, received uint64) {
	must(s.t, s.Send(&mvdv1.StreamFramesResponse{Durable: durable, Received: received}))
	<-l.acks
}

// lastFolded is a state whose base tells how far it has come.
type lastFolded uint64

func (s *lastFolded) Fold(sequence uint64, _ int64, _ Body) error {
	if *s++; uint64(*s) != sequence {
		return errors.New("folded out of order")
	}
	return nil
}

func (s *lastFolded) Base() (*mvdv1.Base, error) {
	return &mvdv1.Base{GameStateSequence: uint64(*s)}, nil
}

func (s *lastFolded) OpenStarts() []*mvdv1.Entry { return nil }

type testLog struct {
	*Log
	acks   chan struct{}
	done   chan error
	cancel context.CancelFunc
}

// open runs a log that has three entries, and is full with them.
func open(t *testing.T, addrs ...string) *testLog {
	target, err := dial.New(strings.Join(addrs, ","), dial.Options{})
	must(t, err)
	l := &testLog{acks: make(chan struct{}, 9), done: make(chan error, 1)}
	l.Log, err = New(Config{
		Target: target, ServerID: "s1", State: new(lastFolded), BufferSize: 3 * entryOverhead,
		OnAck: func(*mvdv1.StreamFramesResponse) { l.acks <- struct{}{} },
	})
	must(t, err)
	for range 3 {
		l.add(t)
	}
	var ctx context.Context
	ctx, l.cancel = context.WithCancel(t.Context())
	go func() { l.done <- l.Run(ctx) }()
	return l
}

func (l *testLog) add(t *testing.T) {
	body, err := Encode(&mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: &mvdv1.Frame{ServerTime: 7}}})
	must(t, errors.Join(err, l.Append(body)))
}

func TestCollectsEntriesForAsLongAsTheServiceAllows(t *testing.T) {
	t.Parallel()
	service := startPuppet(t)
	l := open(t, service.addr)
	defer l.cancel()
	s := service.accept(t, 1)
	s.expect(1, 2, 3)
	must(t, s.Send(&mvdv1.StreamFramesResponse{Durable: 3, BatchMs: 500}))
	<-l.acks

	// Each entry is added just after a message. The first ones may still go at the short interval.
	var captured []int64
	for sequence := uint64(4); sequence <= 9; sequence++ {
		l.add(t)
		captured = append(captured, s.expect(sequence)[0].GetCapturedUs())
	}
	if took := captured[5] - captured[1]; took < 1_400_000 {
		t.Errorf("four messages went within %d ms", took/1000)
	}
}

func TestResendsWhatIsNotDurable(t *testing.T) {
	t.Parallel()
	first, second := startPuppet(t), startPuppet(t)
	l := open(t, first.addr, testbed.FreeAddr(t), second.addr)
	s := first.accept(t, 1)
	sent := s.expect(1, 2, 3)
	s.ack(l, 1, 3)
	s.end <- status.Error(codes.Unavailable, "stopping")

	resumed := second.accept(t, 2)
	if e := resumed.expect(2, 3)[0]; resumed.hello.GetRunId() != s.hello.GetRunId() || e.GetCapturedUs() != sent[1].GetCapturedUs() || e.GetFrame().GetServerTime() != 7 {
		t.Errorf("resumed with %v and %v", resumed.hello, e)
	}
	must(t, l.Close())
	resumed.expectEnd()
	resumed.end <- nil // too early: nothing more is durable

	s = first.accept(t, 2)
	s.expect(2, 3)
	s.expectEnd()
	s.ack(l, 99, 99) // past what was sent
	s.end <- nil
	must(t, <-l.done)
	if err := l.Append(nil); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestFullLogGivesUpReceivedEntriesThenFrames(t *testing.T) {
	t.Parallel()
	p := startPuppet(t)
	l := open(t, p.addr)
	s := p.accept(t, 1)
	s.expect(1, 2, 3)
	if l.MakeRoom() {
		t.Fatal("made room by giving up an entry that the service lacks")
	}
	s.ack(l, 0, 1)
	if !l.MakeRoom() {
		t.Fatal("no room, although an entry was received")
	}
	l.add(t)
	must(t, errors.Join(l.Drop(2), l.Drop(1), l.Close()))
	if e := s.expect(4, 5)[1]; e.GetLostFrames() != 3 || e.GetMapEnd() == nil {
		t.Errorf("the loss was declared as %v", e)
	}
	if got := l.Status(); got != (Status{Connected: true, Backlog: 4, LostFrames: 3}) {
		t.Errorf("status %+v", got)
	}
	s.end <- status.Error(codes.ResourceExhausted, "full")
	p.accept(t, 2)
}

func TestAnswersProveNothingWhileTheServiceHasNoRoom(t *testing.T) {
	t.Parallel()
	p := startPuppet(t)
	l := open(t, p.addr)
	for first := uint64(1); first <= 2; first++ {
		s := p.accept(t, first)
		s.expect([]uint64{1, 2, 3}[first-1:]...)
		must(t, s.Send(&mvdv1.StreamFramesResponse{Durable: 1, Received: 1, MatchId: "earlier"}))
		s.end <- status.Error(codes.ResourceExhausted, "full")
	}
	s := p.accept(t, 2)
	if got := l.Status(); len(l.acks) != 1 || got != (Status{Backlog: 2}) {
		t.Errorf("%d acknowledgements were passed on, and the status is %+v", len(l.acks), got)
	}
	<-l.acks
	s.expect(2, 3)
	s.ack(l, 2, 2)
	if got := l.Status(); got != (Status{Connected: true, Backlog: 1}) {
		t.Errorf("with room again, the status is %+v", got)
	}
}

func TestLeavesASilentService(t *testing.T) {
	t.Parallel()
	p := startPuppet(t)
	l := open(t, p.addr)
	s := p.accept(t, 1)
	s.expect(1, 2, 3)
	request, err := s.Recv()
	must(t, err)
	if e := request.GetEntries()[0]; e.GetHeartbeat() == nil || e.GetSequence() != 3 {
		t.Errorf("an idle log sent %v", e)
	}
	p.accept(t, 1)
	l.cancel()
	if err := <-l.done; !errors.Is(err, context.Canceled) {
		t.Errorf("Run returned %v", err)
	}
}

func TestGivesUpOnlyWhenRefusedForGood(t *testing.T) {
	t.Parallel()
	for code, final := range map[codes.Code]bool{
		codes.InvalidArgument: true, codes.AlreadyExists: true, codes.FailedPrecondition: true,
		codes.Aborted: false, codes.Unauthenticated: false, codes.Internal: false,
	} {
		t.Run(code.String(), func(t *testing.T) {
			t.Parallel()
			p := startPuppet(t)
			l := open(t, p.addr)
			p.accept(t, 1).end <- status.Error(code, "no")
			if !final {
				p.accept(t, 1)
				return
			}
			l.WaitRoom()
			if status.Code(<-l.done) != code || status.Code(l.Append(nil)) != code {
				t.Error("the log does not give the reason")
			}
		})
	}
}
