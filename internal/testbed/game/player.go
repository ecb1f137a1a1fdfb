package game

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// Where Debian's openarena puts things.
const (
	clientEngine = "/usr/lib/ioquake3/ioquake3"
	clientFolder = "/usr/lib/openarena"
)

// Join starts the real game client on a virtual screen, and has it connect to a server that
// listens. It does not wait.
func (s *Server) Join(name string) *proc.Process {
	s.t.Helper()
	if _, err := os.Stat(clientFolder); err != nil {
		testbed.Missing(s.t, "openarena (make test installs it)")
	}
	var display proc.Buffer
	screen := exec.Command(testbed.Program(s.t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "320x240x24")
	screen.Stdout = &display
	x := proc.Start(s.t, screen)
	s.t.Cleanup(func() { x.Term() }) // so that it removes its socket
	x.Await("the screen was ready", func() bool { return strings.HasSuffix(display.String(), "\n") })

	// The client contacts no other host: cl_motd 0 turns its news off, and a server on loopback needs no key check.
	cmd := exec.Command(clientEngine, slices.Concat(engineArgs(clientFolder, s.t.TempDir(), freePort(s.t)),
		set("name", name, "cl_motd", "0", "s_initsound", "0", "cl_renderer", "opengl1", "r_fullscreen", "0", "r_mode", "0",
			"r_picmip", "4", "r_vertexLight", "1", "r_norefresh", "1", "com_introplayed", "1", "com_maxfps", "20"),
		[]string{"+connect", s.addr})...)
	cmd.Env = proc.Env("DISPLAY=:" + strings.TrimSpace(display.String()))
	return proc.Start(s.t, cmd)
}
