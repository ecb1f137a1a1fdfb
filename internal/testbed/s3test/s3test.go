// Package s3test runs real S3 servers for tests, versitygw and rclone, and a proxy that makes them misbehave.
package s3test

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
)

// Bucket is the bucket that every server starts with.
const Bucket = "demos"

// Server is an S3 server on loopback. Kill, Freeze and Thaw come from its process.
type Server struct {
	*proc.Process
	Addr     string // 127.0.0.1:PORT
	Endpoint string // http://127.0.0.1:PORT
	Dir      string // the folder of Bucket, in which an object is a plain file at its key

	t      testing.TB
	secret string
	tool   string // its name for tools/path
}

const accessKey = "mvd-test"

// Start starts versitygw, with the empty [Bucket].
func Start(t testing.TB) *Server {
	t.Helper()
	return start(t, "versitygw")
}

// StartUnconditional is [Start] for "rclone serve s3", which ignores If-None-Match.
func StartUnconditional(t testing.TB) *Server {
	t.Helper()
	return start(t, "rclone")
}

func start(t testing.TB, tool string) *Server {
	t.Helper()
	addr := testbed.FreeAddr(t)
	s := &Server{Addr: addr, Endpoint: "http://" + addr, Dir: filepath.Join(t.TempDir(), Bucket), t: t, secret: rand.Text(), tool: tool}
	if err := os.Mkdir(s.Dir, 0o750); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	return s
}

// Restart kills the server if it runs, and starts it with the same address and objects.
func (s *Server) Restart() {
	s.t.Helper()
	if s.Process != nil {
		s.Kill()
	}
	args := []string{"--access", accessKey, "--secret", s.secret, "--port", s.Addr, "--quiet", "posix"}
	if s.tool == "rclone" {
		args = []string{"serve", "s3", "--auth-key", accessKey + "," + s.secret, "--addr", s.Addr, "--config", os.DevNull}
	}
	cmd := exec.Command(testbed.Tool(s.t, s.tool), append(args, filepath.Dir(s.Dir))...)
	cmd.Env = proc.Env()
	s.Process = proc.Start(s.t, cmd)
	s.Await("the S3 server listened", func() bool {
		conn, err := net.Dial("tcp", s.Addr)
		return err == nil && conn.Close() == nil
	})
}

// URL returns the value of --storage for a prefix in [Bucket].
func URL(prefix string) string { return "s3://" + Bucket + "/" + prefix }

// Env returns the variables that point a child's AWS SDK at this server and at nothing else.
func (s *Server) Env() []string { return s.EnvVia(s.Endpoint) }

// EnvVia is Env for a child that reaches the server through a proxy at endpoint.
func (s *Server) EnvVia(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_ACCESS_KEY_ID=" + accessKey,
		"AWS_SECRET_ACCESS_KEY=" + s.secret,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Setenv makes env this process's only AWS settings, until the test ends.
func Setenv(t testing.TB, env []string) {
	t.Helper()
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // for its cleanup, which restores the value
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, v := range env {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
}
