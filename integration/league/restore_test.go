package league

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/clustertest"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// documented runs the mvd-server command that docs/operations.md gives, with its files in dir.
func documented(t *testing.T, dir, name string) mvdtest.Result {
	t.Helper()
	line := regexp.MustCompile(`(?m)^mvd-server (` + name + ` .*)$`).FindStringSubmatch(read(t, "docs/operations.md"))
	if line == nil {
		t.Fatalf("the docs do not show %s", name)
	}
	return command(t, nil, strings.Fields(strings.NewReplacer("/var/backups/mvd", dir, "/etc/mvd", dir).Replace(line[1]))...)
}

func wantResult(t *testing.T, got mvdtest.Result, code int, text string) {
	t.Helper()
	if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, text) {
		t.Fatalf("got %+v, want status %d with %q", got, code, text)
	}
}

func storeOne(t *testing.T, server *mvdtest.Server, id string) {
	api := mvdtest.Connect(t, server.GRPC)
	g := api.Walker("for " + id)
	g.Match(id, func() { g.Play(20) })
	g.Quit()
	api.Stored(id)
}

func TestTheDocsBackupAndRestoreInTheMiddleOfAMatch(t *testing.T) {
	t.Parallel()
	dir, server := t.TempDir(), mvdtest.StartServer(t, mvdtest.Options{})
	write(t, filepath.Join(dir, "mvd.yaml"), "data: "+server.Data+"\n")
	storeOne(t, server, "before")
	wantResult(t, documented(t, dir, "backup"), 0, "Backed up")
	storeOne(t, server, "after")
	api := mvdtest.Connect(t, server.GRPC)
	g := api.Walker("s1")
	g.Match("during", func() {
		g.Play(100)
		g.AwaitAcks()
		wantResult(t, documented(t, dir, "restore"), 1, "stop the service first")
		server.Kill()
		g.Play(100)
		wantResult(t, documented(t, dir, "restore"), 0, "1 added, 0 updated and 1 unchanged")
		server.Restart()
		g.Play(100)
	})
	api.Stored("before")
	api.Stored("after")
	if match, files := api.Stored("during"); len(files) != 1 || len(mvdtest.ServerTimes(t, files[0])) != 300 || len(match.GetRecordings()[0].GetGaps()) > 0 {
		t.Errorf("the running match is %v", match)
	}
}

func TestARestoreBringsTokensBackAndSaysSo(t *testing.T) {
	t.Parallel()
	dir, server := t.TempDir(), mvdtest.StartServer(t, mvdtest.Options{})
	write(t, filepath.Join(dir, "mvd.yaml"), "data: "+server.Data+"\n")
	admin := firstToken(t, server)
	bot := admin.invite("BOT", "")
	for range 2 { // the second replaces the first
		wantResult(t, documented(t, dir, "backup"), 0, "Backed up")
	}
	var all struct{ Tokens []struct{ TokenID string } }
	admin.call(&all, "GET", "/v1/tokens", "")
	admin.call(nil, "POST", "/v1/tokens/"+all.Tokens[1].TokenID+":revoke", "{}")
	server.Term()

	wantResult(t, documented(t, dir, "restore"), 0, "revoked since the backup work again")
	server.Restart()
	bot.list("")
	if !strings.Contains(server.Log(), "revoked since the backup work again") {
		t.Error("the service does not warn")
	}
}

func TestBackupAndRestoreRefuseTheWrongFiles(t *testing.T) {
	t.Parallel()
	server := mvdtest.StartServer(t, mvdtest.Options{})
	storeOne(t, server, "kept")
	server.Term()
	notes, catalog := filepath.Join(t.TempDir(), "notes.txt"), filepath.Join(server.Data, "catalog.db")
	write(t, notes, strings.Repeat("not a database\n", 100))
	empty := filepath.Join(t.TempDir(), "empty.db")
	write(t, empty, "")
	for _, c := range [][]string{
		{"is not a backup", "backup", catalog},
		{"is not a backup", "backup", notes},
		{"is not a backup", "backup", t.TempDir()},
		{"there is no catalog", "backup", empty, "--data", t.TempDir()},
		{"pg_dump", "backup", empty, "--database", "postgres://" + testbed.FreeAddr(t) + "/mvd"},
		{"not a database", "restore", notes},
		{"not a catalog", "restore", empty},
		{"no such file", "restore", empty + ".missing"},
	} {
		wantResult(t, command(t, nil, slices.Concat(c[1:3], []string{"--data", server.Data}, c[3:])...), 1, c[0])
	}
	server.Restart()
	mvdtest.Connect(t, server.GRPC).Stored("kept")
}

func wantRefusal(t *testing.T, server *mvdtest.Server, why string) {
	t.Helper()
	if server.Launch(); server.Wait() != 1 || !strings.Contains(server.Log(), "not the store of this catalog: "+why) {
		t.Fatalf("want a refusal because %s:\n%s", why, server.Log())
	}
}

