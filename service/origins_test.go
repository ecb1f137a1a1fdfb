package service

import (
	"net/http"
	"slices"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/toygame"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func TestParseOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"https://League.example/": "https://league.example", "https://a.example:443": "https://a.example", "*": "*",
		"http://localhost:3000": "http://localhost:3000",
		"league.example":        "", "https://a.example/cup": "", "https://*.example": "", "null": "", "https://u@a.example": "", "https://bücher.example": "",
	} {
		if got, err := ParseOrigin(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestAllowedSiteReadsByTokenAndNeverByCookie(t *testing.T) {
	t.Parallel()
	const site, allow, stats = "https://league.example", "Access-Control-Allow-Origin", "/v1/matches/old/recordings/1/stats"
	n := startNode(t, func(s *setup) { s.AllowOrigins = "https://other.example " + site })
	browser := n.as("")
	browser.importOld("old", nil)
	if r := browser.get(stats, "Origin", site); !r.says(toygame.Chat) || r.says(toygame.TeamChat) {
		t.Errorf("with no tokens, the site gets %s", r.body)
	}
	wantReply(t, browser.get("/v1/servers", "Origin", site), http.StatusForbidden, "only what a reader can")

	admin := n.admin()
	_, cookie := signIn(browser, admin.secret)
	for _, c := range []struct {
		who            *user
		method, target string
		headers        []string
		code           int
		readable       bool
	}{
		{admin.invite(mvdv1.Role_ROLE_READER), "GET", stats, []string{"Origin", site}, 200, true},
		{browser, "OPTIONS", stats, []string{"Origin", site, "Access-Control-Request-Method", "GET"}, 204, true},
		{browser, "GET", stats, []string{"Origin", site, "Cookie", cookie.Name + "=" + cookie.Value}, 401, true},
		{browser, "OPTIONS", "/v1/matches/old", []string{"Origin", site, "Access-Control-Request-Method", "DELETE"}, 403, false},
		{admin, "DELETE", "/v1/matches/old", []string{"Origin", site}, 403, false},
		{admin, "GET", stats, []string{"Origin", site + ".test"}, 200, false},
		{admin, "GET", "/metrics", []string{"Origin", site}, 200, false},
	} {
		r := c.who.http(c.method, c.target, "", c.headers...)
		if r.code != c.code || (r.header.Get(allow) == site) != c.readable || r.header.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%s %s with %q: got %d and %v", c.method, c.target, c.headers[:2], r.code, r.header)
		}
		if !slices.Contains(r.header.Values("Vary"), "Origin") {
			t.Errorf("%s %s varies by %q", c.method, c.target, r.header.Values("Vary"))
		}
	}
}
