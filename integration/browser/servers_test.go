package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// buttonOf selects the button on a server's card.
func buttonOf(serverID string) string { return fmt.Sprintf(`[id="record %s"]`, serverID) }

// startOn fills in the dialog that starts a match.
func (b *tab) startOn(serverID, name string) {
	b.t.Helper()
	b.clickText(buttonOf(serverID), "Start")
	b.await(`document.activeElement.name === "match"`)
	b.press(name + "\r")
}

func (b *tab) awaitCard(serverID string, texts ...string) {
	b.t.Helper()
	b.await(`%s.every(text => $(%s).closest("li").textContent.includes(text))`, texts, buttonOf(serverID))
}

func TestServers(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.store("imported", twoPlayers.File(t, 1), nil)
	s.serve("arena", twoPlayers)
	loseFull := s.serve("full", fullServer())

	s.run("start and stop", func(t *testing.T, b *tab) {
		b.signIn("/servers", s.secret)
		b.awaitCard("full", "64 players")
		b.review("servers")
		b.startOn("arena", "final")
		b.awaitText(".toast", "Recording final on arena.")
		b.clickText(buttonOf("arena"), "Stop")
		b.awaitText("dialog", "Stop final?")
		b.review("stop")
		b.press(" \r")
		b.awaitText(".toast", "final is stored.")
		s.awaitState("final", mvdv1.MatchState_MATCH_STATE_STORED)

		b.refusals.Store(true)
		for _, name := range []string{"final", "imported"} {
			b.press(kb.Escape)
			b.await(`!$("dialog")`)
			b.startOn("arena", name)
			b.awaitText("dialog [role=alert]", "That name is taken.")
		}
		b.retype("dialog input", "rubbish\r")
		b.awaitText(".toast", "Recording rubbish")
		if focus := evaluate[string](b, `document.activeElement.id`); focus != "record arena" {
			t.Errorf("after the dialog, the focus is on %q", focus)
		}

		b.clickText(buttonOf("arena"), "Stop")
		b.clickText("dialog button", "Discard")
		b.await(`document.activeElement.textContent === "Cancel" && $("dialog .danger")`)
		b.clickText("dialog button", "Discard the recording")
		b.awaitText(".toast", "Discarded rubbish.")
		s.awaitState("rubbish", mvdv1.MatchState_MATCH_STATE_CANCELLED)
	})
	s.run("through a refresh", func(t *testing.T, b *tab) {
		b.signIn("/servers", s.secret)
		b.do(chromedp.EmulateViewport(390, 400))
		b.awaitCard("full", "64 players")
		button := b.reach(buttonOf("full"), "Start")
		const place = `[scrollY, $("[tabindex].present").scrollTop].join()`
		before := evaluate[string](b, `$("[tabindex].present").scrollTop = 50;`+place)
		b.do(chromedp.MouseEvent(input.DispatchMouseEventType("mousePressed"), button.X, button.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		s.start("arena", "meanwhile")
		b.awaitCard("arena", "meanwhile")
		if after := evaluate[string](b, place); after != before || strings.HasPrefix(before, "0,") {
			t.Errorf("the page and its list of players were scrolled to %s, and now to %s", before, after)
		}
		b.await(`document.activeElement.id === "record full"`)
		b.do(chromedp.MouseEvent(input.DispatchMouseEventType("mouseReleased"), button.X, button.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		b.awaitText("dialog", "Record on full")
	})
	s.run("offline", func(_ *testing.T, b *tab) {
		s.start("full", "lost")
		loseFull()
		b.signIn("/servers", s.secret)
		b.awaitCard("full", "Offline", "lost", "Stop")
		b.clickText(buttonOf("full"), "Stop")
		b.clickText("dialog button", "Stop and store")
		b.awaitText(".toast", "Stopped lost. It is stored once full has sent all of its play.")
		b.startOn("full", "early")
		b.awaitText(".toast", "Started early. It is recorded as soon as full sends play.")
		b.awaitCard("full", "Offline", "early", "Stop")
		b.clickText(".tiles button", "Offline")
		b.await(`$$(".servers > li").length === 1`)
		b.review("offline")
	})
	s.run("as a referee", func(_ *testing.T, b *tab) {
		b.signIn("/servers", s.token("rita", mvdv1.Role_ROLE_REFEREE).GetSecret())
		b.await(`$$(".servers > li").length === 2 && !$(".servers button")`)
	})
}

// TestFrozenService mostly waits, for the page to give up on its requests.
func TestFrozenService(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.serve("arena", twoPlayers)
	b := openTab(t, s.URL)
	b.signIn("/servers", s.secret)
	b.awaitCard("arena", "Healthy")

	s.Freeze()
	defer s.Thaw()
	b.startOn("arena", "final")
	b.awaitText("dialog button", "Starting…")
	b.awaitText("dialog", "Still waiting")
	b.awaitText(".toast.warning", "The service is slow to answer. This page shows how things stood at")
	b.wantNoText("Healthy")
	b.awaitText("dialog [role=alert]", "The service does not answer. It may still do this when it comes back.")
	b.screenshot("frozen")

	s.Thaw()
	b.clickText("dialog button", "Start")
	b.await(`$(".toast.good")?.textContent.includes("final") && !$(".toast.warning")`)
	b.awaitCard("arena", "Healthy", "final")
}
