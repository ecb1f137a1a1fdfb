package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// PoolModes are the modes of PgBouncer that allow transactions.
var PoolModes = []string{"session", "transaction"}

// Pooler is PgBouncer in front of a [Server].
type Pooler struct {
	*proc.Process
	addr   string
	server *Server
}

// Pooler starts PgBouncer with a pool mode, and its default settings otherwise.
func (s *Server) Pooler(t testing.TB, mode string) *Pooler {
	t.Helper()
	p := &Pooler{addr: testbed.FreeAddr(t), server: s}
	host, port, err := net.SplitHostPort(p.addr)
	must(t, err)
	serverHost, serverPort, err := net.SplitHostPort(s.Addr)
	must(t, err)
	users, config := filepath.Join(s.dir, "users-"+port), filepath.Join(s.dir, "pgbouncer-"+port)
	must(t, os.WriteFile(users, fmt.Appendf(nil, "\"mvd\" %q\n", s.password), 0o644))
	must(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_file = %s
pool_mode = %s
`, serverHost, serverPort, host, port, users, mode), 0o644))

	cmd := exec.Command(testbed.Program(t, "pgbouncer"), config)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner} // it refuses to be root too
	p.Process = proc.Start(t, cmd)
	p.Await("PgBouncer was ready", func() bool { return strings.Contains(p.Log(), "process up") })
	return p
}

// Via returns the URL that reaches one of the server's databases through the pooler.
func (p *Pooler) Via(database string) string {
	return strings.Replace(database, p.server.Addr, p.addr, 1)
}
