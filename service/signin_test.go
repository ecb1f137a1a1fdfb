package service

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/access"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func signIn(browser *user, secret string, headers ...string) (reply, *http.Cookie) {
	r := browser.http(http.MethodPost, "/viewer/session", `{"token": " `+secret+`"}`, headers...)
	cookie, _ := http.ParseSetCookie(r.header.Get("Set-Cookie")) // nil if there is none
	return r, cookie
}

func TestCookieStandsForItsToken(t *testing.T) {
	t.Parallel()
	n := startNode(t, func(s *setup) { s.Public = true })
	admin, browser := n.admin(), n.as("")
	bot := admin.invite(mvdv1.Role_ROLE_BOT)
	r, cookie := signIn(browser, bot.secret)
	wantReply(t, r, http.StatusOK, `"staff":true`)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure || strings.Contains(cookie.Value, bot.id) {
		t.Errorf("the cookie is %s", cookie)
	}
	jar := cookie.Name + "=" + cookie.Value
	wantReply(t, browser.get("/v1/servers", "Cookie", jar), http.StatusOK, "servers")
	wantReply(t, browser.get("/v1/tokens", "Cookie", jar), http.StatusForbidden, "role bot")
	start := `{"serverId": "one"}`
	wantReply(t, browser.http(http.MethodPost, "/v1/matches", start, "Cookie", jar, "Origin", "http://other.example"), http.StatusForbidden, "another site")
	wantReply(t, browser.http(http.MethodPost, "/v1/matches", start, "Cookie", jar, "Origin", n.URL()), http.StatusOK, "matchId")

	for _, value := range []string{"", "x", bot.secret, cookie.Value[4:], n.sealer.Seal(access.ForCookie, time.Now(), bot.secret)} {
		wantReply(t, browser.get("/v1/servers", "Cookie", cookie.Name+"="+value), http.StatusUnauthorized, "token is needed")
	}
	if _, cookie := signIn(browser, bot.secret, "Origin", strings.Replace(n.URL(), "http", "https", 1)); !cookie.Secure {
		t.Error("behind a proxy with TLS, the cookie is not secure")
	}

	admin.revoke(bot)
	wantReply(t, browser.get("/v1/servers", "Cookie", jar), http.StatusUnauthorized, "revoked")
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		r = browser.http(method, "/viewer/session", "", "Cookie", jar)
		if wantReply(t, r, http.StatusOK, `"reads":true,"staff":false`); !strings.Contains(r.header.Get("Set-Cookie"), "Max-Age=0") {
			t.Errorf("%s leaves the cookie", method)
		}
	}
}

func TestSignInRefusals(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.as("")
	refused := func(secret string, code int, text string, headers ...string) {
		t.Helper()
		r, cookie := signIn(browser, secret, headers...)
		if wantReply(t, r, code, text); cookie != nil {
			t.Errorf("it set %s", cookie)
		}
	}
	refused("any", http.StatusBadRequest, "no tokens yet")
	admin := n.admin()
	refused("", http.StatusUnauthorized, "token is needed")
	refused(admin.secret+"x", http.StatusUnauthorized, "not known")
	refused(`"`, http.StatusBadRequest, "must be JSON")
	refused(admin.invite(mvdv1.Role_ROLE_SERVER).secret, http.StatusForbidden, "game server")
	refused(admin.secret, http.StatusForbidden, "another site", "Origin", "http://other.example")
	wantReply(t, browser.get("/viewer/session"), http.StatusOK, `"reads":false`)
}

func TestLinksOfTheFirstReleaseStillWork(t *testing.T) {
	n := startNode(t)
	n.as("").importOld("old", nil)
	key := must(n.parts.Catalog.Match(t.Context(), "old")).Key
	link := func(expiry time.Time, signedAs string) string {
		fields := func(public string) string { return fmt.Sprintf("1~%s~1~%s~%d~-", key, public, expiry.Unix()) }
		mac := hmac.New(sha256.New, n.linkKey)
		mac.Write([]byte(fields(signedAs)))
		return "/v1/links/" + fields("false") + "~" + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)) + "/old.mvd"
	}
	soon := time.Now().Add(time.Hour)
	for path, want := range map[string]string{link(soon, "false"): "MVD1", link(time.Now(), "false"): "expired", link(soon, "true"): "not one that this service made"} {
		if got := n.as("").get(path); !got.says(want) {
			t.Errorf("%s does not give %q", path, want)
		}
	}
}
