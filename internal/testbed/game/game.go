// Package game runs Debian's OpenArena server, on an unmodified engine, with the tap.
package game

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// Where Debian's openarena-server puts things.
const (
	engine      = "/usr/lib/ioquake3/ioq3ded"
	baseFolder  = "/usr/lib/openarena-server"
	libraryName = "qagamex86_64.so"
	// Library is the real game library.
	Library = baseFolder + "/baseoa/" + libraryName
)

// FPS is the server's sv_fps, unless Options.Cvars has another.
const FPS = 30

// Bots are the names that AddBots uses.
var Bots = []string{"Sarge", "Grunt", "Major", "Kyonshi", "Penguin", "Gargoyle", "Merman", "Skelebot"}

// Options are a game server's settings. Only Addr is required, unless Config sets it.
type Options struct {
	Addr     string            // sv_mvdaddr
	ServerID string            // sv_mvdserver; by default "arena"
	Map      string            // by default oa_dm5
	Cvars    map[string]string // set before the map loads
	Config   string            // lines for the server's cfg, which come after the cvars
	Home     string            // fs_homepath; by default a new folder
	Listen   bool              // on a loopback port, for Join
	Mod      string            // fs_game; by default the base game, baseoa
	QVM      []byte            // the mod's vm/qagame.qvm, if any
	Engine   string            // a program in place of the installed ioquake3
	// Isolated gives the server a network namespace of its own, in which it reaches nothing. The
	// command game_restart needs that, because it makes the engine listen on every address.
	Isolated bool
	// Install puts a game library at the path where the engine looks first. By default, the tap.
	Install func(path string)
}

// Server is a running game server. It opens no socket, unless Options.Listen is set.
type Server struct {
	Console
	Folder string // the mod's, in the engine's home

	addr string
}

// Console is a running engine, and its console.
type Console struct {
	*proc.Process

	t        testing.TB
	console  io.Writer
	commands int
}

// Start starts a server, and waits until its map is running.
func Start(t testing.TB, o Options) *Server {
	t.Helper()
	if _, err := os.Stat(Library); err != nil {
		testbed.Missing(t, "openarena-server (make test installs it)")
	}
	home := cmp.Or(o.Home, t.TempDir())
	folder := filepath.Join(home, cmp.Or(o.Mod, "baseoa"))
	must(t, os.MkdirAll(filepath.Join(folder, "vm"), 0o750))
	s := &Server{Folder: folder, Console: Console{t: t}}
	if o.QVM != nil {
		s.WriteQVM(o.QVM)
	}
	if library := filepath.Join(folder, libraryName); o.Install != nil {
		o.Install(library)
	} else {
		must(t, os.Symlink(cclient.Build(t, cclient.Plain, "mvd-tap.so"), library))
	}

	cvars := map[string]string{
		"sv_mvdaddr": o.Addr, "sv_mvdserver": cmp.Or(o.ServerID, "arena"),
		"sv_fps": strconv.Itoa(FPS), "sv_maxclients": "12", "sv_pure": "0",
		"fraglimit": "0", "timelimit": "0", "g_forcerespawn": "2", "bot_fastchat": "1",
	}
	maps.Copy(cvars, o.Cvars)
	var config strings.Builder
	for name, value := range cvars {
		fmt.Fprintf(&config, "set %s \"%s\"\n", name, value)
	}
	fmt.Fprintln(&config, o.Config)
	must(t, os.WriteFile(filepath.Join(folder, "test.cfg"), []byte(config.String()), 0o600))

	port := ""
	if o.Listen {
		port = freePort(t)
	}
	// "dedicated 1" reports to no master server.
	cmd := exec.Command(cmp.Or(o.Engine, engine), slices.Concat(engineArgs(baseFolder, home, port),
		set("dedicated", "1", "vm_game", "0", "fs_game", o.Mod), []string{"+exec", "test.cfg", "+devmap", cmp.Or(o.Map, "oa_dm5")})...)
	if o.Isolated {
		cmd = exec.Command(testbed.Program(t, "unshare"), append([]string{"--net", "--map-root-user"}, cmd.Args...)...)
	}
	console, err := cmd.StdinPipe()
	must(t, err)
	s.Process, s.console, s.addr = proc.Start(t, cmd), console, "127.0.0.1:"+port
	s.Command("echo")
	return s
}

// WriteQVM replaces the mod's vm/qagame.qvm, which the next map loads.
func (s *Server) WriteQVM(file []byte) {
	s.t.Helper()
	must(s.t, os.WriteFile(filepath.Join(s.Folder, "vm", "qagame.qvm"), file, 0o600))
}

// engineArgs keep an engine on a loopback port, or with none off the network.
func engineArgs(base, home, port string) []string {
	network := set("net_enabled", "0")
	if port != "" {
		network = set("net_enabled", "1", "net_ip", "127.0.0.1", "net_port", port)
	}
	return append(network, set("ttycon", "0", "com_basegame", "baseoa", "com_protocol", "71",
		"com_legacyprotocol", "71", "fs_basepath", base, "fs_homepath", home)...)
}

// set turns names and values into command-line arguments.
func set(pairs ...string) (args []string) {
	for pair := range slices.Chunk(pairs, 2) {
		args = append(append(args, "+set"), pair...)
	}
	return args
}

// freePort returns a UDP port that is free now. testbed.FreeAddr holds the UDP side of its ports.
func freePort(t testing.TB) string {
	t.Helper()
	probe, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer probe.Close()
	_, port, err := net.SplitHostPort(probe.LocalAddr().String())
	must(t, err)
	return port
}

// Type types a line at the console, and does not wait.
func (s *Console) Type(line string) {
	s.t.Helper()
	_, err := fmt.Fprintln(s.console, line)
	must(s.t, err)
}

// Command types a line at the console, waits until it has run, and returns what was printed meanwhile.
func (s *Console) Command(line string) string {
	s.t.Helper()
	s.commands++
	before, marker := len(s.Log()), fmt.Sprintf("command-%d-done", s.commands)
	s.Type(line + "\necho " + marker)
	s.AwaitLine(marker)
	output, _, _ := strings.Cut(s.Log()[before:], marker)
	return output
}

// AwaitLine waits until the console has shown some text.
func (s *Console) AwaitLine(text string) {
	s.t.Helper()
	s.Await(fmt.Sprintf("the console showed %q", text), func() bool { return strings.Contains(s.Log(), text) })
}

// AddBots adds the first n of Bots.
func (s *Server) AddBots(n int) {
	s.t.Helper()
	for _, name := range Bots[:n] {
		s.Command("addbot " + name + " 5")
	}
}

// RunFrames waits while the game runs for about n frames.
func (s *Server) RunFrames(n int) {
	s.t.Helper()
	s.Command(fmt.Sprintf("wait %d", n))
}

// FastForward runs the game several frames at a time until a condition holds. It works only on the
// first map, which allows cheats.
func (s *Server) FastForward(what string, until func() bool) {
	s.t.Helper()
	s.Command("set fixedtime 200")
	s.Await(what, until)
	s.Command("set fixedtime 0")
}

// Quit ends the server as its admin would, and fails the test unless it exits 0.
func (s *Server) Quit() {
	s.t.Helper()
	_, err := fmt.Fprintln(s.console, "quit")
	must(s.t, err)
	if status := s.Wait(); status != 0 {
		s.t.Fatalf("the game server exited %d", status)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
