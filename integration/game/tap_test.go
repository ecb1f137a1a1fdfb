package game

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	mvd "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	settlingFrames = 4
	settlingMillis = 100 * settlingFrames
)

// wantEveryFrame checks that time moves by one frame at each step, apart from the settling frames
// of a restart, and returns the number of restarts.
func (r recording) wantEveryFrame(t *testing.T) (restarts int) {
	t.Helper()
	var last int32
	r.each(t, func(f *demo.Frame) {
		step := int32(1000 / r.FPS)
		for _, command := range f.Commands {
			if text.Verb(command.Text) == "map_restart" && command.Target == demo.Everyone {
				restarts++
				step += settlingMillis
			}
		}
		if f.Number > 0 && f.ServerTime != last+step {
			t.Errorf("frame %d is at %d, after %d", f.Number, f.ServerTime, last)
		}
		last = f.ServerTime
	})
	if len(r.Gaps) > 0 {
		t.Errorf("gaps: %+v", r.Gaps)
	}
	return restarts
}

func (r recording) wantPlayers(t *testing.T, want []string) {
	t.Helper()
	var names []string
	for _, player := range r.Players {
		names = append(names, player.Name)
	}
	if !slices.Equal(names, want) {
		t.Errorf("the players are %q, want %q", names, want)
	}
}

var loggedChat = regexp.MustCompile(`(?m)^say: [^:]*: (.*)$`)

// wantChat checks for each line of chat in a part of the game's log.
func (r recording) wantChat(t *testing.T, log string) {
	t.Helper()
	var chat []byte
	r.each(t, func(f *demo.Frame) {
		for _, command := range f.Commands {
			chat = append(chat, command.Text...)
		}
	})
	for _, line := range loggedChat.FindAllStringSubmatch(log, -1) {
		if !bytes.Contains(chat, []byte(line[1])) {
			t.Errorf("the recording lacks %q", line[0])
		}
	}
}

// awaitChat returns the log up to a moment when a bot has spoken. Meanwhile the engine runs several
// game frames in each of its own.
func awaitChat(g *game.Server) (log string) {
	g.FastForward("a bot spoke", func() bool {
		log = g.Log()
		return loggedChat.MatchString(log)
	})
	g.RunFrames(3)
	return log
}

func TestConsoleAndBotRecordARealGame(t *testing.T) {
	t.Parallel()
	s := startService(t)
	g := game.Start(t, game.Options{Addr: s.GRPC})
	g.Command("sv_mvdrecord console")
	g.AddBots(8)
	g.RunFrames(10)
	log := awaitChat(g)
	s.awaitRecording("console")
	g.AwaitLine(`mvd: recording "console"`)
	for _, want := range []string{"connection: " + s.GRPC + " as arena", "match: console", "backlog: ", "frames lost: 0"} {
		if status := g.Command("SV_MVDSTATUS"); !strings.Contains(status, want) {
			t.Errorf("the status lacks %q:\n%s", want, status)
		}
	}

	// The engine itself sets the server info, and the warm-up of a delayed restart.
	g.Command("set sv_hostname renamed; map_restart 1")
	g.Await("the map restarted", func() bool { return strings.Count(g.Log(), "InitGame:") == 2 })
	g.RunFrames(5)
	g.Command("kick Major")
	g.RunFrames(5)
	g.Command("sv_mvdstop")
	r := s.recording("console")
	r.wantPlayers(t, game.Bots)
	r.wantChat(t, log)
	var renamed, warned bool
	var active uint64
	r.each(t, func(f *demo.Frame) {
		active = f.PlayerMask()
		for _, c := range f.Configstrings {
			renamed = renamed || c.Index == 0 && text.InfoValue(c.Value, "sv_hostname") == "renamed"
			warned = warned || c.Index == 5 && len(c.Value) > 0
		}
	})
	if restarts := r.wantEveryFrame(t); restarts != 1 || !renamed || !warned || active != 0b11111011 {
		t.Errorf("%d restarts, renamed %v, warm-up %v, last players %b", restarts, renamed, warned, active)
	}

	// A bot's match outlasts the map, and a change of sv_fps.
	_, err := s.api.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "arena", MatchId: "bot"})
	must(t, err)
	s.awaitRecording("bot")
	for _, command := range []string{"map oa_dm1", "set sv_fps 40"} {
		g.Command(command)
		g.RunFrames(10)
	}
	_, err = s.api.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "bot"})
	must(t, err)
	var got []string
	for _, r := range s.recordings("bot", 3) {
		r.wantEveryFrame(t)
		got = append(got, fmt.Sprint(r.Map, " ", r.FPS))
	}
	if want := []string{"oa_dm5 30", "oa_dm1 30", "oa_dm1 40"}; !slices.Equal(got, want) {
		t.Errorf("the recordings are of %q, want %q", got, want)
	}
	g.Quit()
}

