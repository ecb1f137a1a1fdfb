// Package proc runs child processes for tests. A child ends with its test, and on Linux also when
// the test binary dies. Its output is kept, and shown if the test fails.
package proc

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
)

// shownLog is how much of the end of a log a failed test prints.
const shownLog = 16 << 10

// Process is a child process.
type Process struct {
	t    testing.TB
	name string
	cmd  *exec.Cmd
	log  Buffer
	done chan struct{}
}

// Start starts cmd. Whichever of its Stdout and Stderr are nil go to the log. A report of Go's race
// detector in that log fails the test.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := Detach(t, cmd)
	t.Cleanup(func() {
		p.Kill()
		log := p.Log()
		if _, report, found := strings.Cut(log, "WARNING: DATA RACE"); found {
			t.Errorf("data race in %s:%.*s", p.name, shownLog, report)
		}
		if t.Failed() && log != "" {
			t.Logf("output of %s:\n%s", cmd, log[max(0, len(log)-shownLog):])
		}
	})
	return p
}

// Detach is [Start] for a child that outlives t, and ends only with the test binary.
func Detach(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, name: filepath.Base(cmd.Path), cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.log
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true // so that Kill reaches the child's own children
	dieWithParent(cmd.SysProcAttr)
	cmd.WaitDelay = 5 * time.Second

	started := make(chan error)
	go func() {
		// The kernel's idea of the parent is the thread, so this one must outlast the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // the exit status is in ProcessState
		}
	}()
	if err := <-started; err != nil {
		t.Fatalf("start %s: %v", p.name, err)
	}
	return p
}

// Env returns this process's environment without the settings that would steer a child away from
// the test's own servers, followed by extra.
func Env(extra ...string) []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return slices.ContainsFunc([]string{"MVD_", "AWS_", "VGW_", "PG"}, func(prefix string) bool {
			return strings.HasPrefix(v, prefix)
		})
	})
	return slices.Concat(env, []string{"AWS_EC2_METADATA_DISABLED=true"}, extra)
}

// Await waits until ready holds, and fails the test if the process ends first.
func (p *Process) Await(what string, ready func() bool) {
	p.t.Helper()
	testbed.Eventually(p.t, what, func() bool {
		exited := p.Exited()
		if ready() {
			return true
		}
		if exited {
			p.t.Fatalf("%s ended (%v) before %s:\n%s", p.name, p.cmd.ProcessState, what, p.Log())
		}
		return false
	})
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Log returns the output so far.
func (p *Process) Log() string { return p.log.String() }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end, and returns its exit status: -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	return p.WaitFor(testbed.Patience)
}

// WaitFor is Wait for a process that may take longer than [testbed.Patience].
func (p *Process) WaitFor(limit time.Duration) int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(limit):
		p.t.Fatalf("%s still runs after %v", p.name, limit)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9 for the process and its group. It returns when the process is gone.
func (p *Process) Kill() {
	if !p.Exited() {
		_ = syscall.Kill(-p.Pid(), syscall.SIGKILL) // fails only if it has just ended
	}
	<-p.done
}

// Term sends SIGTERM, and then is Wait.
func (p *Process) Term() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Freeze suspends the process. Its connections stay open and go silent.
func (p *Process) Freeze() { p.Signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Process) Thaw() { p.Signal(syscall.SIGCONT) }

// Buffer collects output, and may be read meanwhile.
type Buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
