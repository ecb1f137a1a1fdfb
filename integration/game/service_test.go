// Package game tests the C client and the tap, with the real service and the real OpenArena server.
package game

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mvd "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// service is a running mvd-server, and a client of it.
type service struct {
	*mvdtest.Server
	api *mvd.Client
	t   testing.TB
}

func startService(t testing.TB, flags ...string) *service {
	t.Helper()
	return connect(t, mvdtest.StartServer(t, mvdtest.Options{Flags: flags}), mvd.Options{})
}

func connect(t testing.TB, server *mvdtest.Server, options mvd.Options) *service {
	t.Helper()
	api, err := mvd.Dial(server.GRPC, options)
	must(t, err)
	t.Cleanup(func() { _ = api.Close() })
	return &service{server, api, t}
}

// await returns a match once it exists and meets a condition.
func (s *service) await(id, what string, holds func(*mvdv1.Match) bool) (match *mvdv1.Match) {
	s.t.Helper()
	testbed.Eventually(s.t, id+" "+what, func() bool {
		response, err := s.api.GetMatch(s.t.Context(), &mvdv1.GetMatchRequest{MatchId: id})
		match = response.GetMatch()
		return err == nil && holds(match)
	})
	return match
}

func (s *service) awaitState(id string, state mvdv1.MatchState) *mvdv1.Match {
	s.t.Helper()
	match := s.await(id, "to be "+state.String(), func(m *mvdv1.Match) bool { return m.GetState() >= state })
	if match.GetState() != state {
		s.t.Fatalf("want %v, got %v", state, match)
	}
	return match
}

func (s *service) awaitRecording(id string) {
	s.t.Helper()
	s.awaitState(id, mvdv1.MatchState_MATCH_STATE_RECORDING)
}

// matchIDs lists every match, oldest first.
func (s *service) matchIDs() (ids []string) {
	s.t.Helper()
	for match, err := range s.api.Matches(s.t.Context(), &mvdv1.ListMatchesRequest{}) {
		must(s.t, err)
		ids = append([]string{match.GetMatchId()}, ids...)
	}
	return ids
}

// recording is a stored file that has passed verification.
type recording struct {
	demo.Summary
	file []byte
}

// recordings waits until a match is stored, and downloads it.
func (s *service) recordings(id string, want int) (all []recording) {
	s.t.Helper()
	match := s.awaitState(id, mvdv1.MatchState_MATCH_STATE_STORED)
	if len(match.GetRecordings()) != want {
		s.t.Fatalf("want %d recordings, got %v", want, match)
	}
	for _, listed := range match.GetRecordings() {
		var file bytes.Buffer
		_, err := s.api.Download(s.t.Context(), &mvdv1.DownloadRecordingRequest{MatchId: id, Number: listed.GetNumber()}, &file)
		must(s.t, err)
		report, err := demo.Verify(bytes.NewReader(file.Bytes()), int64(file.Len()))
		must(s.t, err)
		all = append(all, recording{report.Summary, file.Bytes()})
	}
	return all
}

func (s *service) recording(id string) recording {
	s.t.Helper()
	return s.recordings(id, 1)[0]
}

// each visits the frames, and returns the header.
func (r recording) each(t testing.TB, visit func(*demo.Frame)) demo.Header {
	t.Helper()
	reader, err := demo.NewReader(bytes.NewReader(r.file), int64(len(r.file)))
	must(t, err)
	must(t, demo.Each(reader, func(f *demo.Frame) error { visit(f); return nil }))
	return reader.Header()
}

// content returns a file from its configstrings to its last frame: all but the time and the index.
func content(file []byte) []byte {
	const mapAt, indexOffsetAt = 24, 16
	return bytes.SplitN(file[mapAt:binary.LittleEndian.Uint64(file[indexOffsetAt:])], []byte{0}, 3)[2]
}

func capture(t testing.TB, name string) string { return testbed.Capture(t, name+".q3raw.zst") }

// wantEngineBytes checks a recording against the file that the engine's own encoder made.
func (r recording) wantEngineBytes(t testing.TB, name string) {
	t.Helper()
	engine, err := os.ReadFile(testbed.Capture(t, name+".mvd"))
	must(t, err)
	if got, want := content(r.file), content(engine); !bytes.Equal(got, want) || len(r.Gaps) > 0 {
		t.Errorf("%d frames in %d bytes with gaps %v are not the engine's %d bytes", r.Frames, len(got), r.Gaps, len(want))
	}
}

func awaitLog(p *proc.Process, text string) {
	p.Await("it said "+text, func() bool { return strings.Contains(p.Log(), text) })
}

func wantExit(t testing.TB, p *proc.Process, want int) {
	t.Helper()
	if got := p.Wait(); got != want {
		t.Fatalf("exit status %d, want %d", got, want)
	}
}

func spillFiles(t testing.TB, folder string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(folder, "*"))
	must(t, err)
	return files
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
