package mvdtest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
)

// Options are a server's settings. All may be left out.
type Options struct {
	Data  string   // --data; by default a new folder
	Flags []string // after --grpc, --http and --data
	Env   []string // added to proc.Env
	Files int      // a limit on open files, as from ulimit -n
	Tag   string   // a build tag, such as "faults"
	// TLS says that Flags turn TLS on with these certificates, so that URL and Client use it.
	TLS *tlstest.Certs
}

// Server is a running mvd-server. Kill, Term, Freeze, Thaw and Log come from its process, which
// Restart replaces. Options may be changed before a Restart.
type Server struct {
	*proc.Process
	Options
	GRPC, HTTP string       // 127.0.0.1:PORT
	URL        string       // HTTP with its scheme
	Client     *http.Client // for URL

	t testing.TB
}

// StartServer starts mvd-server on free ports, and waits until /healthz answers.
func StartServer(t testing.TB, options Options) *Server {
	t.Helper()
	s := NewServer(t, options)
	s.Restart()
	return s
}

// NewServer chooses ports and folder, and starts nothing: Restart or Launch does.
func NewServer(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{Options: options, GRPC: testbed.FreeAddr(t), HTTP: testbed.FreeAddr(t), t: t}
	s.Data = cmp.Or(s.Data, t.TempDir())
	s.URL, s.Client = "http://"+s.HTTP, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	if s.TLS != nil {
		s.URL, s.Client = "https://"+s.HTTP, s.TLS.HTTPClient()
	}
	return s
}

// Restart is Launch, and then waits until /healthz answers.
func (s *Server) Restart() {
	s.t.Helper()
	s.Launch()
	s.AwaitHealthy()
}

// AwaitHealthy waits until /healthz answers.
func (s *Server) AwaitHealthy() {
	s.t.Helper()
	s.Await("mvd-server was healthy", s.healthy)
}

// Launch kills the server if it runs, and starts it on the same ports and folder.
// It does not wait, so it suits a start that should fail.
func (s *Server) Launch() {
	s.t.Helper()
	if s.Process != nil {
		s.Kill()
	}
	flags := slices.Concat([]string{"--grpc", s.GRPC, "--http", s.HTTP, "--data", s.Data}, s.Flags)
	cmd := exec.Command(build(s.t, "mvd-server", s.Tag), flags...)
	if s.Files > 0 {
		cmd = exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -n %d && exec "$0" "$@"`, s.Files)}, cmd.Args...)...)
	}
	cmd.Env = proc.Env(s.Env...)
	s.Process = proc.Start(s.t, cmd)
}

// CLI returns an mvd that talks to this server, with env added to its environment.
func (s *Server) CLI(env ...string) CLI {
	return CLI{Env: append([]string{"MVD_ADDR=" + s.GRPC}, env...)}
}

// Get returns the status and the body of a path on the HTTP port, or of a whole URL.
func (s *Server) Get(url string) (int, []byte) {
	s.t.Helper()
	if strings.HasPrefix(url, "/") {
		url = s.URL + url
	}
	response, err := s.Client.Get(url)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response.StatusCode, body
}

// Metric returns the value of a metric that has no labels.
func (s *Server) Metric(name string) (value float64) {
	s.t.Helper()
	_, page := s.Get("/metrics")
	_, line, _ := strings.Cut(string(page), "\n"+name+" ")
	if _, err := fmt.Sscan(line, &value); err != nil {
		s.t.Fatalf("metric %s: %v", name, err)
	}
	return value
}

func (s *Server) healthy() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/healthz", nil)
	if err != nil {
		s.t.Fatal(err)
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
