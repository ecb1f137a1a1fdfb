package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func wantExit0(t *testing.T, process interface{ Wait() int }) {
	t.Helper()
	if code := process.Wait(); code != 0 {
		t.Fatalf("the client exited %d", code)
	}
}

// The link drops for a moment, and later goes silent until both ends have given up on it. Each
// match is still one recording, with no gap and no frame twice. This test is first, since it mostly waits.
func TestLinkDrops(t *testing.T) {
	r := newRig(t)
	goClient, cClient := r.stream(t, "restarts", "go", "3", "--match", "go"), r.play(t, "restarts", "c", "c", 3, "")
	awaitConnected := func(want int) {
		r.awaitServers(fmt.Sprint(want, " connected servers"), want, (*mvdv1.Server).GetConnected)
	}
	for _, fail := range []func(){r.link.Refuse, r.link.Blackhole} {
		awaitConnected(2)
		r.awaitFrames(r.service.Metric("mvd_frames_total") + 200)
		before := r.link.Connections()
		fail()
		testbed.Eventually(t, "the clients to try again in vain", func() bool { return r.link.Connections() >= before+2 })
		awaitConnected(0)
		r.link.Restore()
	}

	wantExit0(t, goClient)
	wantExit0(t, cClient)
	r.wantUnbroken("go", "restarts")
	r.wantUnbroken("c", "restarts")
}

// An upload fails half way, the service restarts, and the store comes back. The file still arrives.
// The restart finds the store away, which must not keep the service from recording.
func TestUploadFailsHalfWay(t *testing.T) {
	r := newRig(t)
	r.store.Set(s3test.CutUpload)
	first := r.stream(t, "restarts", "s1", "0", "--match", "first")
	match := r.api.Await("first", "to show an error", func(m *mvdv1.Match) bool { return m.GetLastError() != "" })
	if match.GetState() != mvdv1.MatchState_MATCH_STATE_FINALIZING || len(r.segments()) == 0 {
		t.Errorf("with %d segments left: %v", len(r.segments()), match)
	}

	r.s3.Kill()
	r.store.Set(nil)
	r.service.Restart()
	second := r.stream(t, "edges", "s1", "0", "--match", "second")
	r.api.Await("second", "to show an error", func(m *mvdv1.Match) bool { return m.GetLastError() != "" })
	r.s3.Restart()

	wantExit0(t, first)
	wantExit0(t, second)
	r.wantUnbroken("first", "restarts")
	r.wantUnbroken("second", "edges")
	r.awaitEmptySpool()
}

// The service is killed, and the game servers never return. Their matches are stored with every
// acknowledged frame, whether the bot's stop comes at once or after the grace time.
func TestServerNeverReturns(t *testing.T) {
	r := newRig(t, "--grace", "2s")
	var games []*mvdtest.Walker
	for _, id := range []string{"early", "late"} {
		r.start(t, id, id)
		games = append(games, r.api.Walker(id))
	}
	for _, g := range games {
		g.AwaitAcks()
		g.Play(400)
		g.AwaitAcks()
	}
	r.service.Kill()
	for _, g := range games {
		g.Play(10)
		g.Crash()
	}
	r.service.Restart()

	r.stop(t, "early")
	for _, id := range []string{"early", "late"} {
		match, files := r.api.Stored(id)
		gaps := match.GetRecordings()[0].GetGaps()
		if len(mvdtest.ServerTimes(t, files[0])) != 400 || len(gaps) != 1 || gaps[0].GetCause() != mvdv1.GapCause_GAP_CAUSE_SERVER_LOST {
			t.Errorf("want 400 frames and a declared loss: %v", match)
		}
		r.stop(t, id)
	}
}

// The game server crashes in mid-match and comes back. The match has two recordings, in order.
func TestGameServerCrashesAndReturns(t *testing.T) {
	r := newRig(t)
	const halfAMinute = 30 * 30 // frames
	r.start(t, "s1", "m")
	first := r.stream(t, "restarts", "s1", "15")
	r.awaitFrames(halfAMinute)
	first.Kill()
	wantExit0(t, r.stream(t, "edges", "s1", "0"))
	r.stop(t, "m")

	match, files := r.api.Stored("m")
	if len(files) != 2 || match.GetRecordings()[0].GetFrames() < halfAMinute ||
		!bytes.HasPrefix(engineFrames(t, "restarts"), mvdtest.FrameBytes(t, files[0])) ||
		!bytes.Equal(engineFrames(t, "edges"), mvdtest.FrameBytes(t, files[1])) {
		t.Errorf("want the two runs in order: %v", match)
	}
}

