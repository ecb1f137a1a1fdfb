package league

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/discordtest"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testbed.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestWrongSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	config := filepath.Join(t.TempDir(), "mvd.yaml")
	write(t, config, "\uFEFFgrace: 1m\r\npre_roll: 5s\r\n")
	for _, c := range []struct {
		args, env string
		code      int
		text      string
	}{
		{"--config " + config, "", 2, `mvd.yaml:2: unknown key "pre_roll": write "pre-roll"`},
		{"--grace 0s", "", 2, "--grace"},
		{"", "MVD_UPLOADS=many", 2, "MVD_UPLOADS"},
		{"--pre-roll 1m", "", 2, "max-pre-roll"},
		{"--tls-cert cert.pem", "", 2, "tls-key"},
		{"--webhook http://127.0.0.1:1/hush", "", 2, "webhook-secret"},
		{"--webhook-secret hush", "", 2, "--webhook-secret"},
		{"--database mysql://me:hush@127.0.0.1/mvd", "", 2, "postgres://"},
		{"--database postgres://me:hush@" + testbed.FreeAddr(t) + "/mvd", "", 1, "catalog"},
		{"--tls-cert cert.pem --tls-key key.pem", "", 1, "cert.pem"},
		{"--http 0.0.0.0:0", "", 1, "not a loopback address"},
	} {
		r := command(t, strings.Fields(c.env), strings.Fields("--grpc 127.0.0.1:0 --http 127.0.0.1:0 "+c.args)...)
		if r.Code != c.code || !strings.Contains(r.Stderr, c.text) || strings.Contains(r.Stderr, "hush") {
			t.Errorf("%s %s: got %+v, want status %d with %q and no secret", c.env, c.args, r, c.code, c.text)
		}
	}
}

func TestStoreIsCheckedAtTheStart(t *testing.T) {
	t.Parallel()
	bucket := s3test.Start(t)
	server := mvdtest.NewServer(t, mvdtest.Options{Flags: []string{"--storage", "s3://misspelt/x"}, Env: bucket.Env()})
	if server.Launch(); server.Wait() != 1 || !strings.Contains(server.Log(), "misspelt") {
		t.Errorf("with a bucket that does not exist: %s", server.Log())
	}
	bucket.Kill()
	server.Flags = []string{"--storage", s3test.URL("x")}
	server.Restart()
	caller{t, server, ""}.call(nil, "GET", "/readyz", "")
	server.Await("a warning", func() bool { return strings.Contains(server.Log(), "the store does not answer") })
}

func TestDemo(t *testing.T) {
	t.Parallel()
	server := mvdtest.NewServer(t, mvdtest.Options{Flags: []string{"--demo"}})
	link := regexp.MustCompile(`Download it +(\S+)\n`)
	for range 2 {
		server.Restart()
		server.Await("the demo's link", func() bool { return link.MatchString(server.Log()) })
		all := caller{t, server, ""}.list("")
		if len(all) != 1 || all[0].Recordings[0].Frames == 0 || len(all[0].Recordings[0].Players) == 0 {
			t.Fatalf("the list is %+v", all)
		}
		printed := recording{DownloadURL: link.FindStringSubmatch(server.Log())[1], SHA256: all[0].Recordings[0].SHA256}
		if err := checkDownload(server.Client, printed); err != nil {
			t.Error(err)
		}
	}
	firstToken(t, server)
	if server.Launch(); server.Wait() != 1 || !strings.Contains(server.Log(), "has tokens") {
		t.Errorf("with tokens: %s", server.Log())
	}
}

func TestRenewedCertificateReachesBothPorts(t *testing.T) {
	t.Parallel()
	certs := tlstest.New(t)
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--tls-cert", certs.CertFile, "--tls-key", certs.KeyFile}, TLS: certs})
	renewed, config := certs.Issue(), certs.ClientConfig()
	config.NextProtos = []string{"h2"}
	for _, addr := range []string{server.GRPC, server.HTTP} {
		conn, err := tls.Dial("tcp", addr, config)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if !conn.ConnectionState().PeerCertificates[0].Equal(renewed) {
			t.Errorf("%s has the old certificate", addr)
		}
	}
}

// TestShippedFiles runs the example configuration, and holds the alerts and the
// docs to what the program has.
func TestShippedFiles(t *testing.T) {
	t.Parallel()
	certs, config := tlstest.New(t), filepath.Join(t.TempDir(), "mvd.yaml")
	_, hook := startSite(t)
	example := regexp.MustCompile(`https://discord\S+`).ReplaceAllString(read(t, "deploy/mvd.yaml"), discordtest.Start(t).URL)
	write(t, config, regexp.MustCompile(`(?m)^# ([a-z-]+:|  -)`).ReplaceAllString(example, "$1"))
	server := mvdtest.StartServer(t, mvdtest.Options{TLS: certs, Flags: []string{
		"--config", config, "--tls-cert", certs.CertFile, "--tls-key", certs.KeyFile,
		"--storage", t.TempDir(), "--webhook", hook, "--webhook-secret", webhookSecret, "--tv", "127.0.0.1:0",
	}})
	open := caller{t, server, ""}
	toygame.Game{Map: "q3dm17"}.Serve(t, dial(t, server, mvdclient.Options{CAFile: certs.CAFile}), "eu-1")
	open.call(nil, "POST", "/v1/matches", `{"serverId":"eu-1","matchId":"game"}`)
	var metrics []byte
	server.Await("a webhook's metric", func() bool {
		metrics, _ = fetch(server.Client, "GET", server.URL+"/metrics", "", "")
		return bytes.Contains(metrics, []byte("mvd_webhook_attempts_total"))
	})

	operations := read(t, "docs/operations.md")
	for _, name := range regexp.MustCompile(`\bmvd_[a-z]+(_[a-z]+)*\b`).FindAllString(read(t, "deploy/alerts.yaml")+operations, -1) {
		if !bytes.Contains(metrics, []byte(name)) {
			t.Errorf("there is no metric %s", name)
		}
	}
	for _, found := range regexp.MustCompile(`# TYPE (mvd_\w+)`).FindAllSubmatch(metrics, -1) {
		if !strings.Contains(operations, string(found[1])) {
			t.Errorf("docs/operations.md lacks %s", found[1])
		}
	}
	names := func(pattern, text string) (all []string) {
		for _, found := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			all = append(all, found[1])
		}
		return slices.Sorted(slices.Values(all))
	}
	flags, documented := names(`(?m)^ {6}--([a-z-]+)`, command(t, nil, "--help").Stdout), names("(?m)^\\| `([a-z-]+)` \\|", read(t, "docs/configuration.md"))
	if len(flags) == 0 || !slices.Equal(flags, documented) {
		t.Errorf("the flags are\n%q\nand docs/configuration.md has\n%q", flags, documented)
	}

	server.Term()
	tagged := false
	for line := range strings.Lines(server.Log()) {
		var entry struct{ Match, Server string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Errorf("the log line %q: %v", line, err)
		}
		tagged = tagged || entry.Match == "game" && entry.Server == "eu-1"
	}
	if !tagged {
		t.Error("no log line has the match and its server")
	}
}
