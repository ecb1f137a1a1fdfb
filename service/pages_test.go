package service

import (
	"bytes"
	"html"
	"net/http"
	"regexp"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

var previewTags = regexp.MustCompile(`og:title" content="([^"<]*)">\n.*og:description" content="([^"<]*?)(?: · \d+ \w+ \d+)?">\n<title>([^<]*)</title>`)

// wantPreview checks what a chat shows of a link, but for the match's date.
func (u *user) wantPreview(target, title, description string) {
	u.node.t.Helper()
	page := u.get(target).body
	tags := previewTags.FindStringSubmatch(string(page))
	if tags == nil || html.UnescapeString(tags[1]) != title || html.UnescapeString(tags[2]) != description || tags[3] != tags[1] {
		u.node.t.Errorf("%s should show %q and %q:\n%s", target, title, description, page)
	}
}

// enter gives a match its teams, and a game that no recording has.
func (u *user) enter(id, mapName string, red, blue int32) {
	must(u.UpdateMatch(u.node.t.Context(), &mvdv1.UpdateMatchRequest{
		MatchId: id, Teams: &mvdv1.TeamNames{Red: `<b>"Ants"`, Blue: "{{root}}"},
		Correction: &mvdv1.Correction{
			Kind: mvdv1.CorrectionKind_CORRECTION_KIND_SCORE, Add: true, Map: mapName, Scores: map[string]int32{`<b>"Ants"`: red, "{{root}}": blue},
		},
	}))
}

func TestPreviewHasOnlyWhatThePublicMaySee(t *testing.T) {
	t.Parallel()
	const site = "Quake 3 matches: results, replays and live games."

	closed := startNode(t, func(s *setup) { s.LiveDelay = 0 }).admin()
	closed.importOld("old", nil)
	closed.enter("old", "dm1", 20, 9)
	closed.wantPreview("/matches/old", "mvd", site)
	link, chat := closed.link(&mvdv1.CreateLinkRequest{MatchId: "old"}), closed.node.as("")
	chat.wantPreview(link.GetUrl(), `<b>"Ants" 20 : 9 {{root}}`, "dm1 20 : 9, old · old")
	closed.enter("old", "dm2", 3, 1)
	chat.wantPreview(link.GetUrl(), `<b>"Ants" 2 : 0 {{root}}`, "dm1 20 : 9, dm2 3 : 1, old · old")
	closed.importOld("other", nil)
	chat.wantPreview(rootOf(link)+"/matches/other", "mvd", site)

	delayed := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, time.Hour }).admin()
	delayed.record("over", duel)
	delayed.enter("over", "dm1", 20, 9)
	for _, u := range []*user{delayed, delayed.node.as("")} {
		u.wantPreview("/matches/over", "over", "Live · "+duel.Map)
		u.wantPreview("/matches/none", "mvd", site)
	}
	delayed.importOld("old", nil)
	early := delayed.link(&mvdv1.CreateLinkRequest{MatchId: "old", Delay: durationpb.New(0)})
	delayed.node.as("").wantPreview(rootOf(early)+"/matches/over", "over", "Live · "+duel.Map)
}

func TestPreviewNamesThePlayersOfTeamsWithNoName(t *testing.T) {
	t.Parallel()
	admin := startNode(t, func(s *setup) { s.Public, s.LiveDelay = true, 0 }).admin()
	admin.start("elsewhere", "later")
	admin.wantPreview("/matches/later", "later", "Not begun")
	_, play := burst(admin)
	play(5)
	testbed.Eventually(t, "the players", func() bool { return admin.get("/v1/matches/m").says("Doom") })
	admin.wantPreview("/matches/m", "Sarge vs Doom", "Live · "+duel.Map+" · m")

	must(admin.Import(t.Context(), "rematch.mvd", nil, bytes.NewReader(testbed.Game(t, "rematch"))))
	admin.wantPreview("/matches/rematch", "Sarge, Merman (+1) 2 : 0 Major, Angelyss (+1)", "oa_dm1 2 : 0, oa_dm1 5 : 2 · rematch")
}

func TestAddressesThatAreNearlyAPage(t *testing.T) {
	t.Parallel()
	u := startNode(t).as("")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for from, to := range map[string]string{
		"/matches?q=a": "/?q=a", "/matches/": "/", "/servers/": "/servers", "/matches/a%2Fb/?t=1": "/matches/a%2Fb?t=1",
		"//other.example/../servers/": "/servers", "/nothing": "",
	} {
		response, err := client.Do(u.request(http.MethodGet, from, ""))
		if err != nil {
			t.Fatal(err)
		}
		if got := response.Header.Get("Location"); response.Body.Close() != nil || got != to {
			t.Errorf("%s leads to %q, and not to %q", from, got, to)
		}
	}
	wantReply(t, u.get("/no/such/page", "Accept", "text/html"), http.StatusNotFound, `"./../../assets/main.js"`)
	wantReply(t, u.get("/v1/nothing", "Accept", "text/html"), http.StatusNotFound, "there is no route")
	wantReply(t, u.http(http.MethodPost, "/servers", ""), http.StatusMethodNotAllowed, "")
}
