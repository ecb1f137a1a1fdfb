package service

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// anyOrigin in [Config.AllowOrigins] allows every site.
const anyOrigin = "*"

// ParseOrigin returns a site's address as browsers send it, for [Config.AllowOrigins].
func ParseOrigin(text string) (string, error) {
	if text == anyOrigin {
		return text, nil
	}
	u, err := url.Parse(strings.TrimSuffix(strings.ToLower(text), "/"))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Host, "*"):
		return "", errors.New(`it must be one site's address, such as https://league.example, or "*" for every site`)
	case u.String() != u.Scheme+"://"+u.Host:
		return "", errors.New("it must have only a scheme, a host in ASCII and perhaps a port, since that is all that browsers send")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return strings.TrimSuffix(u.String(), usualPort), nil
}

// fromAllowedSite reports whether a request reads the API for the page of a site that may do that.
func (s *Service) fromAllowedSite(r *http.Request) bool {
	origin, method := r.Header.Get("Origin"), r.Method
	if method == http.MethodOptions {
		method = r.Header.Get("Access-Control-Request-Method")
	}
	allows := func(site string) bool { return site == origin || site == anyOrigin }
	return s.fromOtherSite(r) && strings.HasPrefix(r.URL.Path, "/v1/") && (method == http.MethodGet || method == http.MethodHead) &&
		slices.ContainsFunc(strings.Fields(s.config.AllowOrigins), allows)
}

// allowSite lets the page that made a request read the answer. It reports whether that is all the answer.
// Credentials are never allowed, and [Service.secretOf] takes no cookie from another site.
func allowSite(w http.ResponseWriter, r *http.Request) (done bool) {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	if r.Method != http.MethodOptions {
		header.Set("Access-Control-Expose-Headers", "Content-Disposition, Content-Range, ETag, Retry-After")
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, HEAD")
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, If-None-Match, If-Range, Range")
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}

// asVisitor is for another site's page while there are no tokens. It must not be the admin that everyone else is.
func (s *Service) asVisitor(ctx context.Context) context.Context {
	c := *callerOf(ctx)
	c.is, c.grant, c.view, c.refusal = visitors, nil, s.policy.Reader(), refuse(errDenied, "another site's page can read only what a reader can")
	return context.WithValue(ctx, callerKey{}, &c)
}