func TestACatalogKeepsToItsStore(t *testing.T) {
	t.Parallel()
	right, typo, foreign := t.TempDir(), t.TempDir(), t.TempDir()
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--storage", typo}})
	use := func(store string) { server.Flags = []string{"--storage", store} }
	rebuild := func(store string, flags ...string) mvdtest.Result {
		return command(t, nil, append([]string{"rebuild", "--data", server.Data, "--storage", store}, flags...)...)
	}
	use(right) // with no matches there is nothing to lose
	server.Restart()
	storeOne(t, server, "ours")
	storeOne(t, mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--storage", foreign}}), "theirs")

	use(foreign)
	wantRefusal(t, server, "it belongs to another catalog")
	typo = t.TempDir()
	use(typo)
	wantRefusal(t, server, "it holds none of the catalog's 1 matches")
	wantResult(t, rebuild(typo), 0, "The store has no matches")
	wantRefusal(t, server, "it holds none")

	if err := os.Remove(filepath.Join(right, "mvd-store.json")); err != nil { // as the first release left it
		t.Fatal(err)
	}
	use(right)
	server.Restart()
	mvdtest.Connect(t, server.GRPC).Stored("ours")
	server.Term()

	wantResult(t, rebuild(foreign), 1, `the catalog has match "ours", and the store does not`)
	use(foreign)
	server.Restart()
	mvdtest.Connect(t, server.GRPC).Stored("theirs")
	server.Term()
	wantResult(t, rebuild(typo, "--new-store"), 0, "0 added")
	use(typo)
	server.Restart()
}

func TestAMistypedStoreCostsAClusterNoMatch(t *testing.T) {
	t.Parallel()
	c := clustertest.New(t, 1, "--grace", "1s").Start()
	node := c.Nodes[0]
	api := mvdtest.Connect(t, node.GRPC)
	g := api.Walker("s1")
	if err := g.Start(mvdv1.StartKind_START_KIND_CONSOLE, "final", nil); err != nil {
		t.Fatal(err)
	}
	g.Play(200)
	node.Await("the frames", func() bool { return node.Metric("mvd_frames_total") == 200 })
	node.Term()
	g.Crash()

	right := node.Flags
	node.Flags = append(slices.Clone(right), "--storage", s3test.URL("leage"))
	wantRefusal(t, node, "it holds none")

	// The node starts while the wrong store is away, and must check the store's id once it answers.
	c.S3.Kill()
	node.Restart()
	c.S3.Restart()
	node.Await("the store to be found out", func() bool { return strings.Contains(node.Log(), "not the store of this catalog") })

	node.Flags = right
	node.Restart()
	if match, files := api.Stored("final"); len(files) != 1 || len(mvdtest.ServerTimes(t, files[0])) != 200 {
		t.Errorf("it is %v", match)
	}
}

func TestAStartOnAMistypedServerIsTakenWithAWarning(t *testing.T) {
	t.Parallel()
	server := mvdtest.StartServer(t, mvdtest.Options{})
	mvdtest.Connect(t, server.GRPC).Walker("eu-1").AwaitAcks()
	wantResult(t, server.CLI().Run(t, "start", "typo", "--server", "eu1"), 0, `no game server has ever connected as "eu1"`)
	var answer struct{ State, Warning string }
	caller{t, server, ""}.call(&answer, "POST", "/v1/matches", `{"serverId":"eu2"}`)
	if answer.State != "MATCH_STATE_PENDING" || !strings.Contains(answer.Warning, "eu2") {
		t.Errorf("over HTTP the answer is %+v", answer)
	}
	if got := server.CLI().Run(t, "start", "final", "--server", "eu-1"); got.Code != 0 || got.Stderr != "" {
		t.Errorf("for a known server: %+v", got)
	}
}

func TestADownloadSaysThatThePlayGoesOnInAnotherMatch(t *testing.T) {
	t.Parallel()
	server := mvdtest.StartServer(t, mvdtest.Options{Flags: []string{"--grace", "500ms", "--pre-roll", "0s"}})
	api, cli := mvdtest.Connect(t, server.GRPC), server.CLI()
	cli.OK(t, "start", "final", "--server", "s1")
	for _, id := range []string{"final", "final-2"} {
		g := api.Walker("s1")
		g.Play(20)
		g.AwaitAcks()
		g.Crash()
		api.Stored(id)
	}
	file := filepath.Join(t.TempDir(), "final.mvd")
	wantResult(t, cli.Run(t, "get", "final", "-o", file), 0, `the play goes on in match "final-2"`)
	wantResult(t, cli.Run(t, "get", "final-2", "-o", file), 0, `the play begins in match "final"`)
}
