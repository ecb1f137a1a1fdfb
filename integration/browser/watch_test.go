package browser

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const watchDelay = 4 * time.Second

func TestWatchingLive(t *testing.T) {
	t.Parallel()
	s := startSite(t, "--public", "--live-delay", watchDelay.String(), "--tv", "127.0.0.1:0")
	s.run("from the countdown to the replay", s.testCountdownToReplay)
	s.run("paused", s.testPaused)
	s.run("referee", s.testRefereeLive)
	s.run("many tabs, and bad ends", s.testBadEnds)
}

// The viewer is an admin who watches as the public does, and so must learn nothing sooner than a reader.
func (s *site) testCountdownToReplay(t *testing.T, b *tab) {
	s.start("one", "final")
	b.signIn("/matches/final", s.secret)
	b.clickButton("Watch as the public does")
	b.awaitText(".delay", "Shown 4 s behind the play")
	b.awaitState("waiting", "Waiting for the game server to begin")
	game := s.openArena(t, "one", "")
	b.awaitState("delayed", "It begins here in 0:0")
	b.await(`["live", "behind"].includes($(".viewer").dataset.state)`) // with no key pressed
	b.awaitLive()

	game.score(20)
	game.play(1)
	stopped := time.Now()
	must(s.admin.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "final"}))
	b.await(`!$(".match-head .badge.recording") || $(".match-head .points, .tabs")`)
	if early := watchDelay - time.Since(stopped); early > 0 {
		t.Errorf("the heading shows the end %v early:\n%s", early, b.text(".match-head"))
	}
	b.awaitState("over", "The match is over")
	b.await(`$(".viewer").ariaLabel === "Replay" && $(".stage .points.red").textContent === "20" && $(".scoreboard .red b").textContent === "20"`)
	b.awaitText(".downloads", "TVD")
	if page := b.text("main"); strings.Contains(page, toygame.TeamChat) || !strings.Contains(page, toygame.Chat) {
		t.Errorf("as the public, an admin reads:\n%s", page)
	}
	b.clickButton("Watch from the start")
	b.awaitState("playing", "")
}

func (s *site) testPaused(t *testing.T, b *tab) {
	game := s.openArena(t, "two", "")
	s.start("two", "long")
	s.awaitBegun("long")
	game.play(1200)
	b.signIn("/matches/long", s.secret)
	b.awaitLive()
	b.click(".controls .badge")
	b.press(" ") // which the Live button does not take
	b.awaitState("paused", "Paused")
	at := shownTime(b)
	holds := func(words string) {
		t.Helper()
		b.awaitState("paused", words)
		if now := shownTime(b); now != at || !strings.Contains(b.text(".facts"), "q3dm17") {
			t.Errorf("%s: the picture went from %v to %v of %s", words, at, now, b.text(".facts"))
		}
	}
	game.play(5500)
	holds("Paused, 4:")
	b.typeInto(`[name=go-to]`, "0:20\r") // from before the page was opened
	b.awaitText(".game-clock", "0:20.000")
	at = shownTime(b)

	for _, name := range []string{"q3dm6", "q3tourney2", "q3dm13"} {
		game.changeMap(name)
		holds("The match has gone on to " + name)
	}
	b.do(chromedp.EmulateViewport(1280, 800))
	b.await(`$$(".tabs a").length === 4 && (scrollTo(0, 0), $(".controls").getBoundingClientRect().bottom <= innerHeight)`)
	b.review("live-paused")
	must(s.admin.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "long"}))
	holds("The match has ended")
}

// A referee works in the panels while they are updated, and takes a clip of what has been played.
func (s *site) testRefereeLive(t *testing.T, b *tab) {
	game := s.openArena(t, "three", "running")
	game.play(600)
	s.awaitBegun("running")
	b.signIn("/matches/running", s.token("rita", mvdv1.Role_ROLE_REFEREE).GetSecret())
	b.awaitLive()
	b.review("live")

	b.typeInto(".log [type=search]", "quad")
	evaluate[any](b, `$(".log .lines").scrollTop = 200; window.before = {y: scrollY, rows: $$(".log li").length, row: $(".log li")}; null`)
	game.score(11)
	b.await(`$$(".log li").length > before.rows && $(".scoreboard .red b").textContent === "11"`)
	if !evaluate[bool](b, `scrollY === before.y && $(".log .lines").scrollTop === 200 && before.row.isConnected && document.activeElement.value === "quad"`) {
		t.Error("an update moved the scroll or the focus")
	}

	folder := b.downloads()
	b.typeInto(`[name=from]`, "5")
	b.typeInto(`[name=to]`, "0:07")
	b.clickButton("MVD")
	if times := mvdtest.ServerTimes(t, must(os.ReadFile(awaitFile(t, folder, "*.mvd")))); len(times) != 41 {
		t.Errorf("a clip of 2 s has %d frames", len(times))
	}

	b.clickButton("Overlay link")
	link := awaitValue[string](b, `$(".ticket [readonly]")?.value`)
	if code, _ := s.Get(link); code != 200 || !strings.Contains(link, "/matches/running/overlay?link=") {
		t.Errorf("the overlay's link %s has the status %d", link, code)
	}
	b.clickButton("Revoke the link")
	b.awaitText(".ticket", "is revoked")
	if code, _ := s.Get(link); code == 200 {
		t.Error("the revoked link still works")
	}
	b.clickButton("Watch in the game")
	b.awaitText(".ticket .check", "With no delay")
}

