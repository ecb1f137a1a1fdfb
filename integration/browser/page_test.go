package browser

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/s3test"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const delay = 3 * time.Second

// league is a service that stores in S3 and lets the public read.
type league struct {
	*mvdtest.Server
	secret string // an admin's
	admin  *mvdclient.Client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// TestPage has one service, since starting it costs more than using it.
func TestPage(t *testing.T) {
	t.Parallel()
	l := &league{Server: mvdtest.StartServer(t, mvdtest.Options{
		Flags: []string{"--public", "--tv", "127.0.0.1:0", "--live-delay", delay.String(), "--storage", s3test.URL("league")}, Env: s3test.Start(t).Env(),
	})}
	step := func(name string, test func(*testing.T, *tab)) {
		t.Run(name, func(t *testing.T) { test(t, openTab(t, l.URL)) })
	}
	step("empty", func(_ *testing.T, b *tab) {
		b.visit("/")
		b.awaitText(".welcome", "mvd install MOD_FOLDER --addr "+l.GRPC)
		b.wantFit()
	})

	for _, name := range []string{"restarts", "edges"} {
		l.CLI().OK(t, "stream", testbed.Capture(t, name+".q3raw.zst"), "--server", "one", "--match", name, "--speed", "0")
	}
	l.secret = strings.TrimSpace(l.CLI().OK(t, "token", "create", "--role", "admin", "--name", "anna"))
	l.admin = must(mvdclient.Dial(l.GRPC, mvdclient.Options{Token: l.secret}))
	defer l.admin.Close()

	step("live", l.testLive)
	l.awaitPublic(t, "edges")
	step("replay", l.testReplay)
	step("odd text", l.testOddText)
	step("games", l.testGames)
	step("ticket", func(_ *testing.T, b *tab) {
		b.visit("/matches/restarts")
		b.click(".ticket button")
		b.await(`/^.password [\w-]+; connect 127.0.0.1:\d+$/.test($(".ticket [readonly]").value) && !$(".ticket .check")`)
		b.wantFit()
	})
	step("client's demo", l.testClientsDemo)
	step("as public", l.testAsPublic)
	step("refused download", func(t *testing.T, b *tab) {
		b.signIn("/matches/gappy", l.secret)
		b.awaitText(".downloads", "TVD")
		b.refusals.Store(true)
		must(l.admin.DeleteMatch(t.Context(), &mvdv1.DeleteMatchRequest{MatchId: "gappy"}))
		b.click(`a[href*=tvd]`)
		b.awaitText(".downloads [role=alert]", "not found")
	})
}

func (l *league) awaitPublic(t *testing.T, id string) {
	mvdtest.Connect(t, l.GRPC).Await(id, "to be public", func(m *mvdv1.Match) bool {
		return m.GetState() == mvdv1.MatchState_MATCH_STATE_STORED
	})
}

// alive gives the players health, without which they are drawn as crosses.
type alive struct{ demo.Source }

func (a alive) Next(into *demo.Frame) error {
	err := a.Source.Next(into)
	for _, p := range into.Players() {
		p[msg.PlayerStats] = 100
	}
	return err
}

// testLive starts a match as an admin, and follows it as the public.
func (l *league) testLive(t *testing.T, b *tab) {
	const id = "<i>a/b</i> #1?"
	var captured sync.Map // when the game's clock reached each second
	ctx, quit := context.WithCancel(t.Context())
	var server sync.WaitGroup
	defer server.Wait()
	defer quit()
	server.Go(func() {
		game := toygame.Game{Map: "q3dm17", Players: []string{"^1Sarge", "Doom"}}
		_, _ = playback.Play(ctx, l.admin, alive{game.Source(1e6)}, playback.Options{ // it ends by being cancelled
			ServerID: "arena", Speed: 1, ConnectLimit: testbed.Patience,
			OnFrame: func(f *demo.Frame) { captured.LoadOrStore(int(f.ServerTime/1000), time.Now()) },
		})
	})

	b.visit("/servers")
	b.typeInto(`input[name=token]`, l.secret+"\r")
	b.awaitText(".servers > li", "Healthy")
	if cookies := evaluate[string](b, `document.cookie`); cookies != "" || b.text(".who") != "anna" {
		t.Errorf("signed in as %q, and scripts see the cookies %q", b.text(".who"), cookies)
	}
	b.wantFit()
	b.startOn("arena", id)
	b.awaitText(".servers footer", id)

	b.visit("/")
	b.click(".masthead button")
	b.clickText("button", "Go on without signing in")
	b.awaitText(".matches.live", "q3dm17")
	b.click(".matches.live a")
	b.awaitText(".roster", "Sarge")
	b.awaitText(".feed.talk", toygame.Chat)
	var seconds []int
	testbed.Eventually(t, "the clock to run just behind the delay", func() bool {
		b.awaitLive()
		var minute, second int
		must(fmt.Sscanf(b.text(".game-clock"), "%d:%d", &minute, &second))
		at, _ := captured.Load(60*minute + second)
		// The callback comes a moment after the capture.
		lag := time.Since(at.(time.Time)) + 100*time.Millisecond
		if lag < delay || strings.Contains(b.text("main"), toygame.TeamChat) {
			t.Fatalf("after %v the public sees:\n%s", lag, b.text("main"))
		}
		seconds = slices.Compact(append(seconds, second))
		return len(seconds) > 2 && lag < delay+3*time.Second
	})
	b.wantFit()
	wantNamesApart(b)

	must(l.admin.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: id}))
	b.awaitText(".status", "The match is over")
	b.await(`!$(".match-head .badge") && !$(".controls .badge")`)
	b.awaitText(".scoreboard", "Sarge")
	if title := b.text("h1"); title != id {
		t.Errorf("the title is %q", title)
	}
}

