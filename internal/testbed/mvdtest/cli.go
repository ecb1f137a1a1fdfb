package mvdtest

import (
	"os/exec"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// CLI runs the mvd command. The zero value gives it no settings; [Server.CLI] aims it at a server.
type CLI struct {
	Env []string // added to proc.Env
	Dir string
}

// Result is what a finished command left.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command is a running mvd. Its Log is its standard error.
type Command struct {
	*proc.Process
	stdout *proc.Buffer
}

// Start starts mvd in the background.
func (c CLI) Start(t testing.TB, args ...string) *Command {
	t.Helper()
	stdout := new(proc.Buffer)
	cmd := exec.Command(Binary(t, "mvd"), args...)
	cmd.Env, cmd.Dir, cmd.Stdout = proc.Env(c.Env...), c.Dir, stdout
	return &Command{proc.Start(t, cmd), stdout}
}

// Run runs mvd to its end, whatever its exit status.
func (c CLI) Run(t testing.TB, args ...string) Result {
	t.Helper()
	return c.Start(t, args...).Result()
}

// OK runs mvd, fails the test unless it exits 0, and returns its standard output.
func (c CLI) OK(t testing.TB, args ...string) string {
	t.Helper()
	r := c.Run(t, args...)
	if r.Code != 0 {
		t.Fatalf("mvd %q exited %d:\n%s", args, r.Code, r.Stderr)
	}
	return r.Stdout
}

// Stdout returns the standard output so far.
func (c *Command) Stdout() string { return c.stdout.String() }

// Result waits for the command to end.
func (c *Command) Result() Result {
	code := c.Wait()
	return Result{Stdout: c.Stdout(), Stderr: c.Log(), Code: code}
}
