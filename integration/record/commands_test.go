package record

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/clients/go/load"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// expect runs mvd, and matches its standard output or, after a failure, its standard error.
func expect(t *testing.T, cli mvdtest.CLI, code int, pattern string, args ...string) {
	t.Helper()
	r := cli.Run(t, args...)
	text := r.Stdout
	if code != 0 {
		text = r.Stderr
	}
	if r.Code != code || !regexp.MustCompile(pattern).MatchString(text) || strings.Contains(r.Stderr, "rpc error") {
		t.Errorf("mvd %q: got %+v, want status %d and %s", args, r, code, pattern)
	}
}

func TestABotsMatchFromTheCommandLine(t *testing.T) {
	server, api := start(t)
	cli := server.CLI()
	cli.Dir = t.TempDir()
	watch := cli.Start(t, "watch", "--cursor", "0")
	stream := cli.Start(t, "stream", raw(t, "restarts"), "--server", "s1")
	testbed.Eventually(t, "the server", func() bool { return strings.Contains(cli.OK(t, "servers"), " ago") })

	expect(t, cli, 0, `^final\n$`, "start", "final", "--server", "s1", "--label", "teams=a,b", "--pre-roll", "5s")
	expect(t, cli, 1, `final`, "start", "--match", "other", "--server", "s1")
	api.Await("final", "to record", func(m *mvdv1.Match) bool { return len(m.GetRecordings()) > 0 })
	expect(t, cli, 1, `still recording`, "get", "final", "-o", "early.mvd")
	expect(t, cli, 0, `finalizing|stored`, "stop", "final")
	expect(t, cli, 0, `^final.tvd\n$`, "get", "final", "-o", "final.tvd")
	if file := readFile(t, cli.Dir, "final.tvd"); !strings.HasPrefix(string(file), "TVD1") {
		t.Errorf("the file begins %.4q", file)
	}
	expect(t, cli, 0, `^MVD1`, "get", "final", "-o", "-", "--public", "--to", "0:01")
	expect(t, cli, 1, `no recording 2`, "get", "final", "-o", "x.mvd", "--recording", "2")
	expect(t, cli, 1, `nobody`, "get", "final", "-o", "x.dm_68", "--player", "nobody")
	expect(t, cli, 0, `(?m)^final +stored +s1 .* teams=a,b$`, "list", "--state", "stored", "--label", "teams=a,b", "--since", "7d")
	expect(t, cli, 0, `^\{"matches":\[\],`, "list", "--until", "2001-01-01", "--json")

	expect(t, cli, 0, `labels +round=2\nheld +yes`, "update", "final", "--hold", "--label", "round=2", "--remove-label", "teams")
	expect(t, cli, 1, `held`, "delete", "final")
	cli.OK(t, "update", "final", "--hold=false")
	cli.OK(t, "delete", "final")
	expect(t, cli, 1, `not found`, "get", "final")
	if files, err := os.ReadDir(cli.Dir); err != nil || len(files) != 1 {
		t.Errorf("failed downloads left files: %v, %v", files, err)
	}

	testbed.Eventually(t, "the last event", func() bool { return strings.Contains(watch.Stdout(), "deleted") })
	if code := watch.Term(); code != 0 || !regexp.MustCompile(`(?s)created.*started.*ended.*stored +s1 +final\n.*updated.*deleted`).MatchString(watch.Stdout()) {
		t.Errorf("watch exited %d after:\n%s", code, watch.Stdout())
	}
	if code := stream.Term(); code != 1 {
		t.Errorf("an interrupted stream exited %d", code)
	}
}

func TestGetWritesEveryRecording(t *testing.T) {
	server, api := start(t)
	g := api.Walker("s1")
	g.Match("m", func() {
		g.Play(2)
		must(t, g.Reconfigure(mvdtest.WalkerMap))
		g.Play(3)
	})
	g.Quit()
	cli := server.CLI()
	cli.Dir = t.TempDir()
	expect(t, cli, 0, "^m.mvd\nm-2.mvd\n$", "get", "m", "-o", "m.mvd")
	if len(mvdtest.ServerTimes(t, readFile(t, cli.Dir, "m.mvd"))) != 2 || len(mvdtest.ServerTimes(t, readFile(t, cli.Dir, "m-2.mvd"))) != 3 {
		t.Error("the files are not the two recordings")
	}
	expect(t, cli, 0, `^new/m-\w+-1.mvd\nnew/m-\w+-2.mvd\n$`, "get", "m", "-o", "new/")
	if r := cli.Run(t, "get", "m", "-o", "m.dm_67", "--recording", "1"); r.Code != 0 || !strings.Contains(r.Stderr, "is an .mvd") {
		t.Errorf("an unknown extension: %+v", r)
	}
	expect(t, cli, 2, "--recording", "get", "m", "-o", "-")
	expect(t, cli, 1, "already exists", "stream", raw(t, "edges"), "--server", "s2", "--match", "m", "--speed", "0")
}

