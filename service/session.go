package service

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
)

// A browser's cookie is its token, sealed together with a version and an expiry.
// So a stolen cookie runs out, and a stolen database, which has the key but no
// secret, makes none.
const (
	cookieName   = "mvd_session"
	cookieFormat = "1 %d %s"
	sessionTime  = 30 * 24 * time.Hour
)

func newSealer(ctx context.Context, cat *catalog.Catalog) (cipher.AEAD, error) {
	secret, err := cat.Secret(ctx, "sessions")
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (s *Service) seal(secret string, expiry time.Time) string {
	return base64.RawURLEncoding.EncodeToString(s.sealer.Seal(nil, nil, fmt.Appendf(nil, cookieFormat, expiry.Unix(), secret), nil))
}

// cookieSecret returns "" for a cookie that is missing, forged or too old.
func (s *Service) cookieSecret(r *http.Request) (secret string) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	// What is not base64 does not open, and what does not open does not scan.
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
	opened, _ := s.sealer.Open(nil, nil, sealed, nil)
	var expiry int64
	if _, err := fmt.Sscanf(string(opened), cookieFormat, &expiry, &secret); err != nil || time.Now().Unix() >= expiry {
		return ""
	}
	return secret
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
		cookie.Value, cookie.MaxAge = s.seal(secret, time.Now().Add(sessionTime)), int(sessionTime/time.Second)
	}
	http.SetCookie(w, cookie)
	if secret == "" && cookie.Path != "/" { // a cookie from before the service moved under its path would keep its user signed in
		cookie.Path = "/"
		http.SetCookie(w, cookie)
	}
}

// serveSession tells the page what its user may do. It forgets a cookie whose
// token is gone, which would otherwise bar even what the public may read.
func (s *Service) serveSession(w http.ResponseWriter, r *http.Request) error {
	c := callerOf(r.Context())
	switch {
	case errors.Is(c.refusal, access.ErrRevoked) || errors.Is(c.refusal, access.ErrUnknown):
		return s.serveSignOut(w, r)
	case c.grant == nil && !errors.Is(c.refusal, access.ErrMissing):
		return c.refusal
	}
	return s.writeSession(w, c)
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
	return s.writeSession(w, c)
}

func (s *Service) serveSignOut(w http.ResponseWriter, r *http.Request) error {
	s.setCookie(w, r, "")
	return s.writeSession(w, callerOf(s.identify(r.Context(), "", r.RemoteAddr, r.Host)))
}

func (s *Service) writeSession(w http.ResponseWriter, c *caller) error {
	session := struct {
		Reads       bool   `json:"reads"`
		Staff       bool   `json:"staff"`
		Open        bool   `json:"open"` // there are no tokens
		Name        string `json:"name"` // of the token, or empty without one
		LiveDelayMS int64  `json:"liveDelayMs"`
		GRPC        string `json:"grpc"` // the port, for staff
	}{Reads: c.among(viewers), Staff: c.among(staff), Open: s.keyring.Open(), LiveDelayMS: s.config.LiveDelay.Milliseconds()}
	if c.tokenID() != "" {
		session.Name = cmp.Or(c.grant.Name, string(c.grant.Role))
	}
	if session.Staff {
		_, session.GRPC, _ = net.SplitHostPort(s.GRPCAddr().String()) // a listener's address is sound
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(session)
}