func TestAutomaticRecordingHasEveryFrameThatTheEngineRan(t *testing.T) {
	t.Parallel()
	s, spill := startService(t), t.TempDir()
	var witness stopwatch
	g := game.Start(t, game.Options{
		Addr:    s.GRPC,
		Cvars:   map[string]string{"sv_mvdauto": "1", "sv_mvdgame": game.Library, "sv_mvdspill": spill},
		Install: func(path string) { witness = installStopwatch(t, path, cclient.Build(t, cclient.Plain, "mvd-tap.so")) },
	})
	g.AddBots(8)
	g.RunFrames(10)
	log := awaitChat(g)
	for _, command := range []string{"map_restart 0", "map oa_dm1"} {
		g.Command(command)
		g.RunFrames(20)
	}
	g.Quit()
	if len(spillFiles(t, spill)) > 0 { // a loaded machine can miss the second that a quit waits
		cclient.Play(t, cclient.Options{Addr: s.GRPC, Server: "arena", Spill: spill})
	}
	ids := s.matchIDs()
	if len(ids) != 2 {
		t.Fatalf("the matches are %q", ids)
	}

	for i, name := range []string{"oa_dm5", "oa_dm1"} {
		r := s.recording(ids[i])
		var got, want []int32
		for _, f := range witness.maps(t)[i] {
			want = append(want, f.serverTime)
		}
		header := r.each(t, func(f *demo.Frame) {
			got = append(got, f.ServerTime)
			for _, c := range f.Configstrings {
				if c.Index == 0 && text.InfoValue(c.Value, "mapname") != name {
					t.Errorf("%s has the server info %s", name, c.Value)
				}
			}
		})
		if !slices.Equal(got, want) || r.Map != name || text.InfoValue(header.Configstrings.Get(0), "mapname") != name {
			t.Errorf("%s: recorded %s at %v, and the engine ran %v", name, r.Map, got, want)
		}
		r.wantEveryFrame(t)
		r.wantPlayers(t, game.Bots)
	}
	s.recording(ids[0]).wantChat(t, log)
}

