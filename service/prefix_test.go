package service

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestServiceAnswersWithAndWithoutItsPath(t *testing.T) {
	t.Parallel()
	const site = "https://league.example/q3/demos"
	n := startNode(t, func(s *setup) { s.URL = must(url.Parse(site + "/")) })
	admin, browser := n.admin(), n.as("")
	link, underSite := strings.CutPrefix(admin.importOld("old", nil).GetDownloadUrl(), site)
	if !underSite {
		t.Fatalf("the link is %s", link)
	}
	direct := "http://" + n.ports.http.Addr().String()
	for _, base := range []string{direct, direct + "/q3/demos"} {
		wantReply(t, browser.get(base+link), 200, "MVD1")
		for _, page := range []string{"", "/", "/servers", "/matches/a%2Fb"} {
			wantReply(t, browser.get(base+page, prefixHeader, "//other.example"), 200, `src="/q3/demos/assets/main.js"`)
		}
		for _, id := range []string{"a/b", "100%", "%2F", "a b+#[1]", "q3", "決勝"} {
			wantReply(t, admin.http("POST", base+"/v1/matches", `{"serverId": "`+id+`", "matchId": "`+id+`"}`), 200, "")
			wantReply(t, admin.get(base+matchPath(id)), 200, `"`+id+`"`)
		}
		var description struct{ BasePath string }
		if must(0, json.Unmarshal(browser.get(base+"/v1/openapi.json").body, &description)); description.BasePath != "/q3/demos" {
			t.Errorf("the OpenAPI file's base path is %q", description.BasePath)
		}
		for _, method := range []string{http.MethodPost, http.MethodDelete} {
			r := browser.http(method, base+"/viewer/session", `{"token": "`+admin.secret+`"}`)
			if cookie := must(http.ParseSetCookie(r.header.Get("Set-Cookie"))); cookie.Path != "/q3/demos" {
				t.Errorf("%s sets %s", method, cookie)
			}
		}
		redirect, err := http.DefaultTransport.RoundTrip(browser.request("GET", base+"/matches//old", ""))
		must(0, err)
		if _ = redirect.Body.Close(); redirect.Header.Get("Location") != "/q3/demos/matches/old" {
			t.Errorf("a doubled slash leads to %q", redirect.Header.Get("Location"))
		}
	}
	wantReply(t, browser.get(direct+"/q3/demosx/healthz"), 404, "")
}

func TestCheckURL(t *testing.T) {
	for path, want := range map[string]string{
		"": "", "/": "", "/mvd": "", "/q3/demos-2.0/": "", "/matches2": "",
		"/matches": "cannot begin with /matches", "/v1/mvd": "cannot begin with /v1",
		"/a b": "only letters", "/a//b": "only letters", "/../a": "only letters", "/a%2Fb": "only letters", "/mvd?x=1": "nothing but",
	} {
		err := CheckURL(must(url.Parse("https://league.example" + path)))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
}
