package release

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	mvd "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/proc"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// testInstall installs the archive's tap into Debian's game server.
func testInstall(t *testing.T, unpacked string) {
	installAndRecord(t, unpacked, "", game.Library)
}

// installAndRecord installs into a mod with a native game of its own, while that is running. It
// records a match over TLS, during which it installs again and tries to redirect the token.
func installAndRecord(t *testing.T, unpacked, engine, library string) {
	certs := tlstest.New(t)
	service := mvdtest.NewServer(t, mvdtest.Options{TLS: certs, Flags: []string{"--tls-cert", certs.CertFile, "--tls-key", certs.KeyFile}})
	admin := run(t, exec.Command(mvdtest.Binary(t, "mvd-server"), "token", "--data", service.Data))
	service.Restart()
	api := mvdtest.ConnectWith(t, service.GRPC, mvd.Options{CAFile: certs.CAFile, Token: admin})
	made, err := api.CreateToken(t.Context(), &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_SERVER, ServerId: "eu-1"})
	must(t, err)
	home := filepath.Join(t.TempDir(), "a home; with 100% odd signs, é")
	must(t, os.Mkdir(home, 0o750))
	token := filepath.Join(home, "eu-1.token")
	must(t, os.WriteFile(token, []byte(made.GetSecret()+"\n"), 0o600))

	ownGame, err := os.ReadFile(library)
	must(t, err)
	g := game.Start(t, game.Options{Engine: engine, Mod: "league", Install: func(path string) {
		must(t, os.WriteFile(filepath.Join(filepath.Dir(path), filepath.Base(library)), ownGame, 0o600))
	}})
	install := func(args ...string) string {
		cmd := exec.Command(filepath.Join(unpacked, "bin", "mvd"), append([]string{"install", g.Folder}, args...)...)
		cmd.Env = proc.Env("HOME=" + home)
		return run(t, cmd)
	}
	addr := strings.Replace(service.GRPC, "127.0.0.1", "localhost", 1)
	line := install("--addr", addr, "--ca", certs.CAFile, "--server", "eu-1", "--token-file", token)
	g.Command(line)
	g.Command("map oa_dm5")
	g.AwaitLine("connected to " + addr + " as eu-1")
	if status := g.Command("sv_mvdstatus"); !strings.Contains(status, ".real.so") {
		t.Errorf("the mod's own game is not running:\n%s", status)
	}

	g.AddBots(2)
	g.Command("sv_mvdrecord final")
	g.RunFrames(10)
	if again := install(); again != line {
		t.Errorf("the second install printed %q, and the first %q", again, line)
	}
	g.RunFrames(10)
	g.Command("map_restart 0")
	g.RunFrames(10)
	g.Command("sv_mvdstop")
	_, files := api.Stored("final")
	report, err := demo.Verify(bytes.NewReader(files[0]), int64(len(files[0])))
	if err != nil || len(files) != 1 || report.Summary.Frames < 10 || len(report.Summary.Gaps) > 0 {
		t.Errorf("%d recordings, the first with %+v: %v", len(files), report, err)
	}

	// The address is the service's own HTTP port, so that even a failure sends the token to no stranger.
	wantFixed := func(g *game.Server, when string) {
		g.Command("sv_mvdrecord " + when)
		api.Await(when, "to be recording", func(m *mvdv1.Match) bool { return m.GetState() == mvdv1.MatchState_MATCH_STATE_RECORDING })
		g.Quit()
	}
	g.Command("set sv_mvdaddr " + service.HTTP + "; set sv_mvdtls 0; set sv_mvdca \"\"")
	g.Command("map oa_dm5")
	wantFixed(g, "after-rcon")

	// A mod can rewrite the cfg, which counts at the next start.
	libraries, err := filepath.Glob(filepath.Join(g.Folder, "*.so"))
	must(t, err)
	wantFixed(game.Start(t, game.Options{
		Engine: engine, Mod: "league", Addr: service.HTTP, ServerID: "eu-1", Cvars: map[string]string{"sv_mvdtokenfile": token},
		Install: func(path string) { run(t, exec.Command("cp", append(libraries, filepath.Dir(path))...)) },
	}), "after-restart")
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