func (s *site) testBadEnds(t *testing.T, b *tab) {
	game := s.openArena(t, "four", "doomed")
	s.awaitBegun("doomed")
	b.refusals.Store(true)
	b.shrink()
	b.signIn("/matches/doomed", s.secret)
	pause := func(b *tab) { // a paused tab goes on fetching the match, and spares the test's processor
		b.awaitLive()
		b.press(" ")
		b.awaitState("paused", "")
	}
	pause(b)
	t.Run("five more", func(t *testing.T) {
		for range 5 {
			other := newTab(t, b.ctx, b.site)
			other.shrink()
			other.visit("/matches/doomed")
			pause(other)
		}
		list := newTab(t, b.ctx, b.site)
		list.visit("/")
		list.awaitText(".matches", "doomed")
	})

	token := s.token("rita", mvdv1.Role_ROLE_REFEREE)
	referee := openTab(t, s.URL)
	referee.refusals.Store(true)
	referee.signIn("/matches/doomed", token.GetSecret())
	referee.awaitLive()
	must(s.admin.RevokeToken(t.Context(), &mvdv1.RevokeTokenRequest{TokenId: token.GetToken().GetTokenId()}))
	referee.await(`!$(".viewer") && $(".sign-in")`)

	b.press("l")
	game.crash()
	b.awaitState("waiting", "It has sent no play for")
	b.await(`!$(".badge.recording")`)

	must(s.admin.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "doomed", Discard: true}))
	b.awaitText(".notice", "Nothing was kept")

	s.openArena(t, "five", "deleted").play(200)
	s.awaitBegun("deleted")
	b.visit("/matches/deleted?public")
	b.await(`$(".badge.recording")`)
	must(s.admin.StopMatch(t.Context(), &mvdv1.StopMatchRequest{MatchId: "deleted"}))
	s.awaitState("deleted", mvdv1.MatchState_MATCH_STATE_STORED)
	must(s.admin.DeleteMatch(t.Context(), &mvdv1.DeleteMatchRequest{MatchId: "deleted"}))
	b.awaitState("gone", "This match has been deleted")
	b.await(`!$(".badge.recording")`)
}

// While the service is down, both matches have a map_restart. Then one ends, and the other goes on to its next map.
func TestWatchingThroughARestart(t *testing.T) {
	t.Parallel()
	s := startSite(t, "--public")
	s.start("one", "goes-on")
	games := map[string]*arena{"goes-on": s.openArena(t, "one", ""), "ends": s.openArena(t, "two", "ends")}
	tabs := map[string]*tab{}
	for id := range games {
		s.awaitBegun(id)
		b := openTab(t, s.URL)
		b.refusals.Store(true)
		b.shrink()
		b.signIn("/matches/"+id, s.secret)
		b.awaitLive()
		evaluate[any](b, `
			window.scores = new Set();
			const note = () => scores.add($(".stage .points.red")?.textContent);
			new MutationObserver(note).observe($(".stage"), {subtree: true, characterData: true, childList: true})`)
		tabs[id] = b
	}

	s.Kill()
	for id, game := range games {
		tabs[id].awaitState("cut off", "The service cannot be reached")
		tabs[id].await(`!$(".badge.recording")`)
		game.score(18)
		game.play(30)
		game.score(1, "map_restart\n")
		game.play(30)
		if id == "goes-on" {
			game.changeMap("q3dm6")
		}
		game.score(20)
		game.play(30)
	}
	games["ends"].stop()
	s.Restart()
	for id, b := range tabs {
		b.await(`scores.has("20")`)
		if scores := evaluate[string](b, `[...scores].join()`); !strings.Contains(scores, "18,1,") {
			t.Errorf("in the match that %s, red's score went %s", id, scores)
		}
	}
	tabs["ends"].awaitState("over", "The match is over")
	tabs["ends"].awaitText(".stage .points.red", "20")
	tabs["goes-on"].awaitText(".facts", "q3dm6")
	tabs["goes-on"].click(".controls .badge")
	tabs["goes-on"].awaitState("live", "")
}
