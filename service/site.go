package service

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
)

// URL returns where the HTTP port is reached, as far as the service knows with
// no request to go by.
func (s *Service) URL() string { return s.baseURL("") }

// baseURL is how a caller that names the HTTP port host reaches it.
func (s *Service) baseURL(host string) string {
	if s.config.URL != nil {
		return strings.TrimSuffix(s.config.URL.String(), "/")
	}
	if !validHost(host) {
		host = s.ports.http.Addr().String()
		if addr, err := netip.ParseAddrPort(host); err == nil && addr.Addr().IsUnspecified() {
			_, port, _ := net.SplitHostPort(host)
			name, _ := os.Hostname() // an empty name still means this machine
			host = net.JoinHostPort(name, port)
		}
	}
	if s.certs != nil {
		return "https://" + host
	}
	return "http://" + host
}

func validHost(host string) bool {
	u, err := url.Parse("//" + host)
	return err == nil && host != "" && u.Host == host
}

// hostName drops the port, if there is one.
func hostName(host string) string { return (&url.URL{Host: host}).Hostname() }

// checkSite refuses requests that another site's page makes through a user's browser. With tokens, such a page
// could try to change something with the user's cookie. With no tokens it could also read, by pointing a host
// name of its own at this machine.
func (s *Service) checkSite(r *http.Request, allowed bool) error {
	open := s.keyring.Open()
	switch {
	case open && !s.ownHost(r.Host):
		return refuse(errDenied, "with no tokens the service does not answer to the name %q: make a token, or set --url", r.Host)
	case allowed || !s.fromOtherSite(r) || !open && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		return nil
	}
	return refuse(errDenied, "requests from the pages of another site (%q) are refused: --allow-origin lets a site read, and none may write", r.Header.Get("Origin"))
}

// fromOtherSite reports whether a browser made the request for a page that is not the service's own.
func (s *Service) fromOtherSite(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	page, err := url.Parse(origin)
	own := err == nil && page.Host != "" &&
		(strings.EqualFold(page.Host, r.Host) || s.config.URL != nil && strings.EqualFold(page.Host, s.config.URL.Host))
	return origin != "" && !own
}

// ownHost reports whether host is a name that no other site can have.
func (s *Service) ownHost(host string) bool {
	name := strings.ToLower(hostName(host))
	if s.config.URL != nil && strings.EqualFold(name, s.config.URL.Hostname()) {
		return true
	}
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.IsLoopback() || s.config.Insecure
	}
	return name == "localhost" || s.config.Insecure && !strings.Contains(name, ".")
}
