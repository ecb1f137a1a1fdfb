package service

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/storage"
)

// link lets whoever has it download one recording, with no token. It lasts until
// it expires, or the access that it was made for ends.
type link struct {
	matchKey string
	number   int
	public   bool
	expiry   int64 // in Unix seconds
	issuer   string
}

// A link's text is its version, its fields and their signature, joined by "~".
const (
	linkFormat = "1 %s %d %t %d %s"
	// noIssuer marks a link that the service made for a webhook.
	noIssuer = "-"
	// openIssuer marks a link made while there were no tokens. The first token ends it.
	openIssuer = "open"
)

func (s *Service) downloadURL(ctx context.Context, c *caller, m *catalog.Match, number int) string {
	name := fileName(m, number, ".mvd")
	if store, ok := s.parts.Store.(storage.Presigner); ok && s.config.Presign {
		presigned, err := store.Presign(ctx, m.FileKey(number), s.config.LinkExpiry, name)
		if err == nil {
			return presigned
		}
		s.parts.Log.WarnContext(ctx, "cannot presign, so the link leads to the service", "match", m.ID, "error", err)
	}
	return s.linkURL(c, link{matchKey: m.Key, number: number}, name)
}

func (s *Service) publicURL(c *caller, m *catalog.Match, number int) string {
	if s.config.Public {
		return fmt.Sprintf("%s/v1/matches/%s/recordings/%d?public=true", c.baseURL, url.PathEscape(m.ID), number)
	}
	return s.linkURL(c, link{matchKey: m.Key, number: number, public: true}, fileName(m, number, "-public.mvd"))
}

// linkURL ends in the file's name, for programs that save a download under that.
func (s *Service) linkURL(c *caller, l link, name string) string {
	l.expiry = time.Now().Add(s.config.LinkExpiry).Unix() + 1
	switch l.issuer = c.tokenID(); {
	case c.grant == s.keyring.OpenGrant() || s.keyring.Open():
		l.issuer = openIssuer
	case l.issuer == "":
		l.issuer = noIssuer
	}
	fields := strings.ReplaceAll(fmt.Sprintf(linkFormat, l.matchKey, l.number, l.public, l.expiry, l.issuer), " ", "~")
	return c.baseURL + "/v1/links/" + fields + "~" + s.sign(fields) + "/" + name
}

func (s *Service) sign(fields string) string {
	mac := hmac.New(sha256.New, s.linkKey)
	mac.Write([]byte(fields))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (s *Service) parseLink(text string) (l link, err error) {
	end := max(strings.LastIndexByte(text, '~'), 0)
	fields := text[:end]
	if !hmac.Equal([]byte(text[end:]), []byte("~"+s.sign(fields))) {
		return l, refuse(errDenied, "the link is not one that this service made")
	}
	_, err = fmt.Sscanf(strings.ReplaceAll(fields, "~", " "), linkFormat, &l.matchKey, &l.number, &l.public, &l.expiry, &l.issuer)
	if err != nil || time.Now().Unix() >= l.expiry {
		return l, refuse(errDenied, "the link has expired: get the match again for a new one")
	}
	return l, nil
}

// issuerOf returns the grant that a link ends with, or nil if it has none.
func (s *Service) issuerOf(ctx context.Context, l link) (*access.Grant, error) {
	switch l.issuer {
	case noIssuer:
		return nil, nil
	case openIssuer:
		if !s.keyring.Open() {
			return nil, refuse(errDenied, "the link was made while the service had no tokens: get the match again, with a token, for a new one")
		}
		return s.keyring.OpenGrant(), nil
	}
	grant, err := s.keyring.Find(ctx, l.issuer)
	if err == nil && grant.Err() != nil {
		return nil, refuse(errDenied, "the link was made for a token that has been revoked")
	}
	return grant, err
}

// asLinkHolder lets a request's link say who the caller is, whatever token comes with it.
func (s *Service) asLinkHolder(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &caller{is: strangers, addr: callerOf(r.Context()).addr}
		if c.link, c.refusal = s.parseLink(r.PathValue("link")); c.refusal == nil {
			c.grant, c.refusal = s.issuerOf(r.Context(), c.link)
		}
		if c.refusal == nil {
			c.is = linkHolders
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
	})
}

// serveLink gives a link's holder what a bot would get, or for a public link what a reader would.
func (s *Service) serveLink(w http.ResponseWriter, r *http.Request) error {
	l := callerOf(r.Context()).link
	var m *catalog.Match
	err := s.turns.lookUp(r.Context(), func() (err error) {
		m, err = s.parts.Catalog.MatchByKey(r.Context(), l.matchKey)
		return err
	})
	if err != nil {
		return err
	}
	rights := &caller{is: bots}
	if l.public {
		rights.is = readers
	}
	return s.serveRecording(w, r, rights, m, l.number)
}