func TestImportAndRetention(t *testing.T) {
	server, _ := start(t, "--retain", "old:1s")
	cli, folder := server.CLI(), t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, "2020"), 0o750))
	for name, data := range map[string][]byte{"2020/Cup.MVD": mvdtest.EngineFile(t, "edges"), "1.mvd": []byte("not a demo"), "notes.txt": nil} {
		must(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	expect(t, cli, 1, `(?s)1\.mvd: .*1 of 2 files`, "import", folder, "--label", "old=yes")
	expect(t, cli, 0, `already there as Cup`, "import", filepath.Join(folder, "2020"))
	expect(t, cli, 1, `no .mvd, .mvdz or .tvd file`, "import", t.TempDir())
	trinity := t.TempDir()
	must(t, os.WriteFile(filepath.Join(trinity, "old.tvd"), readFile(t, testbed.Capture(t, "duel.tvd")), 0o600))
	expect(t, cli, 0, `imported as old`, "import", trinity)
	testbed.Eventually(t, "the match to expire", func() bool { return cli.OK(t, "retention", "--dry-run") == "Cup\n" })
	expect(t, cli, 0, `^Cup\n$`, "retention")
	expect(t, cli, 1, `not found`, "get", "Cup")
}

func TestTokensOverTLS(t *testing.T) {
	t.Parallel()
	certs := tlstest.New(t)
	server := mvdtest.StartServer(t, mvdtest.Options{TLS: certs, Flags: []string{"--tls-cert", certs.CertFile, "--tls-key", certs.KeyFile}})
	expect(t, server.CLI(), 1, `--tls`, "list")
	expect(t, server.CLI("MVD_TLS=true"), 1, `certificate`, "list")

	anyone := server.CLI("MVD_CA=" + certs.CAFile)
	secret := strings.TrimSpace(anyone.OK(t, "token", "create", "--role", "admin"))
	admin := server.CLI("MVD_CA="+certs.CAFile, "MVD_TOKEN="+secret)
	expect(t, anyone, 1, `MVD_TOKEN`, "list")
	if strings.Contains(admin.OK(t, "list", "--help"), secret) {
		t.Error("--help shows the token")
	}

	var made struct {
		Secret string
		Token  struct{ TokenID string }
	}
	must(t, json.Unmarshal([]byte(admin.OK(t, "token", "create", "--role", "server", "--server", "s1", "--name", "eu", "--json")), &made))
	file := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(file, []byte(made.Secret+"\n"), 0o600))
	play := []string{"stream", raw(t, "edges"), "--speed", "0", "--token-file", file, "--match", "m", "--server"}
	expect(t, admin, 1, `s1`, append(play, "s2")...)
	expect(t, admin, 0, `stored 320 frames as m`, append(play, "s1")...)
	expect(t, admin, 0, made.Token.TokenID+` +server +s1 +eu`, "token", "list")
	admin.OK(t, "token", "revoke", made.Token.TokenID)
	expect(t, admin, 1, `--token`, append(play, "s1")...)
}

func TestLoad(t *testing.T) {
	server, _ := start(t, "--max-matches", "5")
	run := func(matches string, code int, more ...string) (report load.Report) {
		r := server.CLI().Run(t, append([]string{"load", raw(t, "duel"), "--matches", matches, "--duration", "2s", "--json"}, more...)...)
		if err := json.Unmarshal([]byte(r.Stdout), &report); err != nil || r.Code != code {
			t.Fatalf("%+v: %v", r, err)
		}
		return report
	}
	if r := run("5", 0); r.FramesSent < 5*80 || r.FramesSent > 5*85 || r.FramesStored != r.FramesSent || r.MatchesStored != 5 || r.AckP99MS == 0 {
		t.Errorf("%+v", r)
	}
	// At 40 frames a second, one match lasts 3 s and the other 2.5 s.
	if r := run("2", 0, "--ramp", "1s"); r.FramesStored != 121+101 {
		t.Errorf("with a ramp: %+v", r)
	}
	for _, id := range []string{"1", "2", "3", "4", "5"} {
		server.CLI().OK(t, "start", "--server", id)
	}
	if r := run("2", 1); r.MatchesRefused != 2 || r.MatchesStored != 0 || r.FramesSent != 0 {
		t.Errorf("beyond the limit: %+v", r)
	}
}

func TestWrongUsageAndNoService(t *testing.T) {
	t.Parallel()
	addr := testbed.FreeAddr(t)
	cli := mvdtest.CLI{Env: []string{"MVD_ADDR=" + addr}}
	for _, line := range []string{
		"stream f", "stream f --server s --speed -1", "stream f --server s --match=", "start", "start a --match b --server s",
		"start --server s --label x", "stop", "stop m --discard --wait", "list --state odd", "list --since then", "list --addr a:b",
		"get m --public", "get m -o f --from 1:x", "update m", "token", "token create", "token create --role server", "get m -o f --format avi", "load f --matches 0",
		"load f --ramp -1s",
	} {
		expect(t, cli, 2, `--help`, strings.Fields(line)...)
	}
	expect(t, cli, 0, `^mvd version \S+\n$`, "--version")
	expect(t, cli, 1, addr+` is unavailable`, "list")
	expect(t, cli, 1, addr+` is unavailable`, "load", raw(t, "edges"))
	expect(t, cli, 1, addr+` is unavailable`, "stream", raw(t, "edges"), "--server", "s1", "--connect-timeout", "10ms")
}
