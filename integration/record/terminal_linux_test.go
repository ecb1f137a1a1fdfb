package record

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// onTerminal runs mvd with a terminal as its standard error, and returns what it drew there.
func onTerminal(t *testing.T, cli mvdtest.CLI, args ...string) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	defer screen.Close()
	must(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)

	cmd := exec.Command(mvdtest.Binary(t, "mvd"), args...)
	cmd.Env, cmd.Stderr = proc.Env(append(cli.Env, "TERM=xterm")...), terminal
	process := proc.Start(t, cmd)
	must(t, terminal.Close())
	drawn, _ := io.ReadAll(screen) // it ends in an error once the command has gone
	if code := process.Wait(); code != 0 {
		t.Fatalf("mvd %q exited %d: %s", args, code, drawn)
	}
	return string(drawn)
}

func TestProgressOnlyOnATerminal(t *testing.T) {
	server, _ := start(t)
	for _, args := range [][]string{
		{"stream", testbed.Capture(t, "edges.mvd"), "--server", "s1", "--speed", "0"},
		{"import", testbed.Capture(t, "edges.mvd")},
		{"get", "edges", "-o", t.TempDir()},
	} {
		if drawn := onTerminal(t, server.CLI(), args...); !strings.Contains(drawn, "% |") {
			t.Errorf("%s drew %q", args[0], drawn)
		}
		if r := server.CLI().Run(t, args...); r.Code != 0 || strings.ContainsAny(r.Stderr, "\r\x1b") {
			t.Errorf("%s into a pipe: %+v", args[0], r)
		}
	}
}
