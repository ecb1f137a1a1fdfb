package service

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/internal/testbed/pgtest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/storage/local"
)

func (u *user) link(request *mvdv1.CreateLinkRequest) *mvdv1.Link {
	return must(u.CreateLink(u.node.t.Context(), request)).GetLink()
}

// rootOf returns where the site is for a guest with a link to a page.
func rootOf(l *mvdv1.Link) string {
	root, _, _ := strings.Cut(l.GetUrl(), "/matches/")
	return root
}

// inviteReader makes a reader's token with a delay of its own.
func (u *user) inviteReader(delay time.Duration) *user {
	made := must(u.CreateToken(u.node.t.Context(), &mvdv1.CreateTokenRequest{Role: mvdv1.Role_ROLE_READER, Delay: durationpb.New(delay)}))
	reader := u.node.as(made.GetSecret())
	reader.id = made.GetToken().GetTokenId()
	return reader
}

// relayView returns how the relay shows a match to whoever has a ticket.
func (n *node) relayView(ticket string) library.View {
	return must(must(n.Library().Admit(n.t.Context(), ticket)).Find(n.t.Context(), "")).View
}

func TestLinkOpensOneMatchAsAReaderSeesIt(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.TV = "127.0.0.1:27970" })
	admin, browser := n.admin(), n.as("")
	admin.importOld("old", nil)
	admin.importOld("other", nil)
	link := admin.link(&mvdv1.CreateLinkRequest{MatchId: "old"})
	root := rootOf(link)
	if again := admin.link(&mvdv1.CreateLinkRequest{MatchId: "old"}); again.GetUrl() != link.GetUrl() {
		t.Errorf("a second call gives %s after %s", again.GetUrl(), link.GetUrl())
	}

	wantReply(t, browser.get(link.GetUrl()), http.StatusOK, must(url.Parse(root)).Path+"/assets/")
	wantReply(t, browser.get(root+"/viewer/session"), http.StatusOK, `"guest":"old"`)
	wantReply(t, browser.get(root+"/"), http.StatusOK, `"./assets/`)
	open := append(aboutRecording("old"), "/v1/matches/old", "/v1/matches/old/recordings/1")
	for _, route := range open {
		r := admin.get(root + route) // a token that comes along adds nothing
		if wantReply(t, r, http.StatusOK, ""); r.says(toygame.TeamChat) || r.says(`"downloadUrl":"h`) {
			t.Errorf("%s has private text", route)
		}
		for _, id := range []string{"other", "none", "old:x"} {
			wantReply(t, browser.get(root+strings.Replace(route, "old", id, 1)), http.StatusForbidden, "opens only match")
		}
	}
	for _, route := range []string{
		"/v1/matches", "/v1/matches:watch", "/v1/matches/other:follow", "/viewer/matches/other/live", "/v1/servers", "/metrics", "/v1/matches/old/links",
		"/v1/totals", "/v1/totals.csv", "/v1/matches.zip?matchId=other", "/v1/names",
	} {
		wantReply(t, browser.get(root+route), http.StatusForbidden, "this link")
	}
	if r := browser.get(root + "/v1/matches/old?matchId=other"); r.says(`"other"`) && r.code == http.StatusOK {
		t.Error("a parameter leads to another match")
	}
	wantReply(t, browser.http(http.MethodPatch, root+"/v1/matches/old", `{"hold": true}`), http.StatusForbidden, "only shows")
	wantReply(t, browser.get(root[:len(root)-1]+"/v1/matches/old"), http.StatusUnauthorized, "all of it was copied")

	m, ticket := new(mvdv1.Match), new(mvdv1.CreateTicketResponse)
	browser.json(m, http.MethodGet, root+"/v1/matches/old", "")
	browser.json(ticket, http.MethodPost, root+"/v1/matches/old/tickets", "{}")
	download := m.GetRecordings()[0].GetPublicUrl()
	wantReply(t, browser.get(download), http.StatusOK, "MVD1")
	if got := n.relayView(ticket.GetTicket()); got != library.View(n.policy.Reader()) {
		t.Errorf("a guest's ticket shows %+v", got)
	}

	if revoked := must(admin.RevokeLink(t.Context(), &mvdv1.RevokeLinkRequest{LinkId: link.GetLinkId()})).GetLink(); revoked.GetUrl() != "" {
		t.Errorf("a revoked link is shown as %v", revoked)
	}
	wantReply(t, browser.get(link.GetUrl(), "Accept", "text/html"), http.StatusForbidden, "has been revoked")
	wantReply(t, browser.get(root+"/v1/matches/old"), http.StatusUnauthorized, "has been revoked")
	wantReply(t, browser.get(download), http.StatusForbidden, "revoked")
	if _, err := n.Library().Admit(t.Context(), ticket.GetTicket()); err == nil {
		t.Error("a ticket outlives its link")
	}
	if strings.Contains(n.log.String(), root[len(root)-20:]) {
		t.Error("the log has a link's signature")
	}

	// Another match that takes the id is not the link's.
	link = admin.link(&mvdv1.CreateLinkRequest{MatchId: "old"})
	must(admin.DeleteMatch(t.Context(), &mvdv1.DeleteMatchRequest{MatchId: "old"}))
	wantReply(t, browser.get(rootOf(link)+"/v1/matches/old"), http.StatusNotFound, "not found")
	admin.importOld("old", nil)
	wantReply(t, browser.get(rootOf(link)+"/v1/matches/old"), http.StatusForbidden, "opens only match")
}

