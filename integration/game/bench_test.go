package game

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/testbed/netfault"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// Run these with -benchtime 1x: each is one long measurement.
var (
	seconds = flag.Int("seconds", 60, "length of each benchmark that runs in real time")
	speed   = flag.String("speed", "30", "times real speed at which BenchmarkGameThread plays")
	qvm     = flag.String("qvm", "", "a qagame.qvm that can play on OpenArena's maps, for BenchmarkQVM")
	tap     = flag.String("tap", "", "a tap for BenchmarkQVM, in place of the one built here")
)

// BenchmarkGameThread times all that the game thread does for a frame, and weighs the heap.
func BenchmarkGameThread(b *testing.B) {
	healthy := func(b *testing.B) string { return startService(b).GRPC }
	stopped := func(b *testing.B) string { return testbed.FreeAddr(b) }
	for _, c := range []struct {
		name, capture, bufferMiB string
		service                  func(*testing.B) string
	}{
		{"healthy", "tdm-4v4", "16", healthy},
		{"stopped", "tdm-4v4", "16", stopped},
		{"stopped-and-full", "tdm-4v4", "4", stopped},
		{"frozen", "tdm-4v4", "16", func(b *testing.B) string {
			s := startService(b)
			s.Freeze()
			return s.GRPC
		}},
		{"unreachable", "tdm-4v4", "16", func(b *testing.B) string {
			link := netfault.Start(b, testbed.FreeAddr(b))
			link.Blackhole()
			return link.Addr
		}},
		{"healthy", "ffa-64", "16", healthy},
	} {
		b.Run(c.capture+"/"+c.name, func(b *testing.B) {
			// From a file, so that nothing of the benchmark's own competes for the cores.
			raw, err := os.Create(filepath.Join(b.TempDir(), "raw"))
			must(b, err)
			defer raw.Close()
			_, err = io.Copy(raw, cclient.Raw(b, capture(b, "long-"+c.capture)))
			must(b, err)
			_, err = raw.Seek(0, io.SeekStart)
			must(b, err)

			var figures proc.Buffer
			cmd := exec.Command(cclient.Build(b, cclient.Plain, "frame-cost"), c.service(b), c.bufferMiB, *speed)
			cmd.Stdin, cmd.Stdout = raw, &figures
			if status := proc.Start(b, cmd).WaitFor(time.Hour); status != 0 {
				b.Fatalf("exit status %d", status)
			}
			b.ReportMetric(0, "ns/op")
			for line := range strings.Lines(figures.String()) {
				var value float64
				var unit string
				_, err := fmt.Sscan(line, &value, &unit)
				must(b, err)
				b.ReportMetric(value, unit)
			}
		})
	}
}

// BenchmarkWireRate counts what a 4v4 sends over TCP at real speed, and so with real batches.
func BenchmarkWireRate(b *testing.B) {
	s := startService(b)
	link := netfault.Start(b, s.GRPC)
	options := cclient.Options{Addr: link.Addr, File: capture(b, "long-tdm-4v4"), Match: "m", Speed: 1, Frames: *seconds * 30}
	cclient.Start(b, options).WaitFor(time.Hour)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(link.Sent())*8/1000/s.recording("m").Duration.Seconds(), "kbit/s")
}

// BenchmarkFailover times the way from a node going silent to frames reaching the next address.
func BenchmarkFailover(b *testing.B) {
	s := startService(b)
	first, second := netfault.Start(b, s.GRPC), netfault.Start(b, s.GRPC)
	player := cclient.Start(b, cclient.Options{Addr: first.Addr + "," + second.Addr, File: capture(b, "long-duel"), Match: "m", Speed: 1})
	s.awaitRecording("m")
	first.Blackhole()
	silent := time.Now()
	awaitLog(player, "connected to "+second.Addr)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(silent).Seconds(), "s")
}

