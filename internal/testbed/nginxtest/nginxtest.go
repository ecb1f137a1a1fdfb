// Package nginxtest runs a real nginx for tests, with the configuration that deploy/ ships.
package nginxtest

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
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
)

// Options fill in what an admin would change in the shipped file.
type Options struct {
	Addr       string // where nginx listens
	GRPC, HTTP string // the service's addresses
	Certs      *tlstest.Certs
	Extra      string // more directives for the http block
}

// Proxy is a running nginx.
type Proxy struct {
	*proc.Process
}

// mainConfig keeps nginx in the foreground and out of the system's folders.
const mainConfig = `daemon off;
pid nginx.pid;
error_log stderr notice;
events {}
http {
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    access_log off;
    %s
    %s
}
`

// Start starts nginx, and waits until it listens.
func Start(t testing.TB, o Options) *Proxy {
	t.Helper()
	config, dir := fmt.Sprintf(mainConfig, o.Extra, site(t, o)), t.TempDir()
	if os.Geteuid() == 0 {
		config = "user root;\n" + config // no other can enter the test's folder
	}
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	p := &Proxy{proc.Start(t, exec.Command(testbed.Program(t, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr"))}
	p.Await("nginx listened", func() bool {
		conn, err := net.Dial("tcp", o.Addr)
		return err == nil && conn.Close() == nil
	})
	return p
}

// site returns the shipped file with the test's addresses and certificate.
func site(t testing.TB, o Options) string {
	t.Helper()
	shipped, err := os.ReadFile(filepath.Join(testbed.Root(t), "deploy", "nginx.conf"))
	if err != nil {
		t.Fatal(err)
	}
	var changes []string
	for old, changed := range map[string]string{
		"listen 443 ":       "listen " + o.Addr + " ",
		"listen [::]:443 ":  "# ",
		"127.0.0.1:7960":    o.GRPC,
		"127.0.0.1:7961":    o.HTTP,
		"/etc/mvd/cert.pem": o.Certs.CertFile,
		"/etc/mvd/key.pem":  o.Certs.KeyFile,
	} {
		if strings.Count(string(shipped), old) != 1 {
			t.Fatalf("deploy/nginx.conf does not have %q once", old)
		}
		changes = append(changes, old, changed)
	}
	return strings.NewReplacer(changes...).Replace(string(shipped))
}

// Reload is "nginx -s reload". It returns once the old worker has told its clients to go away.
func (p *Proxy) Reload() {
	const leaving = "gracefully shutting down"
	before := strings.Count(p.Log(), leaving)
	p.Signal(syscall.SIGHUP)
	p.Await("nginx reloaded", func() bool { return strings.Count(p.Log(), leaving) > before })
}
