package service

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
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
	issuer   string
}

// wholeMatch stands for the number of a recording in the link to an original.
const wholeMatch = 0

func (s *Service) downloadURL(ctx context.Context, c *caller, m *catalog.Match, number int) string {
	name := fileName(m, number, ".mvd")
	if !m.Recording(number).IsCompact() {
		if presigned := s.presign(ctx, m, m.FileKey(number), name); presigned != "" {
			return presigned
		}
	}
	return s.linkURL(c, link{matchKey: m.Key, number: number}, name)
}

func (s *Service) originalURL(ctx context.Context, c *caller, m *catalog.Match) string {
	if presigned := s.presign(ctx, m, m.OriginalKey(), originalName(m)); presigned != "" {
		return presigned
	}
	return s.linkURL(c, link{matchKey: m.Key, number: wholeMatch}, originalName(m))
}

// withCompactMarks returns an event's match with the recordings marked that were compacted since, so that no link leads to a removed file.
func (s *Service) withCompactMarks(ctx context.Context, then *catalog.Match) *catalog.Match {
	if _, canPresign := s.parts.Store.(storage.Presigner); !canPresign || !slices.ContainsFunc(then.Recordings, func(r catalog.Recording) bool { return r.Stored }) {
		return then
	}
	now, err := s.parts.Catalog.MatchByKey(ctx, then.Key)
	if err != nil {
		return then
	}
	m := *then
	m.Recordings = slices.Clone(then.Recordings)
	for i, r := range m.Recordings {
		if same := now.Recording(r.Number); same != nil {
			m.Recordings[i].Compact = same.Compact
		}
	}
	return &m
}

// presign returns a link straight to the store, or "" if links lead to the service.
func (s *Service) presign(ctx context.Context, m *catalog.Match, key, name string) string {
	store, ok := s.parts.Store.(storage.Presigner)
	if !ok || !s.config.Presign {
		return ""
	}
	presigned, err := store.Presign(ctx, key, s.config.LinkExpiry, name)
	if err != nil {
		s.parts.Log.WarnContext(ctx, "cannot presign, so the link leads to the service", "match", m.ID, "error", err)
		return ""
	}
	return presigned
}

func (s *Service) publicURL(c *caller, m *catalog.Match, number int) string {
	if s.config.Public && s.policy.Public(c.grant).Delay >= s.config.LiveDelay { // or the caller would have to wait for the public
		return fmt.Sprintf("%s/v1/matches/%s/recordings/%d?public=true", c.baseURL, url.PathEscape(m.ID), number)
	}
	return s.linkURL(c, link{matchKey: m.Key, number: number, public: true}, fileName(m, number, "-public.mvd"))
}

// linkURL ends in the file's name, for programs that save a download under that.
func (s *Service) linkURL(c *caller, l link, name string) string {
	l.issuer = s.issuerFor(c)
	expiry := time.Now().Add(s.config.LinkExpiry + time.Second)
	return c.baseURL + "/v1/links/" + s.sealer.Seal(access.ForLink, expiry, l.matchKey, strconv.Itoa(l.number), strconv.FormatBool(l.public), l.issuer) + "/" + name
}

// issuerFor names the access that a caller's link or ticket ends with.
func (s *Service) issuerFor(c *caller) string {
	if c.grant == nil && s.keyring.Open() {
		return access.OpenIssuer
	}
	return c.grant.Issuer()
}

func (s *Service) parseLink(text string) (link, error) {
	fields, err := s.sealer.Open(access.ForLink, text, 4)
	if strings.Contains(text, "~") {
		fields, err = s.openFirstReleaseLink(text)
	}
	if err != nil {
		return link{}, refuse(errDenied, "the link %v: get the match again for a new one", err)
	}
	number, _ := strconv.Atoi(fields[1]) // the service wrote it
	return link{matchKey: fields[0], number: number, public: fields[2] != "false", issuer: fields[3]}, nil
}

// openFirstReleaseLink reads "1~KEY~NUMBER~PUBLIC~EXPIRY~ISSUER~SIGNATURE", which may still be in circulation.
func (s *Service) openFirstReleaseLink(text string) ([]string, error) {
	fields := strings.Split(text, "~")
	signed, signature := fields[:len(fields)-1], fields[len(fields)-1]
	mac := hmac.New(sha256.New, s.linkKey)
	mac.Write([]byte(strings.Join(signed, "~")))
	if len(signed) != 6 || !hmac.Equal([]byte(signature), []byte(base64.RawURLEncoding.EncodeToString(mac.Sum(nil)))) {
		return nil, access.ErrForged
	}
	return []string{signed[1], signed[2], signed[3], signed[5]}, access.CheckExpiry(signed[4])
}

// issuerOf returns the grant that a link ends with, or nil if it has none.
func (s *Service) issuerOf(ctx context.Context, l link) (*access.Grant, error) {
	grant, err := s.keyring.Issuer(ctx, l.issuer)
	switch {
	case err != nil || grant == nil || grant.Err() == nil:
		return grant, err
	case l.issuer == access.OpenIssuer:
		return nil, refuse(errDenied, "the link was made while the service had no tokens: get the match again, with a token, for a new one")
	}
	return nil, refuse(errDenied, "the link was made for a token or a link that has been revoked")
}

// withLink identifies the caller by the request's link, and ignores any token that comes with it.
func (s *Service) withLink(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &caller{is: strangers, addr: callerOf(r.Context()).addr, view: s.policy.Reader()}
		if c.link, c.refusal = s.parseLink(r.PathValue("link")); c.refusal == nil {
			c.grant, c.refusal = s.issuerOf(r.Context(), c.link)
		}
		if c.refusal == nil {
			c.is, c.view = linkUsers, s.policy.Public(c.grant)
		}
		if c.refusal == nil && !c.link.public {
			c.view = access.View{}
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
	})
}

// serveLink sends the file as a bot would get it, or for a public link as a reader would.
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
	return s.serveRecording(w, r, m, l.number)
}
