package mvdtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"testing"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// API is a client whose helpers fail the test on any error.
type API struct {
	*mvdclient.Client
	t testing.TB
}

// Connect returns a client for a gRPC address, with no token and no TLS.
func Connect(t testing.TB, addr string) API {
	t.Helper()
	return ConnectWith(t, addr, mvdclient.Options{})
}

// ConnectWith is [Connect] with options.
func ConnectWith(t testing.TB, addr string, options mvdclient.Options) API {
	t.Helper()
	client, err := mvdclient.Dial(addr, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return API{client, t}
}

// Await returns a match once it exists and cond holds for it. It rides out outages.
func (a API) Await(id, what string, cond func(*mvdv1.Match) bool) (match *mvdv1.Match) {
	a.t.Helper()
	testbed.Eventually(a.t, "match "+id+" "+what, func() bool {
		reply, err := a.GetMatch(a.t.Context(), &mvdv1.GetMatchRequest{MatchId: id})
		match = reply.GetMatch()
		return err == nil && cond(match)
	})
	return match
}

// Stored waits until a match is stored, and returns it with its files, which have been verified.
func (a API) Stored(id string) (match *mvdv1.Match, files [][]byte) {
	a.t.Helper()
	match = a.Await(id, "to be final", func(m *mvdv1.Match) bool { return m.GetState() >= mvdv1.MatchState_MATCH_STATE_STORED })
	if match.GetState() != mvdv1.MatchState_MATCH_STATE_STORED {
		a.t.Fatalf("not stored: %v", match)
	}
	ctx, cancel := context.WithTimeout(a.t.Context(), testbed.Patience)
	defer cancel()
	for _, r := range match.GetRecordings() {
		var file bytes.Buffer
		_, err := a.Download(ctx, &mvdv1.DownloadRecordingRequest{MatchId: id, Number: r.GetNumber()}, &file)
		if err == nil {
			_, err = demo.Verify(bytes.NewReader(file.Bytes()), int64(file.Len()))
		}
		if err != nil {
			a.t.Fatalf("match %s, recording %d: %v", id, r.GetNumber(), err)
		}
		files = append(files, file.Bytes())
	}
	return match, files
}

// Reader opens an .mvd file.
func Reader(t testing.TB, file []byte) *demo.Reader {
	t.Helper()
	reader, err := demo.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

// FrameBytes returns an .mvd file from its first frame to the end of its last.
func FrameBytes(t testing.TB, file []byte) []byte {
	t.Helper()
	runs, err := Reader(t, file).Runs()
	if err != nil || len(runs) == 0 {
		t.Fatalf("the file has no frames: %v", err)
	}
	last := runs[len(runs)-1]
	return file[runs[0].Offset : last.Offset+last.Size]
}

// ServerTimes returns the time of each frame of an .mvd file.
func ServerTimes(t testing.TB, file []byte) (times []int32) {
	t.Helper()
	var f demo.Frame
	for reader := Reader(t, file); ; times = append(times, f.ServerTime) {
		if err := reader.Next(&f); errors.Is(err, io.EOF) {
			return times
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

// EngineFile returns what the engine's own encoder made of a capture such as "duel".
func EngineFile(t testing.TB, capture string) []byte {
	t.Helper()
	file, err := os.ReadFile(testbed.Capture(t, capture+".mvd"))
	if err != nil {
		t.Fatal(err)
	}
	return file
}