func flipMiddleByte(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	must(t, err)
	data[len(data)/2] ^= 0x10
	must(t, os.WriteFile(path, data, 0o600))
}

// The disk fills in mid-match and is freed, which loses nothing. Then one stored byte flips, and
// verify says where.
func TestDiskFillsAndAByteFlips(t *testing.T) {
	r := newRig(t)
	client := r.stream(t, "restarts", "s1", "25", "--match", "m")
	r.awaitFrames(300)
	r.setDisk("full")
	testbed.Eventually(t, "the service to be unready", func() bool {
		code, _ := r.service.Get("/readyz")
		return code == http.StatusServiceUnavailable
	})
	if _, err := r.api.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "s2"}); err == nil || !strings.Contains(err.Error(), "no space left") {
		t.Errorf("a start on a full disk: %v", err)
	}
	testbed.Eventually(t, "the client to hold its frames", func() bool { return strings.Contains(client.Log(), "trying again") })
	r.setDisk("")
	wantExit0(t, client)
	r.wantUnbroken("m", "restarts")
	r.start(t, "s2", "next")

	objects, err := filepath.Glob(filepath.Join(r.s3.Dir, "league", "matches", "m-*", "1.mvd"))
	must(t, err)
	flipMiddleByte(t, objects[0])
	cli := r.service.CLI()
	if got := cli.Run(t, "verify", objects[0]); got.Code != 1 || !regexp.MustCompile(`frames? \d+.* bytes? \d+`).MatchString(got.Stdout+got.Stderr) {
		t.Errorf("verify: %+v", got)
	}
	if got := cli.Run(t, "get", "m", "-o", filepath.Join(t.TempDir(), "m.mvd")); got.Code != 1 {
		t.Errorf("get: %+v", got)
	}
}

// A byte flips while it is still in the spool. The file declares a gap, and keeps the frames around it.
func TestDamageInTheSpoolIsDeclared(t *testing.T) {
	r := newRig(t)
	g := r.api.Walker("s1")
	g.Match("m", func() {
		for range 5 {
			g.Play(200)
			g.AwaitAcks()
		}
		r.service.Kill()
		flipMiddleByte(t, r.segments()[0])
		r.service.Restart()
	})
	match, files := r.api.Stored("m")
	times, gaps := mvdtest.ServerTimes(t, files[0]), match.GetRecordings()[0].GetGaps()
	if len(gaps) != 1 || gaps[0].GetCause() != mvdv1.GapCause_GAP_CAUSE_DAMAGED || len(times) < 1000-200-150 || times[len(times)-1] != 1000*50 {
		t.Errorf("want one gap, and the frames around it: %v", match)
	}
	if aside, err := os.ReadDir(filepath.Join(r.service.Data, "spool", "aside")); len(aside) != 1 {
		t.Errorf("the damaged segment was not kept: %v", err)
	}
}

// Twenty of forty matches stop at once, and the store answers only after the others have played on.
// Neither those matches nor the callers have to wait for it.
func TestHalfStopWhileTheStoreIsSlow(t *testing.T) {
	r := newRig(t)
	games := make([]*mvdtest.Walker, 40)
	for i := range games {
		r.start(t, fmt.Sprint(i), fmt.Sprint(i))
		games[i] = r.api.Walker(fmt.Sprint(i))
	}
	play := func(frames int) {
		for _, g := range games {
			g.Play(frames)
		}
		for _, g := range games {
			g.AwaitAcks()
		}
	}
	play(0)
	play(100)

	release, before := make(chan struct{}), r.store.Count(http.MethodPut)
	r.store.Set(s3test.Hold(release))
	stops := make(chan error)
	for i := range 20 {
		go func() {
			_, err := r.api.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: fmt.Sprint(i)})
			stops <- err
		}()
	}
	for range 20 {
		must(t, <-stops)
	}
	stopped := time.Now()
	testbed.Eventually(t, "uploads to begin", func() bool { return r.store.Count(http.MethodPut) > before })
	// The frames that follow a heartbeat from after the stops cannot count as captured before them.
	r.awaitServers("a heartbeat from every server", len(games), func(s *mvdv1.Server) bool { return s.GetLastSeenTime().AsTime().After(stopped) })
	play(100)
	r.start(t, "0", "next")
	for i := 20; i < 40; i++ {
		r.stop(t, fmt.Sprint(i))
	}
	close(release)

	for i := range games {
		if match, _ := r.api.Stored(fmt.Sprint(i)); match.GetRecordings()[0].GetFrames() != uint32(100+i/20*100) || len(match.GetRecordings()[0].GetGaps()) > 0 {
			t.Errorf("%v", match)
		}
	}
}
