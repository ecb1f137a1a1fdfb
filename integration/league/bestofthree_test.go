package league

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/discordtest"
	arena "github.com/q3mvd/mvd/internal/testbed/game"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/tlstest"
)

// final is the match that docs/league.md walks through.
type final struct {
	t       *testing.T
	page    *guide
	server  *mvdtest.Server
	channel *discordtest.Channel
	game    *teamServer
	referee caller
	overlay string // its link
	// startService also makes the tokens.
	startService func()
}

func TestBestOfThreeByTheGuide(t *testing.T) {
	t.Parallel()
	certs := tlstest.New(t)
	f := &final{t: t, server: mvdtest.NewServer(t, mvdtest.Options{TLS: certs}), channel: discordtest.Start(t)}
	f.page = openGuide(t, f.server, certs, f.channel.URL)
	f.setUp()
	f.play()
	printed := f.page.follow("mvd stop")
	f.game.Quit()

	log := f.game.log()
	won := log.series()
	if want := fmt.Sprintf("Alpha %d, Beta %d: %s wins", won[alpha], won[beta], leader(won)); !strings.Contains(printed, want) {
		t.Errorf("the log has %q, and mvd prints:\n%s", want, printed)
	}
	correct, publish, addUp := f.page.next("mvd correct"), f.page.next("round3.zip"), f.page.next("mvd totals")
	checkAll := func() {
		f.checkResult(log)
		f.page.run("rm -f round3.zip\n" + publish)
		f.checkArchive(log)
		f.page.run(addUp)
		f.checkTotals(log)
	}
	checkAll()
	f.checkPost(log, f.channel.Await("Game 1"))

	f.page.run(correct)
	first := log.games()[0]
	first.scores, first.corrected = map[string]int{alpha: 38, beta: 40}, true
	checkAll()
	f.checkPost(log, f.channel.Await("corrected"))

	f.page.follow("mvd names merge")
	log.renamed["Maj0r"] = "Major"
	f.checkTotals(log)

	testbed.Eventually(t, "the overlay to show the series", func() bool {
		b, won := f.board(), log.series()
		return b.Phase == "over" && slices.Equal(b.Sides, []boardSide{{alpha, won[alpha]}, {beta, won[beta]}})
	})

	f.rebuild()
	checkAll()
	if posts := f.channel.Messages(); len(posts) != 1 || len(f.page.blocks) > 0 {
		t.Errorf("there are %d posts, and the page has commands that were not run: %q", len(posts), f.page.blocks)
	}
}

func (f *final) setUp() {
	write(f.t, f.page.path("mvd.yaml"), f.page.next("discord:"))
	firstToken, serve, tokens := f.page.next("mvd-server token"), f.page.next("mvd-server --config"), f.page.next("mvd token create")
	f.startService = func() {
		f.page.run(firstToken)
		f.server.Process = f.page.start(serve)
		f.server.AwaitHealthy()
		f.page.run(tokens)
		f.referee = caller{f.t, f.server, strings.TrimSpace(f.page.run("cat referee.token"))}
	}
	f.startService()

	f.page.run("mkdir -p .q3a/baseoa")
	f.game = newTeamServer(f.t, f.page.path(".q3a"), f.page.follow("mvd install"))
	f.game.start("oa_dm5")
	list := f.page.next("mvd servers")
	f.game.Await("the server was listed", func() bool { return strings.Contains(f.page.run(list), "oa_dm5") })
}

func (f *final) play() {
	g := f.game
	g.join("red", "blue")
	f.page.follow("mvd start")
	if answer := f.page.follow("curl"); !strings.Contains(answer, "MATCH_STATE_") {
		f.t.Fatalf("the bot's start got %s", answer)
	}
	f.overlay = strings.TrimSpace(f.page.follow("--overlay"))
	f.referee.await("final", "to record", isRecording)

	g.playUntilAKill() // which must not count
	g.goLive()
	g.playUntil("the dispute", func(log *gameLog) bool { return log.last().now-log.last().began > 32 })
	f.cutClip()
	g.rename(0, "^1[A]^7Sarge")
	g.finish("aggressor")

	// The teams change sides. The server crashes just after another rename, and Major comes back under a new name.
	g.join("blue", "red")
	g.goLive()
	g.playUntilAKill()
	g.rename(1, "@Grunt_")
	testbed.Eventually(f.t, "a search to find the new name", func() bool { return len(f.referee.list("player=@grunt_")) == 1 })
	g.Kill()
	g.names[2] = "Maj0r"
	g.start("aggressor")
	g.join("blue", "red")
	g.goLive()
	g.finish("oa_shine")

	if leader(g.log().series()) == "" {
		g.join("red", "blue")
		g.goLive()
		g.finish("oa_dm5")
	}
}

// rebuild loses the catalog, and makes another from the store.
func (f *final) rebuild() {
	testbed.Eventually(f.t, "the manifests", func() bool {
		metrics, _ := fetch(f.server.Client, "GET", f.server.URL+"/metrics", f.referee.token, "")
		return strings.Contains(string(metrics), "\nmvd_uploads_waiting 0\n")
	})
	f.server.Term()
	f.page.run("rm '" + f.server.Data + "'/catalog.db*; mvd-server rebuild --config mvd.yaml")
	f.startService()
}

// cutClip tries until the service has the end of the clip, which the game has just played.
func (f *final) cutClip() {
	get := f.page.next("dispute.mvd")
	testbed.Eventually(f.t, "a clip of 20 seconds", func() bool {
		if r := f.page.try("rm -f dispute.mvd\n" + get); r.Code != 0 {
			f.t.Log(r.Stderr)
			return false
		}
		report, err := demo.Verify(testbed.Content(f.t, f.page.path("dispute.mvd")))
		if err != nil {
			f.t.Fatal(err)
		}
		const frames = 20_000 / (1000 / arena.FPS)
		return report.Summary.Frames >= frames-1 && report.Summary.Frames <= frames+1
	})
}

type board struct {
	Phase string
	Sides []boardSide
}

type boardSide struct {
	Name  string
	Score int
}

// board returns what the overlay shows when it is opened.
func (f *final) board() (b board) {
	if code, page := f.server.Get(f.overlay); code != http.StatusOK {
		f.t.Fatalf("the overlay: %d %s", code, page)
	}
	_, secret, _ := strings.Cut(f.overlay, "?link=")
	answer, err := f.server.Client.Get(f.server.URL + "/guest/" + secret + "/viewer/matches/final/scoreboard")
	if err != nil {
		f.t.Fatal(err)
	}
	defer answer.Body.Close()
	line, _ := bufio.NewReader(answer.Body).ReadBytes('\n') // what is cut off is no JSON
	if err := json.Unmarshal(line, &b); err != nil {
		f.t.Fatalf("%s: %v", line, err)
	}
	return b
}

func (f *final) file(name string) []byte {
	content, err := os.ReadFile(f.page.path(name))
	if err != nil {
		f.t.Fatal(err)
	}
	return content
}
