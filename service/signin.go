package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/q3mvd/mvd/internal/access"
)

// A browser's cookie is its token, sealed together with a version and an expiry. So a stolen cookie expires. A
// stolen database cannot be used to make one, since it has the key but no token's secret.
const (
	cookieName = "mvd_session"
	signInTime = 30 * 24 * time.Hour
)

// The routes by which the pages sign in and out.
const (
	routeWhoAmI  = "GET /viewer/session"
	routeSignIn  = "POST /viewer/session"
	routeSignOut = "DELETE /viewer/session"
)

// cookieSecret returns "" for a cookie that is missing, forged or too old.
func (s *Service) cookieSecret(r *http.Request) string {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	fields, err := s.sealer.Open(access.ForCookie, cookie.Value, 1)
	if err != nil {
		return ""
	}
	return fields[0]
}

// setCookie removes the cookie if secret is empty.
func (s *Service) setCookie(w http.ResponseWriter, r *http.Request, secret string) {
	// The path keeps the cookie from what else a proxy serves under the same name.
	cookie := &http.Cookie{
		Name: cookieName, Path: cmp.Or(s.prefix(), "/"), MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		// Behind a proxy, only the page's origin tells of TLS.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	}
	if secret != "" {
		cookie.Value, cookie.MaxAge = s.sealer.Seal(access.ForCookie, time.Now().Add(signInTime), secret), int(signInTime/time.Second)
	}
	http.SetCookie(w, cookie)
	if secret == "" && cookie.Path != "/" { // a cookie from before the service moved under its path would keep its user signed in
		cookie.Path = "/"
		http.SetCookie(w, cookie)
	}
}

// serveWhoAmI tells the page what its user may do. It removes a cookie whose token is gone, which would
// otherwise block even what the public may read.
func (s *Service) serveWhoAmI(w http.ResponseWriter, r *http.Request) error {
	c := callerOf(r.Context())
	switch {
	case errors.Is(c.refusal, access.ErrRevoked) || errors.Is(c.refusal, access.ErrUnknown):
		return s.serveSignOut(w, r)
	case c.grant == nil && !errors.Is(c.refusal, access.ErrMissing):
		return c.refusal
	}
	return s.writeUser(w, c)
}

func (s *Service) serveSignIn(w http.ResponseWriter, r *http.Request) error {
	var form struct{ Token string }
	if err := json.NewDecoder(asText(r.Body)).Decode(&form); err != nil {
		return refuse(errInvalid, `the body must be JSON with the key "token"`)
	}
	secret := strings.TrimSpace(form.Token)
	c := callerOf(s.identify(r.Context(), secret, r.RemoteAddr, r.Host))
	switch {
	case c.grant == nil:
		return c.refusal
	case c.tokenID() == "":
		return refuse(errInvalid, "this service has no tokens yet, and needs none")
	case !c.among(viewers):
		return refuse(errDenied, "a game server's token cannot sign in")
	}
	s.setCookie(w, r, secret)
	return s.writeUser(w, c)
}

func (s *Service) serveSignOut(w http.ResponseWriter, r *http.Request) error {
	s.setCookie(w, r, "")
	return s.writeUser(w, callerOf(s.identify(r.Context(), "", r.RemoteAddr, r.Host)))
}

func (s *Service) writeUser(w http.ResponseWriter, c *caller) error {
	user := struct {
		Reads bool `json:"reads"`
		Staff bool `json:"staff"` // may start, stop and change matches
		// SeesAll is for staff and referees: no delay, private text, originals, full tickets and the servers.
		SeesAll bool   `json:"seesAll"`
		Open    bool   `json:"open"` // there are no tokens
		Name    string `json:"name"` // of the token, or empty without one
		Role    string `json:"role"` // likewise
		// Guest is the id of the one match that a guest may see, and otherwise empty. A guest's pages are under
		// a path of their own, where signing in has no effect. Site is the path of the site itself.
		Guest string `json:"guest"`
		Site  string `json:"site"`
		// LiveDelayMS is the user's own delay, or for one who sees all that of the public.
		LiveDelayMS int64  `json:"liveDelayMs"`
		GRPC        string `json:"grpc"` // the port, for staff
		TV          bool   `json:"tv"`   // there is a relay
	}{
		Reads: c.among(viewers), Staff: c.among(staff), SeesAll: c.among(insiders), Open: s.keyring.Open(), Site: s.prefix() + "/",
		LiveDelayMS: s.policy.Public(c.grant).Delay.Milliseconds(), TV: s.config.TV != "",
	}
	if c.tokenID() != "" {
		user.Name, user.Role = cmp.Or(c.grant.Name, string(c.grant.Role)), string(c.grant.Role)
	}
	if c.among(guests) {
		user.Guest = c.grant.Link.MatchID
	}
	if user.Staff {
		_, user.GRPC, _ = net.SplitHostPort(s.GRPCAddr().String()) // a listener's address is sound
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(user)
}