// BenchmarkRealServer times OpenArena's frames with eight bots: GAME_RUN_FRAME and the bots' thinking.
// No two games are alike, so a second stopwatch behind the tap gives its share of the same frames.
func BenchmarkRealServer(b *testing.B) {
	play := func(b *testing.B, library string, cvars map[string]string) []timedFrame {
		var outer stopwatch
		g := game.Start(b, game.Options{Addr: startService(b).GRPC, Cvars: cvars, Install: func(path string) {
			outer = installStopwatch(b, path, library)
		}})
		g.AddBots(8)
		for range *seconds {
			g.RunFrames(game.FPS)
		}
		g.Quit()
		frames := outer.maps(b)[0]
		b.ReportMetric(0, "ns/op")
		reportSpread(b, "frame", frames, func(i int) time.Duration { return frames[i].game + frames[i].bots })
		return frames
	}
	b.Run("plain", func(b *testing.B) { play(b, game.Library, nil) })
	b.Run("recording", func(b *testing.B) {
		watch := installStopwatch(b, filepath.Join(b.TempDir(), "inner.so"), game.Library)
		outer := play(b, cclient.Build(b, cclient.Plain, "mvd-tap.so"), map[string]string{"sv_mvdauto": "1", "sv_mvdgame": string(watch)})
		inner := watch.maps(b)[0]
		reportSpread(b, "tap", outer, func(i int) time.Duration { return outer[i].game - inner[i].game })
	})
}

// BenchmarkQVM weighs the CPU time of a whole server with eight bots: once with the tap running a QVM
// and recording it, and once with the engine's compiler running it. No two games are alike, so there
// are several of each. They run side by side, so that a busy machine slows both kinds alike.
func BenchmarkQVM(b *testing.B) {
	if *qvm == "" {
		b.Skip("it needs -qvm FILE")
	}
	file, err := os.ReadFile(*qvm)
	must(b, err)
	const games = 3
	s, library := startService(b), cmp.Or(*tap, cclient.Build(b, cclient.Plain, "mvd-tap.so"))
	servers := map[*game.Server]string{}
	for i := range games {
		for _, vmGame := range []string{"0", "2"} {
			g := game.Start(b, game.Options{
				Addr: s.GRPC, ServerID: fmt.Sprint("arena-", i), Mod: "mod", QVM: file,
				Cvars:   map[string]string{"vm_game": vmGame, "sv_mvdauto": "1"},
				Install: func(path string) { must(b, os.Symlink(library, path)) },
			})
			g.AddBots(8)
			g.RunFrames(game.FPS)
			servers[g] = vmGame
		}
	}
	spent := map[string]time.Duration{}
	for g, vmGame := range servers {
		spent[vmGame] -= cpuTime(b, g.Pid())
	}
	time.Sleep(time.Duration(*seconds) * time.Second)
	for g, vmGame := range servers {
		spent[vmGame] += cpuTime(b, g.Pid())
	}
	if recorded := len(s.matchIDs()); recorded != games {
		b.Fatalf("%d games were recorded", recorded)
	}
	frames := float64(games * *seconds * game.FPS)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(spent["0"].Seconds()*1e6/frames, "tap-us/frame")
	b.ReportMetric(spent["2"].Seconds()*1e6/frames, "compiler-us/frame")
	b.ReportMetric(spent["0"].Seconds()/spent["2"].Seconds(), "ratio")
}

// cpuTime adds up the threads of a process.
func cpuTime(b *testing.B, pid int) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	must(b, err)
	for _, thread := range threads {
		figures, err := os.ReadFile(thread)
		must(b, err)
		var running time.Duration
		_, err = fmt.Sscan(string(figures), &running)
		must(b, err)
		total += running
	}
	return total
}

// reportSpread leaves out the first second, in which the bots load.
func reportSpread(b *testing.B, name string, frames []timedFrame, cost func(int) time.Duration) {
	var costs []float64
	var total float64
	for i := game.FPS; i < len(frames); i++ {
		costs = append(costs, cost(i).Seconds()*1e6)
		total += costs[len(costs)-1]
	}
	slices.Sort(costs)
	b.ReportMetric(total/float64(len(costs)), name+"-mean-us")
	b.ReportMetric(costs[len(costs)/2], name+"-median-us")
	b.ReportMetric(costs[len(costs)*99/100], name+"-p99-us")
}
