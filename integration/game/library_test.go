package game

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/netfault"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

const smallestBuffer = 1 << 20

func TestCapturesGiveTheEnginesBytes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name    string
		variant cclient.Variant
	}{
		{"duel", cclient.Plain},
		{"long-tdm-4v4", cclient.Plain},
		{"ctf-6v6", cclient.Bits32},
		{"ffa-64", cclient.Address},
		{"restarts", cclient.Plain},
		{"edges", cclient.Address},
		{"edges", cclient.Bits32},
	} {
		id := c.name + "-" + string(c.variant)
		t.Run(id, func(t *testing.T) {
			file, s := capture(t, c.name), startService(t)
			link := netfault.Start(t, s.GRPC)
			cclient.Play(t, cclient.Options{Addr: link.Addr, File: file, Match: id, Variant: c.variant})
			r := s.recording(id)
			r.wantEngineBytes(t, c.name)
			if rate := float64(link.Sent()) * 8 / r.Duration.Seconds(); (c.name == "restarts" || c.name == "long-tdm-4v4") && rate > 250e3 {
				t.Errorf("a team match of up to 8 players takes %.0f bit/s", rate)
			}
		})
	}
}

// feeder hands a capture to a player piece by piece, so that faults fall inside the match however
// slow the machine is.
type feeder struct {
	t    testing.TB
	from io.Reader
	to   *os.File
}

// restartsSize is a little less than the bytes in the capture "restarts".
const restartsSize = 54 << 20

func startFed(t testing.TB, options cclient.Options) (*proc.Process, feeder) {
	t.Helper()
	read, write, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = write.Close() })
	defer read.Close()
	options.Input = read
	return cclient.Start(t, options), feeder{t, cclient.Raw(t, capture(t, "restarts")), write}
}

func (f feeder) feed(share float64) {
	f.t.Helper()
	_, err := io.CopyN(f.to, f.from, int64(share*restartsSize))
	must(f.t, err)
}

func (f feeder) finish() {
	f.t.Helper()
	_, err := io.Copy(f.to, f.from)
	must(f.t, err)
	must(f.t, f.to.Close())
}

func awaitStreams(t testing.TB, link *netfault.Proxy, n int) {
	t.Helper()
	testbed.Eventually(t, "another connection", func() bool { return link.Connections() >= n })
}

func TestResumesThroughCutsAndACrashOfTheService(t *testing.T) {
	t.Parallel()
	s := startService(t)
	link := netfault.Start(t, s.GRPC)
	player, input := startFed(t, cclient.Options{Addr: link.Addr, Match: "m", Variant: cclient.Thread})
	input.feed(0.1)
	s.awaitRecording("m")
	for _, fault := range []func(){link.Cut, s.Restart, link.Cut, func() { s.Term(); s.Restart() }} {
		input.feed(0.2)
		before := link.Connections()
		fault()
		awaitStreams(t, link, before+1)
	}
	input.finish()
	wantExit(t, player, 0)
	s.recording("m").wantEngineBytes(t, "restarts")
}

func TestFailsOverFromARefusingAndASilentAddress(t *testing.T) {
	t.Parallel()
	s := startService(t)
	first, second := netfault.Start(t, s.GRPC), netfault.Start(t, s.GRPC)
	addresses := testbed.FreeAddr(t) + "," + first.Addr + ", " + byName(second.Addr)
	player, input := startFed(t, cclient.Options{Addr: addresses, Match: "m", Variant: cclient.Thread})
	input.feed(0.3)
	s.awaitRecording("m")
	first.Blackhole()
	input.finish()
	wantExit(t, player, 0)
	s.recording("m").wantEngineBytes(t, "restarts")
	if second.Sent() == 0 {
		t.Error("the last address was never used")
	}
}

func TestFailsOverAmongTheAddressesOfOneName(t *testing.T) {
	t.Parallel()
	s := startService(t)
	first, second := netfault.Start(t, s.GRPC), netfault.Start(t, s.GRPC)
	// The player's resolver gives this name one address for each of the ports in it.
	name := strings.ReplaceAll(testbed.FreeAddr(t)+"-"+first.Addr+"-"+second.Addr, "127.0.0.1:", "") + ".test"
	player, input := startFed(t, cclient.Options{Addr: name, Match: "m", Variant: cclient.Thread})
	input.feed(0.3)
	s.awaitRecording("m")
	first.Blackhole()
	input.feed(0.3)
	testbed.Eventually(t, "the last address was used", func() bool { return second.Sent() > 0 })
	first.Restore()
	second.Refuse() // only the next round, with a new lookup, can finish the match
	input.finish()
	wantExit(t, player, 0)
	s.recording("m").wantEngineBytes(t, "restarts")
}

func TestTakenExactIDFailsWithTheReason(t *testing.T) {
	t.Parallel()
	s := startService(t)
	options := cclient.Options{Addr: s.GRPC, File: capture(t, "duel"), Frames: 10, Match: "決勝 100%", Variant: cclient.Address}
	cclient.Play(t, options)
	second := cclient.Start(t, options)
	wantExit(t, second, 1)
	if want := `"決勝 100%" already exists`; !strings.Contains(second.Log(), want) {
		t.Errorf("the reason does not say %s", want)
	}
}

func TestExampleBuildsAgainstTheInstalledLibrary(t *testing.T) {
	t.Parallel()
	prefix := t.TempDir()
	run := func(name string, args ...string) string {
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.Env = prefix, append(os.Environ(), "PKG_CONFIG_PATH="+filepath.Join(prefix, "lib", "pkgconfig"))
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		return string(output)
	}
	cclient.Make(t, cclient.Plain, "install", "PREFIX="+prefix)
	run("sh", "-c", "cc share/mvd/circle.c $(pkg-config --cflags --libs mvd) -lm -o circle")
	s := startService(t)
	run("./circle", s.GRPC, "circle")
	if r := s.recording("circle"); r.Frames != 200 || len(r.Players) != 1 || r.Players[0].Name != "Runner" {
		t.Errorf("got %+v", r.Summary)
	}

	for name := range strings.FieldsSeq(run("nm", "--extern-only", "--defined-only", "--format=just-symbols", "lib/libmvd.a")) {
		if !strings.HasPrefix(name, "mvd_") {
			t.Errorf("the library exports %s, which could clash with an engine's name", name)
		}
	}
}
