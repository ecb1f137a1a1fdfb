package service

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/live/library"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// The relay's own tests have what viewers get with a ticket.

func TestTicketNamesAnAddressThatTheGameCanReach(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ listen, name, site, want string }{
		{"192.0.2.1:27970", "", "https://mvd.example", "192.0.2.1:27970"},
		{"[::]:27970", "", "https://mvd.example:7961/path", "mvd.example:27970"},
		{"0.0.0.0:27970", "", "http://localhost:7961", "127.0.0.1:27970"},
		{"0.0.0.0:27970", "", "http://x;quit", "127.0.0.1:27970"},
		{"0.0.0.0:27970", "[2001:db8::1]:1", "http://a", "[2001:db8::1]:1"},
	} {
		s := &Service{config: Config{TV: c.listen, TVName: c.name}}
		if got := s.relayAddress(&caller{baseURL: c.site}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTicketsAndTheirEnd(t *testing.T) {
	t.Parallel()
	off := startNode(t).as("")
	off.importOld("old", nil)
	wantReply(t, off.http("POST", "/v1/matches/old/tickets", ""), 409, "--tv")

	n := startNode(t, func(s *setup) { s.TV, s.Public = "127.0.0.1:27970", true })
	admin, visitor := n.admin(), n.as("")
	admin.importOld("old", nil)
	wantReply(t, visitor.http("POST", "/v1/matches/old/tickets", ""), 200, `"90s"`)
	wantReply(t, admin.http("POST", "/v1/matches/old/tickets", "{}"), 200, `"90s"`)
	wantReply(t, visitor.http("POST", "/v1/matches/old/tickets", `{"full":true}`), 403, "no delay")
	wantReply(t, admin.http("POST", "/v1/matches/none/tickets", "{}"), 404, "none")

	key, issuer := must(n.parts.Catalog.Match(t.Context(), "old")).Key, must(n.parts.Catalog.Tokens(t.Context()))[0].ID
	full := must(admin.CreateTicket(t.Context(), &mvdv1.CreateTicketRequest{MatchId: "old", Full: true})).GetTicket()
	reader := library.View(n.policy.Reader())
	for _, c := range []struct {
		password, notice string
		want             library.View
	}{
		{full, "", library.View{}},
		{n.sealer.Seal(access.ForTicket, time.Now(), key, "true", issuer), "has expired", reader},
		{n.sealer.Seal(access.ForLink, time.Now().Add(time.Hour), key, "true", issuer), "", reader},
		{n.sealer.Seal(access.ForTicket, time.Now().Add(time.Hour), key, "true", access.OpenIssuer), "has ended", reader},
	} {
		pass := must(n.Library().Admit(t.Context(), c.password))
		if got := must(pass.Find(t.Context(), "old")).View; got != c.want || !strings.Contains(pass.Notice(), c.notice) {
			t.Errorf("got %+v and %q, want %+v and %q", got, pass.Notice(), c.want, c.notice)
		}
	}

	n.load.strained.Store(true)
	if _, err := n.Library().Admit(t.Context(), ""); !errors.Is(err, library.ErrNotYet) {
		t.Errorf("on a strained node the public gets %v", err)
	}
	holder := must(n.Library().Admit(t.Context(), full)).(*pass)
	n.load.behind.Store(true)
	soon := holder.Check()
	holder.keptUp = holder.keptUp.Add(-loadGrace)
	if later := holder.Check(); soon != nil || !errors.Is(later, errLimit) {
		t.Errorf("on a node that is behind, a viewer gets %v and then %v", soon, later)
	}
}
