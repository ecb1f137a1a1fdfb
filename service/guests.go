package service

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
)

// A link to a match's page is the whole site again, under the path /guest/SECRET. The page takes that for a
// proxy's path, and so sends the secret with each request without knowing of it. No cookie is needed, and each
// tab keeps its own link. A link to the overlay has its secret in the parameter "link".

const guestFolder = "guest"

func pagePath(matchID string) string { return "/matches/" + url.PathEscape(matchID) }

// guestURL returns a link's address.
func (s *Service) guestURL(baseURL string, l *catalog.Link) string {
	page, secret := pagePath(l.MatchID), s.keyring.LinkSecret(l.ID)
	if l.Overlay {
		return baseURL + page + "/overlay?link=" + secret
	}
	return baseURL + "/" + guestFolder + "/" + secret + page
}

// takeLink returns the secret of the link that a request came by, if any, and takes it out of the path.
func takeLink(r *http.Request) (secret string, found bool) {
	rest, found := strings.CutPrefix(r.URL.EscapedPath(), "/"+guestFolder+"/")
	if !found {
		if !strings.HasSuffix(r.URL.Path, "/overlay") {
			return "", false
		}
		return r.URL.Query().Get("link"), r.URL.Query().Has("link")
	}
	secret, rest, _ = strings.Cut(rest, "/")
	setPath(r, "/"+rest)
	r.Header.Set(prefixHeader, r.Header.Get(prefixHeader)+"/"+guestFolder+"/"+secret)
	return secret, true
}

// serveGuest identifies the caller by a link, and ignores any token or cookie that comes with it.
func (s *Service) serveGuest(w http.ResponseWriter, r *http.Request, secret string, next http.Handler) {
	c := &caller{is: guests, addr: addressOf(r.RemoteAddr), baseURL: s.baseURL(r.Host)}
	var err error
	if c.grant, err = s.keyring.CheckLink(r.Context(), secret); err != nil {
		refuseLink(w, r, err)
		return
	}
	if r.URL.Path == "/" { // the way out, to the site itself
		site := url.URL{Path: s.prefix() + "/", RawQuery: r.URL.RawQuery}
		http.Redirect(w, r, site.String(), http.StatusSeeOther)
		return
	}
	if c.view = s.policy.View(c.grant); c.grant.Link.Overlay {
		c.is = overlays
	}
	handOn(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)), next)
}

// refuseLink answers in plain text if a person has opened the link, and otherwise as the API does.
func refuseLink(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case !strings.Contains(r.Header.Get("Accept"), "text/html"):
		writeError(w, err)
	case errors.Is(err, access.ErrLinkUnknown) || errors.Is(err, access.ErrLinkRevoked):
		http.Error(w, "This match cannot be shown: "+err.Error()+".", http.StatusForbidden)
	default:
		w.Header().Set("Refresh", "5") // nobody reloads an overlay
		http.Error(w, "This match cannot be shown yet: "+statusOf(err).Message()+".", http.StatusServiceUnavailable)
	}
}

// checkGuest refuses a guest's request unless it is about the link's match, or another part of that. So a
// new call is open to guests if it is open to readers and names its match, and otherwise it is closed.
func (s *Service) checkGuest(ctx context.Context, request any) error {
	c := callerOf(ctx)
	if !c.among(guests | overlays) {
		return nil
	}
	link := c.grant.Link
	if r, ok := request.(interface{ GetMatchId() string }); ok && r.GetMatchId() != "" {
		m, err := s.findMatch(ctx, r.GetMatchId())
		switch {
		case err == nil && m.SharesClaim(link.MatchKey):
			return nil
		case errors.Is(err, catalog.ErrNotFound) && r.GetMatchId() != link.MatchID: // a guest must not learn which ids there are
		case err != nil:
			return err
		}
	}
	return refuse(errDenied, "this link opens only match %q", link.MatchID)
}
