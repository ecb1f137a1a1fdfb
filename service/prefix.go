package service

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// A proxy can put the service under a path, which is then that of [Config.URL].
// The service answers both with and without it, so the proxy may strip it or not.

// prefixHeader tells the pages of that path. A caller's own is never passed on.
const prefixHeader = "X-Forwarded-Prefix"

var plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*/?$`)

// CheckURL returns why the service cannot be reached at a URL, or nil.
func CheckURL(u *url.URL) error {
	if u.RawQuery != "" || u.Fragment != "" || u.User != nil {
		return errors.New("it must have nothing but a scheme, a host, a port and a path")
	}
	if !plainPath.MatchString(u.EscapedPath()) {
		return errors.New(`its path may have only letters, digits, "-", "_", "." and "~" between single slashes`)
	}
	first := firstFolder(u.Path)
	for name := range rules {
		if _, route, isRoute := strings.Cut(name, " "); first == guestFolder || isRoute && firstFolder(route) == first {
			return fmt.Errorf("its path cannot begin with /%s, as some of the service's own do: choose another, such as /mvd", first)
		}
	}
	return nil
}

func firstFolder(path string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return first
}

// prefix returns the path that the service is under, with no slash at its end.
func (s *Service) prefix() string {
	if s.config.URL == nil {
		return ""
	}
	return strings.TrimSuffix(s.config.URL.Path, "/")
}

// withoutPrefix returns a request as it would be with no proxy.
func (s *Service) withoutPrefix(r *http.Request) *http.Request {
	r, prefix := r.Clone(r.Context()), s.prefix()
	r.Header.Set(prefixHeader, prefix)
	if rest, found := strings.CutPrefix(r.URL.EscapedPath()+"/", prefix+"/"); found && prefix != "" {
		setPath(r, "/"+strings.TrimSuffix(rest, "/"))
	}
	return r
}

// setPath takes a part of the request's own escaped path.
func setPath(r *http.Request, escaped string) {
	r.URL.RawPath = escaped
	r.URL.Path, _ = url.PathUnescape(escaped) // it was escaped a moment ago
}
