// Package pgtest runs a real PostgreSQL server for tests.
package pgtest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// Server is a PostgreSQL server on loopback. It does not sync to disk.
type Server struct {
	Addr string

	t        testing.TB
	bin, dir string
	password string
	owner    *syscall.Credential // nil unless the tests run as root
	process  *proc.Process
}

var shared struct {
	sync.Mutex
	server   *Server
	lifeline io.Closer // kept, so that it closes only when the test binary exits
}

// Database returns the URL of a new, empty database, on a server that this package's tests share.
func Database(t testing.TB) string {
	t.Helper()
	return sharedServer(t).Database(t)
}

// PooledDatabase is [Database] through a PgBouncer of this test's own.
func PooledDatabase(t testing.TB, mode string) (string, *Pooler) {
	t.Helper()
	pooler := sharedServer(t).Pooler(t, mode)
	return pooler.Via(Database(t)), pooler
}

func sharedServer(t testing.TB) *Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		s := create(t)
		// The tests share this server, so a shell waits for the test binary to exit and then tidies up.
		janitor := exec.Command("sh", "-c", `read _; sleep 2; rm -rf "$0"`, s.dir)
		janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		var err error
		shared.lifeline, err = janitor.StdinPipe()
		must(t, err)
		must(t, janitor.Start())
		s.launch(proc.Detach)
		shared.server = s
	}
	return shared.server
}

// Start starts a server for this test alone, which the test may stop and restart.
func Start(t testing.TB) *Server {
	t.Helper()
	s := create(t)
	t.Cleanup(func() { must(t, os.RemoveAll(s.dir)) })
	s.Restart()
	return s
}

// Database returns the URL of a new, empty database.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	s.run(t, "psql", "--no-psqlrc", "--command", "CREATE DATABASE "+name, s.url("postgres"))
	return s.url(name)
}

// CountStatements makes the server log each statement of the connections made from now on.
func (s *Server) CountStatements() {
	s.t.Helper()
	s.run(s.t, "psql", "--no-psqlrc", "--command", "ALTER ROLE mvd SET log_statement = 'all'",
		"--command", "ALTER ROLE mvd SET log_parameter_max_length = 0", s.url("postgres"))
}

// Statements returns how many have been logged, with each BEGIN and COMMIT.
func (s *Server) Statements() int {
	log := s.process.Log()
	return strings.Count(log, "LOG:  execute") + strings.Count(log, "LOG:  statement:")
}

// Stop ends the server as a crash would, without a word to its clients.
func (s *Server) Stop() {
	s.t.Helper()
	if s.process != nil {
		s.process.Signal(syscall.SIGQUIT)
		s.process.Wait()
	}
}

// Restart stops the server if it runs, and starts it with the same address and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.launch(proc.Start)
	s.t.Cleanup(s.Stop) // unlike a kill, this also waits for the server's children
}

func create(t testing.TB) *Server {
	t.Helper()
	s := &Server{Addr: testbed.FreeAddr(t), t: t, bin: binaries(t), password: rand.Text(), owner: owner(t)}
	// Not t.TempDir, which another user cannot enter.
	var err error
	s.dir, err = os.MkdirTemp("", "mvd-postgres-")
	must(t, err)
	if s.owner != nil {
		must(t, os.Chown(s.dir, int(s.owner.Uid), int(s.owner.Gid)))
	}
	must(t, os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.password), 0o644))
	s.run(t, "initdb", "--pgdata=data", "--username=mvd", "--pwfile=password", "--auth=password",
		"--encoding=UTF8", "--no-locale", "--no-sync")
	return s
}

func (s *Server) launch(start func(testing.TB, *exec.Cmd) *proc.Process) {
	s.t.Helper()
	host, port, err := net.SplitHostPort(s.Addr)
	must(s.t, err)
	s.process = start(s.t, s.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-F",
		"-c", "max_connections=300", "-c", "dynamic_shared_memory_type=mmap", "-c", "lc_messages=C"))
	s.process.Await("PostgreSQL was ready", func() bool {
		return strings.Contains(s.process.Log(), "ready to accept connections")
	})
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://mvd:%s@%s/%s?sslmode=disable", s.password, s.Addr, database)
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.Env = s.dir, proc.Env()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

func (s *Server) run(t testing.TB, name string, args ...string) {
	t.Helper()
	if out, err := s.command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// binaries returns the folder of the server's programs, which Debian keeps off PATH.
func binaries(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(testbed.Program(t, "initdb"))
}

// owner returns the user to run as, since PostgreSQL refuses to be root.
func owner(t testing.TB) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	uid, err := strconv.ParseUint(nobody.Uid, 10, 32)
	must(t, err)
	gid, err := strconv.ParseUint(nobody.Gid, 10, 32)
	must(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
