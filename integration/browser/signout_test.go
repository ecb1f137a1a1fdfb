package browser

import (
	"net/url"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// TestSigningOut lets the public read, so that no page can pass just because the service refuses it everything.
func TestSigningOut(t *testing.T) {
	t.Parallel()
	s := startSite(t, "--public")
	s.store("old", twoPlayers.File(t, 20), nil)
	s.serve("arena", twoPlayers)
	s.start("arena", "running")

	s.run("then Back", func(t *testing.T, b *tab) {
		b.signIn("/matches/old", s.secret)
		b.awaitText("main", toygame.TeamChat)
		b.noteReturns()
		b.clickText("nav a", "Servers")
		b.awaitText(".servers", "arena")
		b.noteReturns()
		b.clickText("nav a", "Matches")
		b.awaitText(".matches", "old")
		b.refusals.Store(true)
		b.clickText("nav button", "Sign out")
		b.awaitSignedOut()
		for _, page := range []string{"/servers", "/matches/old"} {
			b.back()
			b.awaitSignedOut()
			// A page that was loaded anew has no note, and would prove nothing.
			if got := evaluate[string](b, `location.pathname + " " + JSON.stringify(window.returnedWith)`); got != page+` ""` {
				t.Errorf("from the back/forward cache came %s", got)
			}
		}
		b.review("signed-out")
		b.clickText("button", "Go on without signing in")
		b.awaitText("main", toygame.Chat)
		b.wantNoText(toygame.TeamChat)
	})
	s.run("in another tab", func(_ *testing.T, b *tab) {
		b.signIn("/matches/running", s.secret)
		b.awaitText("main", toygame.TeamChat)
		other := b.another()
		other.visit("/servers")
		other.clickText("button", "Stop")
		last := b.another()
		last.visit("/")
		tabs := []*tab{b, other, last}
		for _, each := range tabs {
			each.refusals.Store(true) // a request may get in between the sign-out and the news of it
		}
		last.clickText("nav button", "Sign out")
		for _, each := range tabs {
			each.awaitSignedOut()
		}
		b.wantNoRequests()

		last.typeInto("[name=token]", s.secret+"\r")
		other.awaitText(".servers", "arena")
	})
	s.run("by revoking", func(t *testing.T, b *tab) {
		referee := s.token("rita", mvdv1.Role_ROLE_REFEREE)
		b.signIn("/matches/running", referee.GetSecret())
		b.awaitText("main", toygame.TeamChat)
		still := b.another() // a replay that has loaded asks for nothing by itself
		still.visit("/matches/old")
		still.awaitText("main", toygame.TeamChat)
		b.refusals.Store(true)
		still.refusals.Store(true)
		must(s.admin.RevokeToken(t.Context(), &mvdv1.RevokeTokenRequest{TokenId: referee.GetToken().GetTokenId()}))
		b.awaitSignedOut()
		still.awaitSignedOut()
		b.wantNoRequests()
		b.typeInto("[name=token]", referee.GetSecret()+"\r")
		b.awaitText("[role=alert]", "This token is not known here, or has been revoked.")
		still.typeInto("[name=token]", s.token("rita", mvdv1.Role_ROLE_REFEREE).GetSecret()+"\r")
		b.awaitText("main", toygame.TeamChat)
	})
	s.run("a guest's link", func(t *testing.T, b *tab) {
		link := must(s.admin.CreateLink(t.Context(), &mvdv1.CreateLinkRequest{MatchId: "old"})).GetLink()
		b.visit(must(url.Parse(link.GetUrl())).Path)
		b.awaitText("main", toygame.Chat)
		if nav := strings.Fields(b.text(".masthead nav")); strings.Join(nav, " ") != "Guest Sign in" {
			t.Errorf("a guest is offered %q", nav)
		}
		b.refusals.Store(true)
		must(s.admin.RevokeLink(t.Context(), &mvdv1.RevokeLinkRequest{LinkId: link.GetLinkId()}))
		b.awaitText("h1", "This link no longer works")
		b.wantNoText(toygame.Chat)
		b.clickText("main a", "All matches")
		b.awaitText(".matches", "old")
	})
}

// noteReturns keeps what the page shows at the moment when it returns from the back/forward cache.
func (b *tab) noteReturns() {
	evaluate[any](b, `addEventListener("pageshow", () => { window.returnedWith = $("main").innerText }, {capture: true}); null`)
}

// awaitSignedOut waits until the sign-in form is all that the page has.
func (b *tab) awaitSignedOut() {
	b.t.Helper()
	b.await(`$(".sign-in")?.textContent === $("main").textContent && !$("dialog") && !$(".who") && document.title === "Sign in · mvd"`)
}

func (b *tab) wantNoText(text string) {
	b.t.Helper()
	if evaluate[bool](b, `document.body.textContent.includes(%s)`, text) {
		b.t.Errorf("the page says %q:\n%.1000s", text, b.text("body"))
	}
}

// wantNoRequests watches for longer than a live view waits between two requests.
func (b *tab) wantNoRequests() {
	b.t.Helper()
	made := evaluate[[]string](b, `
		const made = [], {fetch} = window;
		window.fetch = (url, options) => (url.endsWith("session") || made.push(url), fetch(url, options));
		new Promise(resolve => setTimeout(() => resolve(made), 1200))`)
	if len(made) > 0 {
		b.t.Errorf("the page still asks for %q", made)
	}
}