func TestRevokingALinkEndsItsStreamOnAnotherNode(t *testing.T) {
	t.Parallel()
	database, store := pgtest.Database(t), must(local.New(t.TempDir()))
	shared := func(s *setup) { s.database, s.store = database, store }
	one, two := startNode(t, shared), startNode(t, shared)
	admin := one.admin()
	must(admin.StartMatch(t.Context(), &mvdv1.StartMatchRequest{ServerId: "one", MatchId: "final"}))
	link := admin.link(&mvdv1.CreateLinkRequest{MatchId: "final"})
	feed := must(url.Parse(rootOf(link))).Path + "/v1/matches/final:follow"
	stream := openStream(two.as(""), feed)
	must(admin.RevokeLink(t.Context(), &mvdv1.RevokeLinkRequest{LinkId: link.GetLinkId()}))
	if all := string(must(io.ReadAll(stream))); !strings.Contains(all, `"90s"`) || !strings.Contains(all, "has been revoked") {
		t.Errorf("the stream has %s", all)
	}
}

func TestWhoMayMakeWhichLink(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	admin := n.admin()
	caster, referee := admin.inviteReader(time.Minute), admin.invite(mvdv1.Role_ROLE_REFEREE)
	admin.importOld("old", nil)
	const links = "/v1/matches/old/links"
	wantReply(t, caster.http(http.MethodPost, links, `{}`), http.StatusForbidden, "only a link to the overlay")
	wantReply(t, referee.http(http.MethodPost, links, `{}`), http.StatusForbidden, "only a link to the overlay")
	wantReply(t, caster.http(http.MethodPost, links, `{"overlay": true, "delay": "59s"}`), http.StatusForbidden, "cannot be less")
	wantReply(t, admin.http(http.MethodPost, links, `{"delay": "86401s"}`), http.StatusBadRequest, "from 0 to 24h")
	wantReply(t, referee.http(http.MethodPost, links, `{"overlay": true}`), http.StatusOK, `"90s"`)
	wantReply(t, referee.http(http.MethodPost, links, `{"overlay": true, "delay": "0s"}`), http.StatusOK, `"0s"`)
	own, page := caster.link(&mvdv1.CreateLinkRequest{MatchId: "old", Overlay: true}), admin.link(&mvdv1.CreateLinkRequest{MatchId: "old"})

	listed := must(caster.ListLinks(t.Context(), &mvdv1.ListLinksRequest{MatchId: "old"})).GetLinks()
	if len(listed) != 1 || listed[0].GetUrl() != own.GetUrl() || own.GetDelay().AsDuration() != time.Minute {
		t.Errorf("a reader made %v, and is shown %v", own, listed)
	}
	_, err := caster.RevokeLink(t.Context(), &mvdv1.RevokeLinkRequest{LinkId: page.GetLinkId()})
	wantCode(t, err, codes.PermissionDenied, "the token that made")
	_, secret, _ := strings.Cut(own.GetUrl(), "link=")
	wantReply(t, n.as("").get("/guest/"+secret+"/v1/matches/old"), http.StatusForbidden, "only the overlay")
	admin.revoke(caster)
	wantReply(t, n.as("").get(own.GetUrl()), http.StatusUnauthorized, "revoked")
}

func TestEachTokenHasItsOwnView(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.TV, s.LiveDelay = "127.0.0.1:27970", time.Hour })
	admin := n.admin()
	near, far, referee := admin.inviteReader(0), admin.inviteReader(2*time.Hour), admin.invite(mvdv1.Role_ROLE_REFEREE)
	admin.record("fresh", duel)
	ticket := func(u *user, full bool) library.View {
		return n.relayView(must(u.CreateTicket(t.Context(), &mvdv1.CreateTicketRequest{MatchId: "fresh", Full: full})).GetTicket())
	}
	const stats = "/v1/matches/fresh/recordings/1/stats"

	wantReply(t, n.as("").get(near.await("fresh", stored).GetRecordings()[0].GetPublicUrl()), http.StatusOK, "MVD1")
	if r := near.get(stats); !r.says(toygame.Chat) || r.says(toygame.TeamChat) || ticket(near, false) != (library.View{Public: true}) {
		t.Errorf("a reader with no delay gets %s", r.body)
	}

	wantReply(t, far.get(stats), http.StatusConflict, "2h0m0s behind")
	wantReply(t, far.get("/viewer/session"), http.StatusOK, `"liveDelayMs":7200000`)
	first := must(must(far.FollowMatch(t.Context(), &mvdv1.FollowMatchRequest{MatchId: "fresh", Public: true})).Recv())
	if first.GetDelay().AsDuration() != 2*time.Hour || ticket(far, false).Delay != 2*time.Hour || far.match("fresh").GetState() != recording {
		t.Error("a reader gets round a longer delay")
	}

	wantReply(t, referee.get(stats), http.StatusOK, toygame.TeamChat)
	wantReply(t, referee.get("/viewer/session"), http.StatusOK, `"staff":false,"seesAll":true`)
	original := referee.match("fresh").GetRecordings()[0]
	if sum(n.as("").get(original.GetDownloadUrl()).body) != original.GetSha256() || ticket(referee, true) != (library.View{}) {
		t.Error("a referee does not get the original, or no full ticket")
	}

	wantReply(t, admin.get("/v1/tokens"), http.StatusOK, `"7200s"`)
	wantReply(t, admin.http(http.MethodPost, "/v1/tokens", `{"role": "ROLE_REFEREE", "delay": "1s"}`), http.StatusBadRequest, "only a token with the role reader")
	wantReply(t, admin.http(http.MethodPost, "/v1/tokens", `{"role": "ROLE_READER", "delay": "-1s"}`), http.StatusBadRequest, "zero or more")
}