// wantNamesApart looks at the names of two players who stand on one spot.
func wantNamesApart(b *tab) {
	b.t.Helper()
	evaluate[any](b, `
		const context = $(".stage canvas").getContext("2d"), fillText = context.fillText;
		window.heights = {};
		context.fillText = (...args) => { heights[args[0]] = args[2]; fillText.apply(context, args) };
		null`)
	b.await(`heights.Sarge && heights.Doom`)
	if apart := evaluate[int](b, `Math.abs(heights.Sarge - heights.Doom)`); apart < 12 {
		b.t.Errorf("two names are written %d pixels apart", apart)
	}
}

// testAsPublic is an admin who casts, and must not have team chat come up when the match is over.
func (l *league) testAsPublic(t *testing.T, b *tab) {
	b.visit("/matches/gappy?sign-in")
	b.typeInto(`input[name=token]`, l.secret+"\r")
	b.awaitText(".chat", toygame.TeamChat)
	b.visit("/matches/gappy?public&follow=nobody")
	b.awaitText(".chat", toygame.Chat)
	b.click(`[title^="Copy a link"]`)
	b.await(`location.search === "?recording=1&t=0&public"`)
	if strings.Contains(b.text("main"), toygame.TeamChat) || !evaluate[bool](b, `$$(".downloads a").every(a => a.search.includes("public"))`) {
		t.Errorf("as the public, an admin gets private text:\n%.500s", b.text(".chat"))
	}
}

// gappy loses frames a second into a game.
type gappy struct{ demo.Source }

func (g gappy) Next(into *demo.Frame) error {
	err := g.Source.Next(into)
	if into.Number == 20 {
		into.Gap = &demo.Gap{Lost: 12, Cause: demo.GapDropped}
	}
	return err
}

func (l *league) testOddText(t *testing.T, b *tab) {
	const markup = `<img src=x onerror=alert(1)>`
	game := toygame.Game{Map: "<b>map", Players: []string{markup, strings.Repeat("W", 200)}}
	must(playback.Play(t.Context(), l.admin, gappy{game.Source(40)}, playback.Options{
		ServerID: "<b>server", MatchID: "gappy", Labels: map[string]string{"note": markup}, ConnectLimit: testbed.Patience,
	}))

	b.visit("/matches/edges")
	b.awaitText(".scoreboard", "ÿþx")
	b.press(">>> ") // through NaN, frozen time and time that jumps back, at eight times the speed
	b.awaitText(".time", "0:10 / 0:10")

	l.awaitPublic(t, "gappy")
	b.visit("/matches/gappy")
	for selector, text := range map[string]string{".scoreboard": markup, ".roster": markup, ".chip": markup, ".facts": "<b>map<b>server", ".gaps": "12 frames missing"} {
		b.awaitText(selector, text)
	}
	b.wantFit()
	b.click(".chip")
	b.await(`$$(".matches > li").length === 1`)
	b.awaitText(".result", markup)
	b.wantFit()
}

func (l *league) testGames(t *testing.T, b *tab) {
	for _, name := range []string{"rematch", "osp-name", "reconnect"} {
		must(l.admin.Import(t.Context(), name+".mvd", map[string]string{"game": name}, bytes.NewReader(testbed.Game(t, name))))
		l.awaitPublic(t, name)
	}
	b.visit("/?label=game=rematch")
	b.await(`$$(".game-scores b").map(e => e.textContent).join() === "2 : 0,5 : 2"`)
	b.visit("/matches/rematch")
	b.awaitText(".scoreboard", "game 2")
	b.await(`$$(".scoreboard thead b").map(e => e.textContent).join() === "5,2"`)
	b.wantFit()

	b.visit("/matches/osp-name")
	b.awaitText(".scoreboard", "[TAG]one")
	b.awaitText(".roster", "[TAG]one")
	if page := b.text("main"); strings.Contains(page, "CCCCCC") {
		t.Errorf("the page shows a colour code:\n%s", page)
	}
	b.visit("/matches/reconnect")
	b.await(`$$(".scoreboard .red tbody th").map(e => e.textContent).sort().join() === "Areconnected,Cleft"`)
}

func (l *league) testClientsDemo(t *testing.T, b *tab) {
	var view bytes.Buffer
	file := bytes.NewReader(testbed.Game(t, "rematch"))
	if err := export.Write(t.Context(), &view, file, file.Size(), export.Options{Format: export.DM68, Player: "Angelyss"}); err != nil {
		t.Fatal(err)
	}
	must(l.admin.Import(t.Context(), "view.dm_68", nil, &view))
	l.awaitPublic(t, "view")
	b.visit("/matches/view")
	b.awaitText(".downloads", "One view")
	b.awaitText(".log", "Only public chat is listed.")
	if status := evaluate[int](b, `fetch($("a[href*=dm_71]").href).then(r => r.status)`); status != 200 {
		t.Errorf("the download of the view has status %d", status)
	}
}
