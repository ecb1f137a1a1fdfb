package game

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// Where Debian's openarena puts things.
const (
	clientEngine = "/usr/lib/ioquake3/ioquake3"
	clientFolder = "/usr/lib/openarena"
)

// Client is the real game client, on a virtual screen.
type Client struct {
	Console
	Folder string // the mod's, in the engine's home
}

// Join starts a client, and has it connect to a server that listens. It does not wait.
func (s *Server) Join(name string) *proc.Process {
	s.t.Helper()
	c := StartClient(s.t, "name", name)
	c.Type("connect " + s.addr)
	return c.Process
}

// StartClient starts a client that draws nothing, with some more names and values of cvars. It does not wait.
func StartClient(t testing.TB, cvars ...string) *Client {
	t.Helper()
	if _, err := os.Stat(clientFolder); err != nil {
		testbed.Missing(t, "openarena (make test installs it)")
	}
	var display proc.Buffer
	screen := exec.Command(testbed.Program(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24")
	screen.Stdout = &display
	x := proc.Start(t, screen)
	t.Cleanup(func() { x.Term() }) // so that it removes its socket
	x.Await("the screen was ready", func() bool { return strings.HasSuffix(display.String(), "\n") })

	// The client contacts no other host: cl_motd 0 turns its news off, and a server on loopback needs no key check.
	home := t.TempDir()
	cmd := exec.Command(clientEngine, slices.Concat(engineArgs(clientFolder, home, freePort(t)),
		set("cl_motd", "0", "s_initsound", "0", "cl_renderer", "opengl1", "r_fullscreen", "0", "r_mode", "0",
			"r_picmip", "4", "r_vertexLight", "1", "r_norefresh", "1", "com_introplayed", "1", "com_maxfps", "20"),
		set(cvars...))...)
	cmd.Env = proc.Env("DISPLAY=:"+strings.TrimSpace(display.String()), "LP_NUM_THREADS=1")
	console, err := cmd.StdinPipe()
	must(t, err)
	return &Client{Console{Process: proc.Start(t, cmd), t: t, console: console}, filepath.Join(home, "baseoa")}
}
