package league

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/cclient"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	// elsewhere matches the page's hosts and folders, none of which a test may use.
	elsewhere = regexp.MustCompile(`example\.org|discord\.com|0\.0\.0\.0|:796[01]\b|/var/lib/mvd|/etc/mvd`)
)

// guide gives out the commands and settings of docs/league.md in the page's order, and runs them as its reader
// would: in a shell, in a home folder that has an unpacked release. Only hosts, ports and paths are replaced.
type guide struct {
	t      *testing.T
	home   string
	env    []string
	blocks []string
}

func openGuide(t *testing.T, server *mvdtest.Server, certs *tlstest.Certs, discordURL string) *guide {
	testbed.Program(t, "curl")
	g := &guide{t: t, home: t.TempDir()}
	g.env = proc.Env("HOME="+g.home, "XDG_STATE_HOME=", "PATH="+g.path("bin")+":"+os.Getenv("PATH"),
		"SSL_CERT_FILE="+certs.CAFile, "CURL_CA_BUNDLE="+certs.CAFile, "no_proxy=127.0.0.1", "MVD_LIVE_DELAY=1s")
	local := strings.NewReplacer(
		"0.0.0.0:7960", server.GRPC, "0.0.0.0:7961", server.HTTP,
		"mvd.example.org:7960", server.GRPC, "mvd.example.org:7961", server.HTTP, "mvd.example.org", server.GRPC,
		"/var/lib/mvd", server.Data, "/etc/mvd/cert.pem", certs.CertFile, "/etc/mvd/key.pem", certs.KeyFile,
		"https://discord.com/api/webhooks/ID/TOKEN", discordURL, "--tls", "--ca "+certs.CAFile, ".q3a/cpma", ".q3a/baseoa",
	)
	for _, found := range codeBlock.FindAllStringSubmatch(read(t, "docs/league.md"), -1) {
		block := local.Replace(found[2])
		if elsewhere.MatchString(block) {
			t.Fatalf("this would reach outside the test:\n%s", block)
		}
		if found[1] != "" { // one with no language is a command's output
			g.blocks = append(g.blocks, block)
		}
	}
	g.unpack("bin/mvd", mvdtest.Binary(t, "mvd"))
	g.unpack("bin/mvd-server", mvdtest.Binary(t, "mvd-server"))
	g.unpack("lib/mvd/mvd-tap.so", cclient.Build(t, cclient.Plain, "mvd-tap.so"))
	write(t, g.path("exported"), "")
	return g
}

func (g *guide) path(name string) string { return filepath.Join(g.home, name) }

// unpack makes a copy, since mvd looks for the tap beside its real self.
func (g *guide) unpack(name, from string) {
	if out, err := exec.Command("install", "-D", from, g.path(name)).CombinedOutput(); err != nil {
		g.t.Fatalf("%v: %s", err, out)
	}
}

// next returns the page's next block, which must have some words in it.
func (g *guide) next(words string) (block string) {
	g.t.Helper()
	if len(g.blocks) == 0 || !strings.Contains(g.blocks[0], words) {
		g.t.Fatalf("the page should go on with %q, and has %q", words, g.blocks)
	}
	block, g.blocks = g.blocks[0], g.blocks[1:]
	return block
}

// follow runs the page's next block, and returns what it printed.
func (g *guide) follow(words string) string {
	g.t.Helper()
	return g.run(g.next(words))
}

func (g *guide) run(script string) string {
	g.t.Helper()
	r := g.try(script)
	if r.Code != 0 {
		g.t.Fatalf("%s\nexited %d: %s", script, r.Code, r.Stderr)
	}
	return r.Stdout
}

// try runs a script to its first failure. What it exports holds for later scripts.
func (g *guide) try(script string) mvdtest.Result {
	g.t.Helper()
	var stdout proc.Buffer
	cmd := g.shell(script + "\nexport -p > exported")
	cmd.Stdout = &stdout
	p := proc.Detach(g.t, cmd)
	code := p.Wait()
	return mvdtest.Result{Stdout: stdout.String(), Stderr: p.Log(), Code: code}
}

// start leaves one command running.
func (g *guide) start(command string) *proc.Process {
	write(g.t, g.path("exported"), "") // it has a shell of its own
	return proc.Start(g.t, g.shell("exec "+command))
}

func (g *guide) shell(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-e", "-c", ". ./exported\n"+script)
	cmd.Dir, cmd.Env = g.home, g.env
	return cmd
}