func TestRecordsThroughAServiceRestartAndAStoppedStore(t *testing.T) {
	t.Parallel()
	store := s3test.Start(t)
	s := connect(t, mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--storage", s3test.URL("league")}, Env: store.Env()}), mvd.Options{})
	g := game.Start(t, game.Options{Addr: s.GRPC})
	g.AddBots(4)
	g.Command("sv_mvdrecord final")
	s.awaitRecording("final")
	store.Kill()
	for _, stop := range []func(){func() { s.Term() }, func() { s.Kill() }} {
		stop()
		g.RunFrames(30)
		s.Restart()
		g.Await("it streamed again", func() bool { return strings.Contains(g.Command("sv_mvdstatus"), "connection: "+s.GRPC) })
	}
	g.Command("sv_mvdstop")
	s.await("final", "to fail an upload", func(m *mvdv1.Match) bool { return m.GetLastError() != "" })
	store.Restart()

	r := s.recording("final")
	if r.wantEveryFrame(t); r.Frames < 60 {
		t.Errorf("%d frames do not span the outages", r.Frames)
	}
}

func TestQuitWithoutAServiceIsDeliveredByTheNextRun(t *testing.T) {
	t.Parallel()
	server := mvdtest.NewServer(t, mvdtest.Options{})
	options := game.Options{Addr: server.GRPC, Cvars: map[string]string{"sv_mvdspill": t.TempDir() + "/made/for/it"}}
	g := game.Start(t, options)
	g.Command("sv_mvdrecord offline")
	g.AddBots(2)
	g.RunFrames(30)
	g.Quit()
	if n := strings.Count(g.Log(), "mvd: cannot stream to "+server.GRPC+": Connection refused"); n != 1 {
		t.Errorf("the missing service was reported %d times", n)
	}

	server.Restart()
	game.Start(t, options).AwaitLine("mvd: delivered what an earlier run left")
	r := connect(t, server, mvd.Options{}).recording("offline")
	r.wantPlayers(t, game.Bots[:2])
	if r.wantEveryFrame(t); r.Frames < 30 {
		t.Errorf("it has %d frames", r.Frames)
	}
}

func TestCrashDuringAnOutageKeepsWhatWasSpilledAndDeclaresTheRest(t *testing.T) {
	t.Parallel()
	server, spill := mvdtest.NewServer(t, mvdtest.Options{Flags: graceFlags}), t.TempDir()
	g := game.Start(t, game.Options{Addr: server.GRPC, Cvars: map[string]string{"sv_mvdspill": spill}})
	g.Command("sv_mvdrecord crashed")
	g.RunFrames(10)
	spilled := func() string { return regexp.MustCompile(`\d+ KiB spilled`).FindString(g.Command("sv_mvdstatus")) }
	before := spilled()
	g.Await("it spilled by itself", func() bool { return spilled() != before })
	g.Kill()

	server.Restart()
	cclient.Play(t, cclient.Options{Addr: server.GRPC, Server: "arena", Spill: spill})
	if r := connect(t, server, mvd.Options{}).recording("crashed"); r.Frames < 10 || len(r.Gaps) != 1 || r.Gaps[0].Frame != r.Frames {
		t.Errorf("%d frames, and gaps %+v", r.Frames, r.Gaps)
	}
}

func TestLongSystemInfoIsWhole(t *testing.T) {
	t.Parallel()
	s := startService(t)
	var paks []string // a pure server lists them in its system info
	g := game.Start(t, game.Options{Addr: s.GRPC, Cvars: map[string]string{"sv_pure": "1"}, Install: func(path string) {
		must(t, os.Symlink(cclient.Build(t, cclient.Plain, "mvd-tap.so"), path))
		var pak bytes.Buffer
		archive := zip.NewWriter(&pak)
		_, err := archive.Create("empty.txt")
		must(t, err)
		must(t, archive.Close())
		for i := range 40 {
			paks = append(paks, fmt.Sprintf("one-of-the-many-maps-of-a-league-%02d", i))
			must(t, os.WriteFile(filepath.Join(filepath.Dir(path), paks[i]+".pk3"), pak.Bytes(), 0o600))
		}
	}})
	g.Command("sv_mvdrecord m")
	g.RunFrames(3)
	g.Command("sv_mvdstop")
	info := s.recording("m").each(t, func(*demo.Frame) {}).Configstrings.Get(1)
	for _, name := range paks {
		if !bytes.Contains(info, []byte(name)) {
			t.Fatalf("%s is not in %s", name, info)
		}
	}
}

func TestGameRunsOnWithOneLineAboutAWrongSetting(t *testing.T) {
	t.Parallel()
	g := game.Start(t, game.Options{Addr: "not an address", Cvars: map[string]string{
		"sv_mvdgame": cclient.Build(t, cclient.Plain, "mvd-tap.so"),
	}})
	for _, command := range []string{"addbot Sarge", "map_restart 0", "map oa_dm1"} {
		g.Command(command)
		g.RunFrames(3)
	}
	g.Quit()
	lines := regexp.MustCompile(`(?m)^mvd: .*`).FindAllString(g.Log(), -1)
	if len(lines) != 2 || !strings.Contains(lines[0], "sv_mvdgame is wrong") || !strings.Contains(lines[1], `"not an address" is not HOST`) {
		t.Errorf("the console has %q", lines)
	}
}

func TestBadServerIDIsNamedAndCanBeMendedAtOnce(t *testing.T) {
	t.Parallel()
	s := startService(t)
	g := game.Start(t, game.Options{Addr: s.GRPC, ServerID: "..", Cvars: map[string]string{"sv_mvdspill": t.TempDir()}})
	g.AwaitLine(`invalid server id "..": it must not be empty, "." or ".."`)
	g.Await("it stopped trying", func() bool { return strings.Count(g.Log(), "gave up streaming") == 2 })
	g.Command("set sv_mvdserver mended")
	g.AwaitLine("connected to " + s.GRPC + " as mended")

	g = game.Start(t, game.Options{Addr: s.GRPC, ServerID: "caf\xe9"})
	g.AwaitLine("mvd: recording is off: the server id is empty or is not UTF-8")
}
