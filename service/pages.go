package service

import (
	"context"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/route"
)

// previewPatience is how long a page waits for the title of its match. It works as well without.
const previewPatience = time.Second

// Preview implements [route.Host].
func (h host) Preview(r *http.Request) *match.Match {
	c := callerOf(r.Context())
	public := h.config.Public || h.keyring.Open()
	if !public && !c.among(guests) {
		return nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), previewPatience)
	defer cancel()
	m, err := h.findMatch(ctx, r.PathValue("match"))
	switch {
	case err != nil:
		return nil
	case c.among(guests) && m.SharesClaim(c.grant.Link.MatchKey):
		return c.view.Match(m)
	case public:
		return h.policy.Reader().Match(m)
	}
	return nil
}

// guideStrays helps a person whose address has no route. One that is nearly a page's leads to that page, and any
// other gets the site's own words for it.
func (s *Service) guideStrays(mux *http.ServeMux) http.Handler {
	if _, ok := s.parts.Pages.(route.Pages); !ok {
		return mux
	}
	notFound := s.guard(route.Home, route.Plain(s.parts.Pages))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := mux.Handler(r); pattern != "" || r.Method != http.MethodGet && r.Method != http.MethodHead {
			mux.ServeHTTP(w, r)
			return
		}
		meant := r.Clone(r.Context())
		if setPath(meant, path.Clean(r.URL.EscapedPath())); meant.URL.Path == "/matches" {
			setPath(meant, "/")
		}
		switch _, pattern := mux.Handler(meant); {
		case pattern != "":
			http.Redirect(w, r, meant.URL.RequestURI(), http.StatusFound)
		case strings.Contains(r.Header.Get("Accept"), "text/html"):
			notFound.ServeHTTP(w, r)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}
